package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// CommitTime is the field of a Read that yields when each row last changed, as a
// TIMESTAMP_LTZ. It is NULL unless the table was Timestamped then, and ever since.
const CommitTime = RowID - 1

// commitTimeColumn is stored in the log. A table's rows do not hold it,
// so that a change can take a row away without knowing its time.
var commitTimeColumn = Column{ID: CommitTime, Type: vector.TimestampLTZType}

// stamp says that one commit added some copies of a row. Only the equal rows
// of a derived table share an id, so that one can have several stamps.
type stamp struct{ Time, Copies int64 }

func stampKey(table uint64, id vector.Int128) []byte {
	return stampSpace.key(table, uint64(id.High), id.Low)
}

// stampBook matches the rows of one table with their stamps.
type stampBook struct {
	snapshot *Snapshot
	table    uint64
	// left has the stamps, oldest first, that no row has taken yet, for each id that was looked up.
	left map[vector.Int128][]stamp
	// added counts the copies that a commit adds at the time now.
	added map[vector.Int128]int64
	now   int64
}

func (s *Snapshot) newStampBook(table uint64, now int64) *stampBook {
	return &stampBook{snapshot: s, table: table, left: map[vector.Int128][]stamp{}, added: map[vector.Int128]int64{}, now: now}
}

func (b *stampBook) stampsOf(id vector.Int128) ([]stamp, error) {
	stamps, known := b.left[id]
	if known {
		return stamps, nil
	}
	_, err := get(b.snapshot.reader, stampKey(b.table, id), func(value []byte) error {
		stamps = make([]stamp, len(value)/binary.Size(stamp{}))
		return decodeFixed(value, stamps)
	})
	return stamps, err
}

// take removes up to some copies of a row, all of one time, newest first. Those older than any stamp are not stamped.
func (b *stampBook) take(id vector.Int128, copies int64) (taken stamp, stamped bool, err error) {
	stamps, err := b.stampsOf(id)
	if err != nil || len(stamps) == 0 {
		return stamp{Copies: copies}, false, err
	}
	last := &stamps[len(stamps)-1]
	taken = stamp{Time: last.Time, Copies: min(copies, last.Copies)}
	if last.Copies -= taken.Copies; last.Copies == 0 {
		stamps = stamps[:len(stamps)-1]
	}
	b.left[id] = stamps
	return taken, true, nil
}

// withTimes adds a column of commit times to a change. Copies of a row that differ in it are split.
func (b *stampBook) withTimes(change *vector.Batch, ids *vector.Vector) (*vector.Batch, error) {
	var rows, unstamped []int32
	var weights, times []int64
	for i, weight := range change.Weights {
		if weight > 0 {
			b.added[ids.Int128(i)] += weight
			rows, weights, times = append(rows, int32(i)), append(weights, weight), append(times, b.now)
		}
		for weight < 0 {
			taken, stamped, err := b.take(ids.Int128(i), -weight)
			if err != nil {
				return nil, err
			}
			if weight += taken.Copies; !stamped {
				unstamped = append(unstamped, int32(len(rows)))
			}
			rows, weights, times = append(rows, int32(i)), append(weights, -taken.Copies), append(times, taken.Time)
		}
	}
	column := vector.New(commitTimeColumn.Type, len(rows))
	copy(column.Ints, times)
	for _, i := range unstamped {
		column.SetNull(int(i))
	}
	split := withColumn(change.Gather(rows), column)
	split.Weights = weights
	return split, nil
}

// save stages the stamps as the changes given to withTimes leave them. Unless
// ids are shared, a row that was added replaces whatever had its id.
func (b *stampBook) save(out *staged, sharedIDs bool) (err error) {
	for id, copies := range b.added {
		var stamps []stamp
		if sharedIDs {
			if stamps, err = b.stampsOf(id); err != nil {
				return err
			}
		}
		out.set(stampKey(b.table, id), encodeFixed(append(stamps, stamp{Time: b.now, Copies: copies})))
		delete(b.left, id)
	}
	for id, stamps := range b.left {
		if len(stamps) == 0 {
			out.delete(stampKey(b.table, id))
		} else {
			out.set(stampKey(b.table, id), encodeFixed(stamps))
		}
	}
	return nil
}

// scanWithCommitTimes is Scan for a Read that has CommitTime at a position.
func (s *Snapshot) scanWithCommitTimes(ctx context.Context, read Read, position int, emit func(*vector.Batch) error) error {
	if over := s.overlays[read.Table]; over.rewoundTo != 0 {
		return s.scanPastCommitTimes(ctx, read, over.rewoundTo, emit)
	}
	read.Fields, read.Constraints = slices.Clone(read.Fields), maps.Clone(read.Constraints)
	read.Fields[position] = RowID
	delete(read.Constraints, CommitTime)
	return s.Scan(ctx, read, func(rows *vector.Batch) error {
		// The times of rows are those that deleting them would take away.
		deleted, err := s.newStampBook(read.Table, 0).withTimes(rows.Negate(), rows.Columns[position])
		if err != nil {
			return err
		}
		columns, width := slices.Clone(deleted.Columns), len(rows.Columns)
		columns[position] = columns[width]
		return emit(&vector.Batch{Columns: columns[:width], Weights: deleted.Negate().Weights})
	})
}

// scanPastCommitTimes takes the changes since a version off the present rows, since only the log has earlier times.
func (s *Snapshot) scanPastCommitTimes(ctx context.Context, read Read, since Version, emit func(*vector.Batch) error) error {
	t, err := s.table(read.Table)
	if err != nil {
		return err
	}
	columns, err := t.schema.columns(read.Fields)
	if err != nil {
		return err
	}
	present, all := &Snapshot{view: s.view, store: s.store}, Read{Table: read.Table, Fields: read.Fields}
	return s.sumByID(ctx, columns, emit, func(add func(*vector.Batch) error) error {
		if err := present.Scan(ctx, all, func(rows *vector.Batch) error { return add(withHashes(rows)) }); err != nil {
			return err
		}
		return present.Changes(ctx, all, since, func(rows *vector.Batch) error { return add(withHashes(rows.Negate())) })
	})
}

// Copy fills a table that tx has just defined with the rows that another has in a
// snapshot, with their ids and commit times. Both must have the same columns, and be derived or not.
func (tx *Tx) Copy(ctx context.Context, snapshot *Snapshot, from, to uint64) error {
	source, err := snapshot.table(from)
	if err != nil {
		return err
	}
	w, err := tx.touch(to)
	if err != nil {
		return err
	}
	w.copied = true
	w.next.lastRowID.Store(source.lastRowID.Load())
	err = snapshot.scan(ctx, source, source.layout.Columns, Read{}, func(rows *vector.Batch) error { return tx.add(ctx, w, rows) })
	if err != nil || !w.next.schema.Timestamped {
		return err
	}
	return each(snapshot.reader, withPrefix(stampSpace.key(from)), func(key, value []byte) error {
		return tx.bulk.add(setKey, append(stampSpace.key(to), key[ownerLength:]...), bytes.Clone(value))
	})
}
