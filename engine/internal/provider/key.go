package provider

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
)

// key is a primary or unique key, and the sql.Index on it. A plain one is only ever shown.
type key struct {
	table *table
	// id tells the keys of a table apart. The name is the one to show.
	id, name       string
	primary, plain bool
	prefixes       []uint16
	positions      []int
	// comparable says that storage compares the key's values as MySQL does, and seekable that it also orders the rows by them.
	comparable, seekable bool
}

var _ sql.OrderedIndex = (*key)(nil)

func newKey(t *table, constraint catalog.Constraint) *key {
	stored := t.object.Table
	k := &key{table: t, id: string(constraint.Kind) + constraint.Name, name: keyName(stored, constraint), primary: constraint.Kind == catalog.PrimaryKey}
	k.comparable = true
	for _, id := range constraint.Columns {
		position := stored.IndexOfID(id)
		k.positions = append(k.positions, position)
		k.comparable = k.comparable && ordersAsStored(t.schema[position].Type, t.columns[position].Type)
	}
	k.seekable = k.comparable && slices.Equal(constraint.Columns, stored.Key[:min(len(stored.Key), len(constraint.Columns))])
	return k
}

// keyName returns what MySQL calls a key.
func keyName(table *catalog.Table, constraint catalog.Constraint) string {
	switch {
	case constraint.Kind == catalog.PrimaryKey:
		return "PRIMARY"
	case strings.HasPrefix(constraint.Name, catalog.SystemConstraintPrefix):
		return shownName(strings.Join(table.NamesOf(constraint.Columns), "_"))
	default:
		return shownName(constraint.Name)
	}
}

func (k *key) ID() string       { return k.name }
func (k *key) Database() string { return k.table.database.Name() }
func (k *key) Table() string    { return k.table.Name() }

// IsUnique promises the optimizer nothing, since the Snowflake dialect can write duplicates.
func (k *key) IsUnique() bool { return k.table.described && !k.plain }

func (k *key) IsSpatial() bool                            { return false }
func (k *key) IsFullText() bool                           { return false }
func (k *key) IsVector() bool                             { return false }
func (k *key) IsGenerated() bool                          { return false }
func (k *key) Comment() string                            { return "" }
func (k *key) IndexType() string                          { return "BTREE" }
func (k *key) PrefixLengths() []uint16                    { return k.prefixes }
func (k *key) CanSupport(*sql.Context, ...sql.Range) bool { return !k.plain }
func (k *key) CanSupportOrderBy(sql.Expression) bool      { return false }
func (k *key) CoversColumns([]string) bool                { return k.primary }
func (k *key) Order(*sql.Context) sql.IndexOrder          { return sql.IndexOrderNone }
func (k *key) Reversible(*sql.Context) bool               { return false }

func (k *key) Expressions() (names []string) {
	for _, position := range k.positions {
		names = append(names, k.table.Name()+"."+k.table.schema[position].Name)
	}
	return names
}

// ColumnExpressionTypes are wider than the columns'. The executor converts what it
// looks up to them, and would otherwise find the key 2 for 1.5.
func (k *key) ColumnExpressionTypes(*sql.Context) (typed []sql.ColumnExpressionType) {
	for i, name := range k.Expressions() {
		t := k.table.schema[k.positions[i]].Type
		switch {
		case types.IsInteger(t) || types.IsDecimal(t):
			t = types.InternalDecimalType
		case types.IsTime(t):
			t = types.DatetimeMaxPrecision
		}
		typed = append(typed, sql.ColumnExpressionType{Expression: name, Type: t})
	}
	return typed
}

func (t *table) GetIndexes(*sql.Context) (indexes []sql.Index, _ error) {
	for _, k := range t.keys {
		if k.seekable || t.described {
			indexes = append(indexes, k)
		}
	}
	if t.described {
		for _, index := range t.declared().Indexes {
			if positions := t.positionsOf(index.Columns); positions != nil {
				indexes = append(indexes, &key{table: t, name: index.Name, plain: true, positions: positions, prefixes: index.Prefixes})
			}
		}
	}
	return indexes, nil
}

func (t *table) IndexedAccess(*sql.Context, sql.IndexLookup) sql.IndexedTable { return t }

// PreciseMatch is false so that the executor keeps its filters.
func (t *table) PreciseMatch() bool { return false }

func (t *table) LookupPartitions(_ *sql.Context, lookup sql.IndexLookup) (sql.PartitionIter, error) {
	ranges, _ := lookup.Ranges.(sql.MySQLRangeCollection)
	if lookup.IsEmptyRange || len(ranges) == 0 {
		return sql.PartitionsToPartitionIter(), nil
	}
	return sql.PartitionsToPartitionIter(partition{key: lookup.Index.(*key), ranges: ranges}), nil
}

// constraints tells storage where the partition's rows are.
func (p partition) constraints(ctx *sql.Context) map[uint32]vector.Constraint {
	if p.key == nil || !p.key.seekable {
		return nil
	}
	constraints := map[uint32]vector.Constraint{}
	for i, position := range p.key.positions[:len(p.ranges[0])] {
		column := p.key.table.columns[position]
		bound := func(cut sql.MySQLRangeCut) *vector.Value {
			if !sql.MySQLRangeCutIsBinding(cut) {
				return nil
			}
			value, err := fromMySQL(ctx, sql.GetMySQLRangeCutKey(cut), p.key.table.schema[position].Type, column.Type)
			if err != nil || value.Null {
				return nil
			}
			return &value
		}
		each := make([]vector.Constraint, len(p.ranges))
		for j, bounds := range p.ranges {
			c := vector.Constraint{Low: bound(bounds[i].LowerBound), High: bound(bounds[i].UpperBound)}
			if c.Low != nil && c.High != nil && c.Low.Compare(*c.High) == 0 {
				c.Points = []vector.Value{*c.Low}
			}
			_, c.Null = bounds[i].LowerBound.(sql.BelowNull)
			each[j] = c
		}
		constraints[uint32(column.ID)] = vector.Union(each)
	}
	return constraints
}

// holds reports whether a row is in the partition. A lookup join does not test its rows again.
func (p partition) holds(ctx *sql.Context, row sql.Row) (bool, error) {
	for _, bounds := range p.ranges {
		inside := true
		for i := 0; i < len(bounds) && inside; i++ {
			value := row[p.key.positions[i]]
			aboveLow, err := isAbove(ctx, value, bounds[i].LowerBound, bounds[i].Typ)
			if err != nil {
				return false, err
			}
			aboveHigh, err := isAbove(ctx, value, bounds[i].UpperBound, bounds[i].Typ)
			if err != nil {
				return false, err
			}
			inside = aboveLow && !aboveHigh
		}
		if inside {
			return true, nil
		}
	}
	return p.key == nil, nil
}

// isAbove reports on which side of a cut a value lies. NULL is lowest.
func isAbove(ctx *sql.Context, value any, cut sql.MySQLRangeCut, t sql.Type) (bool, error) {
	switch cut.(type) {
	case sql.BelowNull:
		return true, nil
	case sql.AboveNull:
		return value != nil, nil
	}
	if value == nil || !sql.MySQLRangeCutIsBinding(cut) {
		return false, nil
	}
	order, err := t.Compare(ctx, value, sql.GetMySQLRangeCutKey(cut))
	_, belowKey := cut.(sql.Below)
	return order > 0 || order == 0 && belowKey, err
}
