package storage

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// CommitTime is the field of a Scan that yields when each row last changed, as a
// TIMESTAMP_LTZ. It is NULL unless the table was Timestamped then, and ever since.
const CommitTime = RowID - 1

// stamp is what a Timestamped table keeps for a row id. It lies apart
// from the row, so that a change can take the row away without knowing it.
type stamp struct {
	Time int64
	// Copies counts the equal rows of a derived table that share the id.
	Copies int64
}

func stampKey(table uint64, id vector.Int128) []byte {
	return stampSpace.key(table, uint64(id.High), id.Low)
}

func (s *Snapshot) stampOf(table uint64, id vector.Int128) (saved stamp, found bool, err error) {
	found, err = get(s.reader, stampKey(table, id), func(value []byte) error { return decodeFixed(value, &saved) })
	return saved, found, err
}

// stampChange is what one commit does to a row id.
type stampChange struct{ inserted, deleted int64 }

// stampChanges stages the stamps for a transaction's change to one table.
func (tx *Tx) stampChanges(ctx context.Context, snapshot *Snapshot, w *tableWrite, now int64) error {
	changes := map[vector.Int128]stampChange{}
	err := w.change.Cursor(nil, nil).Each(ctx, func(rows *rowsort.Chunk) error {
		ids := rows.Columns[len(rows.Columns)-1]
		for i, weight := range rows.Weights {
			change := changes[ids.Int128(i)]
			changes[ids.Int128(i)] = stampChange{change.inserted + max(weight, 0), change.deleted + max(-weight, 0)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for id, change := range changes {
		var saved stamp
		if w.next.schema.Derived && w.base != nil {
			if saved, _, err = snapshot.stampOf(w.next.id, id); err != nil {
				return err
			}
		}
		if change.inserted > 0 {
			saved.Time = now
		}
		if saved.Copies = max(saved.Copies-change.deleted, 0) + change.inserted; saved.Copies == 0 {
			tx.bulk.delete(stampKey(w.next.id, id))
		} else {
			tx.bulk.set(stampKey(w.next.id, id), encodeFixed(saved))
		}
	}
	return nil
}

// scanWithCommitTimes is Scan for a Read that has CommitTime at a position.
func (s *Snapshot) scanWithCommitTimes(ctx context.Context, read Read, position int, emit func(*vector.Batch) error) error {
	read.Fields, read.Constraints = slices.Delete(slices.Clone(read.Fields), position, position+1), maps.Clone(read.Constraints)
	delete(read.Constraints, CommitTime)
	at := slices.Index(read.Fields, RowID)
	width := len(read.Fields)
	if at < 0 {
		at, read.Fields = width, append(read.Fields, RowID)
	}
	return s.Scan(ctx, read, func(rows *vector.Batch) error {
		times := vector.New(vector.TimestampLTZType, rows.Len())
		for i := range times.Ints {
			saved, found, err := s.stampOf(read.Table, rows.Columns[at].Int128(i))
			if err != nil {
				return err
			}
			if times.Ints[i] = saved.Time; !found {
				times.SetNull(i)
			}
		}
		return emit(&vector.Batch{Columns: slices.Insert(slices.Clone(rows.Columns[:width]), position, times), Weights: rows.Weights})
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
