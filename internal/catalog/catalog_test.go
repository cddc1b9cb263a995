package catalog

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// saved is a catalog with the entries that it has saved.
type saved struct {
	*Catalog
	entries                 map[string][]byte
	database, schema, table *Object
}

var inPublic = Context{Database: "D", Schema: PublicSchema}

func newSaved(t *testing.T) *saved {
	empty, err := Load(nil)
	require.NoError(t, err)
	s := &saved{Catalog: empty, entries: map[string][]byte{}}
	s.database = &Object{ID: s.NewID(), Kind: KindDatabase, Name: "D"}
	s.schema = &Object{ID: s.NewID(), Parent: s.database.ID, Kind: KindSchema, Name: PublicSchema}
	s.table = &Object{ID: s.NewID(), Parent: s.schema.ID, Kind: KindTable, Name: "ORDERS", Table: &Table{}}
	s.table.Table.AddColumn(Column{Name: "K", Type: vector.NumberType(5, 2)})
	require.NoError(t, s.commit(func(e *Edit) error { return errors.Join(e.Put(s.database), e.Put(s.schema), e.Put(s.table)) }))
	return s
}

func (s *saved) commit(edit func(*Edit) error) error {
	return s.Commit(edit, func(_ []Change, entries []Entry) error {
		for _, entry := range entries {
			s.entries[string(entry.Key)] = entry.Value
		}
		return nil
	})
}

func (s *saved) reload(t *testing.T) *Catalog {
	var entries []Entry
	for key, value := range s.entries {
		if value != nil {
			entries = append(entries, Entry{Key: []byte(key), Value: value})
		}
	}
	loaded, err := Load(entries)
	require.NoError(t, err)
	return loaded
}

func TestDefinitionsSurviveReloading(t *testing.T) {
	s := newSaved(t)
	found, err := s.reload(t).Snapshot().Resolve(inPublic, KindTable, []string{"ORDERS"})
	require.NoError(t, err)
	assert.Equal(t, s.table, found)
}

func TestDropTakesContentsAndSparesOlderSnapshots(t *testing.T) {
	s := newSaved(t)
	before := s.Snapshot()
	require.NoError(t, s.commit(func(e *Edit) error { e.Drop(s.database.ID); return nil }))
	assert.Same(t, s.table, before.Get(s.table.ID))
	loaded := s.reload(t)
	assert.Nil(t, loaded.Snapshot().Get(s.table.ID))
	assert.Greater(t, loaded.NewID(), s.table.ID, "an id is never given out again")
}

func TestFailedSavePublishesNothing(t *testing.T) {
	s := newSaved(t)
	full := errors.New("disk full")
	err := s.Commit(func(e *Edit) error { e.Drop(s.table.ID); return nil }, func([]Change, []Entry) error { return full })
	require.ErrorIs(t, err, full)
	assert.Same(t, s.table, s.Snapshot().Get(s.table.ID))
}

func TestTablesAndViewsShareNames(t *testing.T) {
	s := newSaved(t)
	view := &Object{ID: s.NewID(), Parent: s.schema.ID, Kind: KindView, Name: "ORDERS"}
	assert.ErrorIs(t, s.Snapshot().Edit().Put(view), sqlerr.Exists)
	view.Kind = KindSequence
	assert.NoError(t, s.Snapshot().Edit().Put(view))
}

func TestTemporaryObjectIsSeenByItsSessionAlone(t *testing.T) {
	s := newSaved(t)
	temporary := &Object{ID: s.NewID(), Parent: s.schema.ID, Kind: KindTable, Name: "ORDERS", Session: 1}
	require.NoError(t, s.commit(func(e *Edit) error { return e.Put(temporary) }))
	assert.Same(t, temporary, s.Snapshot().For(1).Lookup(s.schema.ID, KindTable, "ORDERS"))
	assert.Same(t, s.table, s.Snapshot().For(2).Lookup(s.schema.ID, KindTable, "ORDERS"))
}

func TestUnknownNameSuggestsTheNearest(t *testing.T) {
	_, err := newSaved(t).Snapshot().Resolve(inPublic, KindTable, []string{"ORDRS"})
	assert.EqualError(t, err, "table ORDRS does not exist; did you mean ORDERS?")
}

func TestDamagedEntryIsReported(t *testing.T) {
	for _, entry := range []Entry{{Key: ID(1).key(), Value: []byte("{")}, {Key: []byte(lastIDKey), Value: []byte{1}}} {
		_, err := Load([]Entry{entry})
		assert.ErrorIs(t, err, sqlerr.Corrupt)
	}
}
