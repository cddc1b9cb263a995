package storage

import (
	"context"
	"time"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/block"
)

// Superseded returns a channel that is closed once there is a later version.
func (s *Snapshot) Superseded() <-chan struct{} { return s.superseded }

// Logged is one commit's change to one table. It can be read while its snapshot is open.
type Logged struct {
	Version Version
	Time    time.Time

	snapshot *Snapshot
	table    *table
	entry    logEntry
}

// NextLogged returns the first commit after a version that changed a table, or nil if there is none yet.
func (s *Snapshot) NextLogged(table uint64, after Version) (next *Logged, err error) {
	t, err := s.table(table)
	switch {
	case err != nil || after >= t.Changed:
		return nil, err
	case after < t.LogStart:
		return nil, ErrExpired
	}
	err = s.eachCommit(t, after, func(version Version, entry logEntry) bool {
		next = &Logged{Version: version, Time: time.UnixMicro(entry.Time).UTC(), snapshot: s, table: t, entry: entry}
		return false
	})
	return next, err
}

// Read passes the rows that the commit took away to deleted, and after the last
// of them those that it added to inserted. No batch is empty, and each weight is 1.
func (l *Logged) Read(ctx context.Context, fields []uint32, deleted, inserted func(*vector.Batch) error) error {
	columns, err := l.table.schema.columns(fields)
	if err == nil && l.entry.Deleted > 0 {
		err = l.readSide(ctx, columns, -1, deleted)
	}
	if err == nil && l.entry.Inserted > 0 {
		err = l.readSide(ctx, columns, +1, inserted)
	}
	return err
}

func (l *Logged) readSide(ctx context.Context, columns []Column, sign int64, emit func(*vector.Batch) error) error {
	first := l.entry.FirstBlock
	keys := keyRange{logSpace.key(l.table.id, first), logSpace.key(l.table.id, first+l.entry.Blocks)}
	return each(l.snapshot.reader, keys, func(_, data []byte) error {
		rows := block.Open(data).Decode(columns)
		copies := make([]int64, rows.Len())
		for i, weight := range rows.Weights {
			copies[i] = max(0, sign*weight)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return (&vector.Batch{Columns: rows.Columns, Weights: copies}).Expand(emit)
	})
}
