package storage

import (
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// view is the database at one version. All snapshots of that version share it.
type view struct {
	reader   *pebble.Snapshot
	version  Version
	tables   tableSet
	users    atomic.Int64
	released atomic.Bool
	// superseded is closed when the next version is published.
	superseded chan struct{}
}

func newView(reader *pebble.Snapshot, version Version, tables tableSet) *view {
	v := &view{reader: reader, version: version, tables: tables, superseded: make(chan struct{})}
	v.users.Store(1)
	return v
}

func (v *view) release() {
	// A snapshot of a closed store comes to 0 a second time.
	if v.users.Add(-1) == 0 && !v.released.Swap(true) {
		_ = v.reader.Close() // It cannot fail.
	}
}

// Snapshot reads the database as it was at one version. It is safe for concurrent use.
type Snapshot struct {
	*view
	store *Store
	// overlays hold changes to add to the stored rows, by table.
	overlays map[uint64]overlay
	close    func()
}

type overlay struct {
	// defined is the version of the schema that the change is laid out by.
	defined Version
	change  rowsort.Buffer
	// rewoundTo is the version that the change leads back to, or 0 for a transaction's writes.
	rewoundTo Version
}

// Snapshot returns the latest version. It never waits for a commit. The caller must Close it.
func (s *Store) Snapshot() *Snapshot {
	s.sequencer.publishing.Lock()
	defer s.sequencer.publishing.Unlock()
	v := s.sequencer.current
	v.users.Add(1)
	return &Snapshot{view: v, store: s, close: sync.OnceFunc(v.release)}
}

// Close releases the snapshot. It may be called again.
func (s *Snapshot) Close() { s.close() }

// Version returns the last commit that the snapshot shows.
func (s *Snapshot) Version() Version { return s.version }

// With returns the snapshot with the rows that tx has written so far, for as long
// as tx is open. tx may be nil. Closing either snapshot closes both.
func (s *Snapshot) With(tx *Tx) *Snapshot {
	if tx == nil || len(tx.tables) == 0 {
		return s
	}
	with := *s
	with.overlays = map[uint64]overlay{}
	for id, w := range tx.tables {
		if w.change.Added() > 0 {
			w.change.Settle()
			with.overlays[id] = overlay{defined: w.definedBefore(), change: w.change}
		}
	}
	return &with
}

// TableInfo describes a table's committed contents.
type TableInfo struct {
	Schema Schema
	// Rows counts each copy of a row. Bytes is the size of the table's blocks.
	Rows, Bytes int64
	// Version is the last commit that changed a row, or that made the table.
	Version Version
	// Created is the commit that made the table, and LogStart the earliest version that Changes can start from.
	Created, LogStart Version
}

// Table describes a table, if it exists.
func (s *Snapshot) Table(id uint64) (TableInfo, bool) {
	t := s.tables.find(id)
	if t == nil {
		return TableInfo{}, false
	}
	return TableInfo{Schema: t.schema, Rows: t.Extent.Rows, Bytes: t.Extent.Bytes, Version: t.Changed, Created: t.Created, LogStart: t.LogStart}, true
}

var (
	errDropped       = sqlerr.New(sqlerr.Conflict, "a table that the statement uses has been dropped")
	errColumnDropped = sqlerr.New(sqlerr.Conflict, "a column that the statement reads has been dropped")
	errAltered       = sqlerr.New(sqlerr.Conflict, "a table that the transaction uses was changed by another; run the transaction again")
)

func (v *view) table(id uint64) (*table, error) {
	if t := v.tables.find(id); t != nil {
		return t, nil
	}
	return nil, errDropped
}
