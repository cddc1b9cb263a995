package rowsort

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/block"
)

const (
	// fanIn is the number of runs of one size that are merged into one of the next.
	fanIn = 24
	// vectorOverhead is what a vector costs beyond its values, which matters for batches of one row.
	vectorOverhead = 160
)

// File is where a Buffer spills.
type File interface {
	// Append stores data and returns its offset.
	Append(data []byte) (int64, error)
	// Read returns the size bytes at offset.
	Read(offset int64, size int) ([]byte, error)
}

// Limits says when a Buffer spills, and where to.
type Limits struct {
	Bytes     int
	BlockRows int
	File      File
}

// Buffer is a sum of weighted rows. A copy of it keeps the sum as it was, whatever
// is added to the original, so a copy serves as a snapshot or a savepoint. Only
// one of the two may be added to afterwards.
type Buffer struct {
	layout *Layout
	limits Limits

	runs   []run
	sorted []*Chunk // each under half the size of the one before
	loose  []*vector.Batch
	bytes  int // in sorted and loose
	added  int64
}

// run is rows in key order in the file.
type run struct {
	pages []page
	level int // how many merges its rows have been through
}

type page struct {
	lastKey []byte
	offset  int64
	size    int
}

// NewBuffer returns an empty buffer.
func NewBuffer(layout *Layout, limits Limits) Buffer { return Buffer{layout: layout, limits: limits} }

// Added returns how many rows were added, whether or not they have cancelled since.
func (b *Buffer) Added() int64 { return b.added }

// Add adds rows, which the buffer keeps.
func (b *Buffer) Add(ctx context.Context, rows *vector.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	b.loose = append(b.loose, rows)
	b.bytes += rows.Size() + vectorOverhead*len(rows.Columns)
	b.added += int64(rows.Len())
	if b.bytes < b.limits.Bytes {
		return nil
	}
	return b.spill(ctx)
}

// Settle sorts the rows added lately, so that cursors need not each do so.
func (b *Buffer) Settle() {
	if len(b.loose) == 0 {
		return
	}
	last, kept := b.layout.Sort(b.loose...), len(b.sorted)
	for kept > 0 && b.sorted[kept-1].Len() <= 2*last.Len() {
		kept--
		last = Combine(b.sorted[kept], last)
	}
	b.sorted, b.loose = append(b.sorted[:kept:kept], last), nil
}

// Cursor returns the rows with keys from low up to but not including high. A nil bound is no bound.
func (b *Buffer) Cursor(low, high []byte) Cursor {
	settled := *b
	settled.Settle()
	var cursors []Cursor
	for _, r := range settled.runs {
		cursors = append(cursors, bounded(settled.read(r, low), low, high))
	}
	for _, chunk := range settled.sorted {
		cursors = append(cursors, bounded(Over(chunk), low, high))
	}
	return Merge(cursors...)
}

// bounded trims a cursor whose first chunk is the only one that can hold keys below low.
func bounded(next Cursor, low, high []byte) Cursor {
	if low == nil && high == nil {
		return next
	}
	ended := false
	return func() (*Chunk, error) {
		if ended {
			return nil, nil
		}
		chunk, err := next()
		if chunk == nil {
			return nil, err
		}
		_, chunk = chunk.SplitBefore(low)
		if high != nil {
			var beyond *Chunk
			chunk, beyond = chunk.SplitBefore(high)
			ended = beyond.Len() > 0
		}
		return Over(chunk)()
	}
}

func (b *Buffer) read(r run, from []byte) Cursor {
	pages := r.pages[sort.Search(len(r.pages), func(i int) bool { return bytes.Compare(r.pages[i].lastKey, from) >= 0 }):]
	return func() (*Chunk, error) {
		if len(pages) == 0 {
			return nil, nil
		}
		data, err := b.limits.File.Read(pages[0].offset, pages[0].size)
		if err != nil {
			return nil, err
		}
		chunk := b.layout.Sorted(block.Open(data).Decode(b.layout.Columns))
		chunk.encoded, chunk.file, chunk.at, pages = data, b.limits.File, pages[0].offset, pages[1:]
		return chunk, nil
	}
}

func (b *Buffer) spill(ctx context.Context) error {
	b.Settle()
	rows := Combine(b.sorted...)
	written, err := b.write(ctx, Over(rows))
	if err != nil {
		return err
	}
	b.sorted, b.bytes = nil, 0
	if rows.Len() == 0 {
		return nil
	}
	b.runs = slices.Clone(b.runs)
	if last := len(b.runs) - 1; last >= 0 && b.runs[last].endsBefore(rows.Key(0)) {
		b.runs[last].pages = slices.Concat(b.runs[last].pages, written)
		return nil
	}
	b.runs = append(b.runs, run{pages: written})
	return b.mergeRuns(ctx)
}

func (r run) endsBefore(key []byte) bool {
	return len(r.pages) == 0 || bytes.Compare(r.pages[len(r.pages)-1].lastKey, key) < 0
}

// mergeRuns keeps the number of runs, and so the memory of a cursor, logarithmic in the rows.
func (b *Buffer) mergeRuns(ctx context.Context) error {
	for len(b.runs) >= fanIn && b.runs[len(b.runs)-fanIn].level == b.runs[len(b.runs)-1].level {
		first := len(b.runs) - fanIn
		var cursors []Cursor
		for _, r := range b.runs[first:] {
			cursors = append(cursors, b.read(r, nil))
		}
		merged, err := b.write(ctx, Merge(cursors...))
		if err != nil {
			return err
		}
		b.runs = append(b.runs[:first:first], run{pages: merged, level: b.runs[first].level + 1})
	}
	return nil
}

func (b *Buffer) write(ctx context.Context, rows Cursor) ([]page, error) {
	var pages []page
	packer := Packer{Rows: b.limits.BlockRows, Emit: func(chunk *Chunk) error {
		data := chunk.Block()
		offset, err := b.limits.File.Append(data)
		pages = append(pages, page{lastKey: bytes.Clone(chunk.LastKey()), offset: offset, size: len(data)})
		return err
	}}
	if err := rows.Each(ctx, packer.Add); err != nil {
		return nil, err
	}
	err := packer.Flush()
	return pages, err
}
