package storage

import (
	"bytes"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/tidwall/btree"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// table is a table at one version. Once published it never changes.
type table struct {
	id     uint64
	schema Schema
	layout *rowsort.Layout
	header
	// segments are in key order. There is always one, and the first reaches down to the least key.
	segments []*segment
	*tableIdentity
}

// header is the numbers that are saved for a table.
type header struct {
	// Created is the version that made the table, Defined the one that gave it its schema, and Changed the last to change a row.
	Created, Defined, Changed Version
	// LogStart is the earliest version from which the log has every change, and LogStartTime is when that was committed.
	LogStart     Version
	LogStartTime int64
	LastRowID    int64
	Extent       extent
}

// extent is the part of a header that only the holder of the table's latch changes.
type extent struct {
	Rows, Bytes int64
	// LastSegment is the highest id that a segment has had, and LogBlocks the number of blocks ever logged.
	LastSegment, LogBlocks uint64
}

// tableIdentity is what all versions of a table share.
type tableIdentity struct {
	// editing is held from when a commit or a fold reads the segments until it has published new ones.
	editing   latch
	lastRowID atomic.Int64
}

func newTable(id uint64) *table {
	return &table{id: id, segments: extent{}.noBlocks(), tableIdentity: &tableIdentity{editing: make(latch, 1)}}
}

// withSchema returns an unpublished copy of the table.
func (t *table) withSchema(schema Schema) *table {
	next := *t
	next.schema, next.layout = schema, schema.layout()
	return &next
}

// segmentOf returns the position of the segment in which key belongs.
func (t *table) segmentOf(key []byte) int {
	return sort.Search(len(t.segments)-1, func(i int) bool { return bytes.Compare(t.segments[i+1].first, key) > 0 })
}

// keysOf returns the keys that belong in the segment at a position.
func (t *table) keysOf(position int) (keys keyRange) {
	if position > 0 {
		keys.low = t.segments[position].first
	}
	if position+1 < len(t.segments) {
		keys.high = t.segments[position+1].first
	}
	return keys
}

// save stages the table's header, and makes the table part of the commit's snapshot.
func (c *commit) save(t *table) {
	t.LastRowID = t.lastRowID.Load()
	c.set(headerSpace.key(t.id), encodeFixed(t.header))
	c.tables.Set(t)
}

// tableSet is the tables by id. Cloning it takes constant time.
type tableSet struct{ *btree.BTreeG[*table] }

func (s tableSet) clone() tableSet { return tableSet{s.Copy()} }

// find returns the table with this id, or nil.
func (s tableSet) find(id uint64) *table {
	t, _ := s.Get(&table{id: id})
	return t
}

func loadTables(db pebble.Reader) (tableSet, error) {
	tables := tableSet{btree.NewBTreeG(func(a, b *table) bool { return a.id < b.id })}
	err := each(db, withPrefix(schemaSpace.key()), func(key, value []byte) error {
		schema, err := decodeSchema(value)
		if err != nil {
			return err
		}
		t := newTable(keyNumber(key, 0)).withSchema(schema)
		tables.Set(t)
		return t.load(db)
	})
	return tables, err
}

func (t *table) load(db pebble.Reader) error {
	found, err := get(db, headerSpace.key(t.id), func(value []byte) error { return decodeFixed(value, &t.header) })
	if err != nil {
		return err
	}
	if !found {
		return sqlerr.New(sqlerr.Corrupt, "the database is damaged: table %d has no header", t.id)
	}
	t.lastRowID.Store(t.LastRowID)
	var segments []*segment
	err = each(db, withPrefix(segmentSpace.key(t.id)), func(key, value []byte) error {
		segments = append(segments, decodeSegment(keyNumber(key, 1), bytes.Clone(value)))
		return nil
	})
	if t.segments = t.Extent.noBlocks(); len(segments) > 0 {
		slices.SortFunc(segments, func(a, b *segment) int { return bytes.Compare(a.first, b.first) })
		t.segments = segments
	}
	for _, s := range t.segments {
		s.recent.Store(notCounted)
	}
	return err
}
