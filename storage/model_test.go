package storage

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/block"
)

var seeds = flag.Int("seeds", 9, "how many random histories to run")

// modelRow holds values by column id.
type modelRow map[uint32]vector.Value

// model is a table as a plain list of rows. A step replaces the list, so old ones stay valid.
type model struct {
	*fixture
	random *rand.Rand
	schema Schema
	lastID uint32
	rows   []modelRow
	past   map[Version][]modelRow
}

func TestRandomHistoriesAgreeWithAModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newModel(t, seed)
			for range 40 {
				m.step()
				m.checkLatest()
			}
		})
	}
}

func newModel(t *testing.T, seed int) *model {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	options := Options{BlockRows: pick(random, 4, 16, 128), SpillBytes: pick(random, 1, 4000, 1<<20), Clock: pick[clock.Clock](random, nil, clock.Real{})}
	m := &model{fixture: newFixture(t, options), random: random, past: map[Version][]modelRow{}}
	for _, columnType := range []vector.Type{vector.IntegerType, vector.VarcharType, vector.FloatType} {
		m.lastID++
		m.schema.Columns = append(m.schema.Columns, Column{ID: m.lastID, Type: columnType})
	}
	m.schema.Key = m.randomKey()
	if m.schema.Derived = seed%3 == 0; m.schema.Derived {
		m.schema.Identity = m.fields()
	}
	m.define()
	return m
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (m *model) randomKey() []uint32 {
	return pick(m.random, nil, []uint32{1}, []uint32{2, 1}, []uint32{1, 3})
}

func (m *model) randomValue(t vector.Type) vector.Value {
	switch n := m.random.IntN(40); {
	case n == 0:
		return vector.NullValue(t)
	case t.Kind == vector.Varchar:
		return vector.VarcharValue(pick(m.random, "", "a\x00", "\xff", strings.Repeat("long", 20)) + fmt.Sprint(n%5))
	case t.Kind == vector.Float:
		return vector.FloatValue(pick(m.random, 0, -1.5, 1e300, math.NaN()))
	case n == 1:
		return vector.Value{Type: t, Int: vector.Pow10(30)}
	default:
		return number(n*n*n - 300)
	}
}

func (m *model) randomRows() (rows []modelRow) {
	for range pick(m.random, 1, 2, 10, 100) {
		row := modelRow{}
		for _, column := range m.schema.Columns {
			row[column.ID] = m.randomValue(column.Type)
		}
		rows = append(rows, slices.Repeat([]modelRow{row}, pick(m.random, 1, 1, 1, 3))...)
	}
	return rows
}

func (m *model) fields() (fields []uint32) {
	for _, column := range m.schema.Columns {
		fields = append(fields, column.ID)
	}
	return fields
}

// batch fills in the default of a column that is newer than a row.
func (m *model) batch(rows []modelRow, fields []uint32) *vector.Batch {
	columns, _ := m.schema.columns(fields)
	batch := vector.NewBatch(block.Types(columns))
	for _, row := range rows {
		var values []vector.Value
		for _, column := range columns {
			value, has := row[column.ID]
			if !has {
				value = *column.Default
			}
			values = append(values, value)
		}
		batch.AppendRow(1, values...)
	}
	return batch
}

func rowKeys(rows *vector.Batch) (texts []string) {
	var keys vector.Keys
	keys.Encode(rows.Columns, nil, rows.Len())
	for i := range rows.Len() {
		texts = append(texts, string(keys.At(i)))
	}
	return texts
}

// weights sums the weight of each distinct row.
func weights(batches ...*vector.Batch) map[string]int64 {
	sums := map[string]int64{}
	for _, rows := range batches {
		for i, key := range rowKeys(rows) {
			if sums[key] += rows.Weights[i]; sums[key] == 0 {
				delete(sums, key)
			}
		}
	}
	return sums
}

func (m *model) define() {
	m.write(func(tx *Tx) { require.NoError(m.t, tx.Define(m.t.Context(), items, m.schema)) })
}

func (m *model) step() {
	switch n := m.random.IntN(24); {
	case n == 0:
		m.restart()
	case n == 1:
		m.crash()
	case n == 2:
		m.schema.Key = m.randomKey()
		m.define()
	case n == 3 && !m.schema.Derived:
		m.lastID++
		added := Column{ID: m.lastID, Type: pick(m.random, vector.IntegerType, vector.VarcharType)}
		added.Default = new(m.randomValue(added.Type))
		m.schema.Columns = append(slices.Clone(m.schema.Columns[:pick(m.random, 3, len(m.schema.Columns))]), added)
		m.define()
	default:
		m.transact()
	}
}

func (m *model) transact() {
	tx, committed := m.Begin(), m.rows
	defer tx.Rollback()
	for range 1 + m.random.IntN(3) {
		point, before := tx.Savepoint(), m.rows
		snapshot := m.Snapshot().With(tx)
		m.change(tx, snapshot)
		m.checkScan(snapshot, before)
		snapshot.Close()
		if m.random.IntN(6) == 0 {
			tx.RollbackTo(point)
			m.rows = before
		}
	}
	if m.random.IntN(8) == 0 {
		m.rows = committed
		return
	}
	require.NoError(m.t, tx.Commit(m.t.Context()))
}

func (m *model) change(tx *Tx, snapshot *Snapshot) {
	ctx := m.t.Context()
	switch n := m.random.IntN(20); {
	case n == 0:
		deleted, err := tx.Clear(ctx, snapshot, items)
		require.NoError(m.t, err)
		require.EqualValues(m.t, len(m.rows), deleted)
		m.rows = nil
	case n < 10 || len(m.rows) == 0:
		rows, add := m.randomRows(), tx.Insert
		if m.schema.Derived {
			add = tx.Apply
		}
		require.NoError(m.t, add(ctx, items, m.batch(rows, m.fields()).Consolidate()))
		m.rows = slices.Concat(m.rows, rows)
	default:
		m.removeOrUpdate(tx, snapshot, n < 15)
	}
}

func (m *model) removeOrUpdate(tx *Tx, snapshot *Snapshot, update bool) {
	ctx, fields := m.t.Context(), m.fields()
	stored := scanAll(m.t, snapshot, Read{Table: items, Fields: append(m.fields(), RowID)})
	var chosen []int32
	for _, i := range m.random.Perm(stored.Len())[:min(stored.Len(), pick(m.random, 1, 3, 40))] {
		chosen = append(chosen, int32(i))
	}
	gone := stored.Gather(chosen)
	gone.Weights = vector.Ones(len(chosen))
	values := &vector.Batch{Columns: gone.Columns[:len(fields)], Weights: gone.Weights}
	keys, rows := rowKeys(m.batch(m.rows, fields)), slices.Clone(m.rows)
	var updated []modelRow
	for _, key := range rowKeys(values) {
		i := slices.Index(keys, key)
		row, column := maps.Clone(rows[i]), pick(m.random, m.schema.Columns...)
		row[column.ID] = m.randomValue(column.Type)
		keys, rows, updated = slices.Delete(keys, i, i+1), slices.Delete(rows, i, i+1), append(updated, row)
	}
	switch {
	case m.schema.Derived:
		require.NoError(m.t, tx.Apply(ctx, items, values.Negate()))
	case update:
		gone.Columns, rows = append(gone.Columns, m.batch(updated, fields).Columns...), append(rows, updated...)
		require.NoError(m.t, tx.Update(ctx, items, gone))
	default:
		require.NoError(m.t, tx.Delete(ctx, items, gone))
	}
	m.rows = rows
}

func (m *model) checkLatest() {
	snapshot := m.Snapshot()
	defer snapshot.Close()
	m.checkScan(snapshot, m.rows)
	info, _ := snapshot.Table(items)
	require.EqualValues(m.t, len(m.rows), info.Rows)
	inOrder := rowKeys(scanAll(m.t, snapshot, Read{Table: items, Fields: append(slices.Clone(m.schema.Key), RowID)}))
	require.True(m.t, slices.IsSorted(inOrder))

	m.past[info.Version] = m.rows
	since := pick(m.random, slices.Sorted(maps.Keys(m.past))...)
	fields := m.randomFields()
	before, after := m.batch(m.past[since], fields), m.batch(m.rows, fields)
	change := changesSince(m.t, snapshot, Read{Table: items, Fields: fields}, since)
	require.Equal(m.t, weights(after, before.Negate()), weights(change))
	existed := weights(before, after)
	for _, key := range rowKeys(change) {
		require.Positive(m.t, existed[key], "a row that came and went")
	}

	past, err := snapshot.Rewind(m.t.Context(), map[uint64]Version{items: since})
	require.NoError(m.t, err)
	defer past.Close()
	m.checkScan(past, m.past[since])
}

func (m *model) randomFields() []uint32 {
	fields := m.fields()
	m.random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return fields[:m.random.IntN(len(fields)+1)]
}

// checkScan requires that a scan of random columns, under random constraints, has just the wanted rows that it should.
func (m *model) checkScan(snapshot *Snapshot, rows []modelRow) {
	read := Read{Table: items, Fields: m.randomFields(), Constraints: map[uint32]vector.Constraint{}, Workers: pick(m.random, 1, 3)}
	for _, field := range read.Fields {
		columnType := m.schema.Columns[m.schema.position(field)].Type
		a, b := m.randomValue(columnType), m.randomValue(columnType)
		if !a.Null && !b.Null && m.random.IntN(2) == 0 {
			points := vector.OneOf([]vector.Value{a, b, m.randomValue(columnType)})
			c := pick(m.random, points, points, vector.OneOf(nil), vector.Constraint{Low: &a}, vector.Constraint{High: &a}, vector.Constraint{Low: &a, High: &b})
			c.Null = m.random.IntN(3) == 0
			read.Constraints[field] = c
		}
	}
	wanted := func(rows *vector.Batch) map[string]int64 {
		var kept []int32
		for i := range rows.Len() {
			require.Positive(m.t, rows.Weights[i])
			if meets(rows.Row(i), read) {
				kept = append(kept, int32(i))
			}
		}
		return weights(rows.Gather(kept))
	}
	require.Equal(m.t, wanted(m.batch(rows, read.Fields)), wanted(scanAll(m.t, snapshot, read)))
}

func meets(row []vector.Value, read Read) bool {
	for i, field := range read.Fields {
		if c, has := read.Constraints[field]; has && (row[i].Null && !c.Null || !row[i].Null && !c.Overlaps(row[i], row[i])) {
			return false
		}
	}
	return true
}
