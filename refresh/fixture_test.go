package refresh

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

var functions = library.Standard()

// database has just enough around a Refresher to make tables of numbers. It starts with T(K, V).
type database struct {
	*Refresher
	t       *testing.T
	dir     string
	clock   *clock.Manual
	catalog *catalog.Catalog
	planned atomic.Int64
}

func newDatabase(t *testing.T) *database {
	d := &database{t: t, dir: t.TempDir(), clock: clock.NewManual(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))}
	d.open()
	t.Cleanup(func() { require.NoError(t, d.store.Close()) })
	d.createSource()
	return d
}

func (d *database) open() {
	store, err := storage.Open(storage.Options{Dir: d.dir, Clock: d.clock, BlockRows: 16})
	require.NoError(d.t, err)
	snapshot := store.Snapshot()
	defer snapshot.Close()
	var entries []catalog.Entry
	require.NoError(d.t, snapshot.Records(storage.CatalogRecord, nil, func(key, value []byte) error {
		entries = append(entries, catalog.Entry{Key: key, Value: value})
		return nil
	}))
	d.catalog, err = catalog.Load(entries)
	require.NoError(d.t, err)
	d.Refresher = New(Options{Store: store, Catalog: d.catalog, Clock: d.clock, Plan: d.planQuery})
}

type resolver struct {
	bind.Catalog
	definitions *catalog.Snapshot
}

func (r resolver) Relation(name []string) (*bind.Relation, error) {
	table := r.definitions.Lookup(catalog.Account, catalog.KindTable, name[0])
	if table == nil {
		return nil, sqlerr.New(sqlerr.NotFound, "no table %s", name[0])
	}
	relation := &bind.Relation{ID: uint64(table.ID), Name: table.Name, Table: &plan.Table{ID: uint64(table.ID), Name: table.Name, Rows: 100}}
	for _, column := range table.Table.Columns {
		relation.Columns = append(relation.Columns, bind.Column{ID: uint32(column.ID), Name: column.Name, Type: column.Type})
	}
	return relation, nil
}

func (d *database) planQuery(definitions *catalog.Snapshot, table *catalog.Object) (*planner.Query, expr.Env, error) {
	d.planned.Add(1)
	parsed, err := syntax.ParseQuery(table.Dynamic.Query)
	if err != nil {
		return nil, expr.Env{}, err
	}
	query, err := planner.Plan(parsed, planner.Context{Catalog: resolver{definitions: definitions}, Library: functions, Env: &expr.Env{}})
	return query, expr.Env{}, err
}

func (d *database) id(name string) catalog.ID {
	return d.catalog.Snapshot().Lookup(catalog.Account, catalog.KindTable, name).ID
}

// publish commits tx with a table that replaces any other of its name.
func (d *database) publish(tx *storage.Tx, table *catalog.Object) error {
	return d.catalog.Commit(func(edit *catalog.Edit) error {
		if old := edit.Lookup(catalog.Account, catalog.KindTable, table.Name); old != nil {
			edit.Drop(old.ID)
			d.Drop(tx, old.ID)
		}
		return edit.Put(table)
	}, func(_ []catalog.Change, entries []catalog.Entry) error {
		for _, entry := range entries {
			tx.SetRecord(storage.CatalogRecord, entry.Key, entry.Value)
		}
		return tx.Commit(d.t.Context())
	})
}

func (d *database) createSource() {
	table, schema := &catalog.Object{ID: d.catalog.NewID(), Kind: catalog.KindTable, Name: "T", Table: &catalog.Table{}}, storage.Schema{}
	for _, name := range []string{"K", "V"} {
		id := table.Table.AddColumn(catalog.Column{Name: name, Type: vector.IntegerType})
		schema.Columns = append(schema.Columns, storage.Column{ID: uint32(id), Type: vector.IntegerType})
	}
	tx := d.store.Begin()
	require.NoError(d.t, tx.Define(d.t.Context(), uint64(table.ID), schema))
	require.NoError(d.t, d.publish(tx, table))
}

func (d *database) tryCreate(name string, definition catalog.Dynamic) error {
	table := &catalog.Object{ID: d.catalog.NewID(), Kind: catalog.KindDynamicTable, Name: name, Table: &catalog.Table{}, Dynamic: &definition}
	query, _, err := d.planQuery(d.catalog.Snapshot(), table)
	require.NoError(d.t, err)
	for _, column := range query.Columns {
		table.Table.AddColumn(catalog.Column{Name: column.Name, Type: column.Type})
	}
	_, err = d.Create(d.t.Context(), table, nil, func(tx *storage.Tx) error { return d.publish(tx, table) })
	return err
}

func (d *database) create(name, query string) {
	require.NoError(d.t, d.tryCreate(name, catalog.Dynamic{Query: query, Mode: catalog.Incremental}))
}

// numbers returns rows of two columns.
func numbers(pairs ...int64) *vector.Batch {
	rows := vector.NewBatch([]vector.Type{vector.IntegerType, vector.IntegerType})
	for pair := range slices.Chunk(pairs, 2) {
		rows.AppendRow(1, vector.IntValue(vector.IntegerType, pair[0]), vector.IntValue(vector.IntegerType, pair[1]))
	}
	return rows
}

func (d *database) insert(pairs ...int64) {
	tx := d.store.Begin()
	require.NoError(d.t, tx.Insert(d.t.Context(), uint64(d.id("T")), numbers(pairs...)))
	require.NoError(d.t, tx.Commit(d.t.Context()))
}

// overwrite replaces the rows of T.
func (d *database) overwrite(pairs ...int64) {
	tx, snapshot := d.store.Begin(), d.store.Snapshot()
	defer snapshot.Close()
	_, err := tx.Clear(d.t.Context(), snapshot, uint64(d.id("T")))
	require.NoError(d.t, err)
	require.NoError(d.t, tx.Insert(d.t.Context(), uint64(d.id("T")), numbers(pairs...)))
	require.NoError(d.t, tx.Commit(d.t.Context()))
}

// refresh returns the record of the named table.
func (d *database) refresh(name string) Record {
	records, err := d.Refresh(d.t.Context(), d.id(name))
	require.NoError(d.t, err)
	return records[len(records)-1]
}

// rows spells a table of two columns, as in "1:10 2:20".
func (d *database) rows(name string) string {
	snapshot := d.store.Snapshot()
	defer snapshot.Close()
	var rows []string
	require.NoError(d.t, snapshot.Scan(d.t.Context(), storage.Read{Table: uint64(d.id(name)), Fields: []uint32{1, 2}}, func(batch *vector.Batch) error {
		for i, weight := range batch.Weights {
			rows = append(rows, slices.Repeat([]string{fmt.Sprint(batch.Columns[0].Ints[i], ":", batch.Columns[1].Ints[i])}, int(weight))...)
		}
		return nil
	}))
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func (d *database) history(id catalog.ID) []Record {
	snapshot := d.store.Snapshot()
	defer snapshot.Close()
	records, err := History(snapshot, id)
	require.NoError(d.t, err)
	return records
}

func (d *database) advanceDays(days int) { d.clock.AdvanceTo(d.clock.Now().AddDate(0, 0, days)) }
