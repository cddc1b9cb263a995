package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage/rowsort"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// spill is a temporary file, which is made by the first write and removed by
// Close. It is an arrangement.File and a rowsort.File.
type spill struct {
	store *Store

	mu   sync.RWMutex
	path string
	file vfs.File
	size int64
}

func (s *Store) newSpill() *spill { return &spill{store: s} }

func (s *Store) temporaryPath() string {
	return s.options.FS.PathJoin(s.options.Dir, spillFolder, strconv.FormatUint(s.lastSpill.Add(1), 10))
}

// newBuffer returns a buffer that spills to f.
func (f *spill) newBuffer(layout *rowsort.Layout) rowsort.Buffer {
	return rowsort.NewBuffer(layout, rowsort.Limits{Bytes: f.store.options.SpillBytes, BlockRows: f.store.options.BlockRows, File: f})
}

func (f *spill) Write(data []byte) (int, error) {
	// A vfs.File may change the bytes that it is given.
	if _, err := f.extend(slices.Clone(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Append follows data with a checksum, since it may end up in a table.
func (f *spill) Append(data []byte) (int64, error) {
	checked := append(make([]byte, 0, len(data)+crc32.Size), data...)
	return f.extend(binary.LittleEndian.AppendUint32(checked, crc32.Checksum(data, castagnoli)))
}

func (f *spill) extend(data []byte) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		f.path = f.store.temporaryPath()
		if f.file, err = f.store.options.FS.Create(f.path, vfs.WriteCategoryUnspecified); err != nil {
			f.file = nil
			return 0, fmt.Errorf("creating a spill file: %w", err)
		}
	}
	offset = f.size
	n, err := f.file.Write(data)
	if f.size += int64(n); err != nil {
		return 0, fmt.Errorf("writing a spill file: %w", err)
	}
	return offset, nil
}

func (f *spill) ReadAt(data []byte, offset int64) (int, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.file == nil {
		return 0, errors.New("the spill file is closed")
	}
	return f.file.ReadAt(data, offset)
}

func (f *spill) Read(offset int64, size int) ([]byte, error) {
	data := make([]byte, size+crc32.Size)
	if n, err := f.ReadAt(data, offset); n < len(data) {
		return nil, fmt.Errorf("reading a spill file: %w", err)
	}
	if crc32.Checksum(data[:size], castagnoli) != binary.LittleEndian.Uint32(data[size:]) {
		return nil, sqlerr.New(sqlerr.Corrupt, "a spill file is damaged")
	}
	return data[:size], nil
}

func (f *spill) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		return nil
	}
	err := errors.Join(f.file.Close(), f.store.options.FS.Remove(f.path))
	f.file, f.size = nil, 0
	return err
}

// discard is Close for an owner that has nobody to report to. The next Open removes what is left.
func (f *spill) discard() {
	if err := f.Close(); err != nil {
		f.store.options.Logger.Warn("cannot remove a spill file", "error", err)
	}
}
