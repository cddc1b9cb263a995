package provider

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
)

// table is a table, dynamic table or view, as one statement knows it.
type table struct {
	database    *database
	object      *catalog.Object
	columns     []catalog.Column
	schema      sql.Schema
	keys        []*key
	rows, bytes int64
	// described says that the statement shows the table's definition.
	described bool
	// editor is shared, since ON DUPLICATE KEY UPDATE asks for two.
	editor *editor
}

var (
	_ sql.PrimaryKeyTable       = (*table)(nil)
	_ sql.IndexAddressableTable = (*table)(nil)
	_ sql.StatisticsTable       = (*table)(nil)
	_ sql.CommentedTable        = (*table)(nil)
)

func (s *Statement) newTable(d *database, object *catalog.Object) *table {
	t := &table{database: d, object: object, columns: object.Columns(), described: s.Describes}
	t.rows, t.bytes = s.access.Size(object)
	t.editor = &editor{table: t}
	for _, column := range t.columns {
		t.schema = append(t.schema, t.describe(column))
	}
	if object.Kind != catalog.KindTable {
		return t
	}
	for _, constraint := range object.Table.Constraints {
		if constraint.Kind != catalog.ForeignKey {
			t.keys = append(t.keys, newKey(t, constraint))
		}
	}
	for _, position := range t.primaryKey() {
		t.schema[position].PrimaryKey, t.schema[position].Nullable = true, t.schema[position].Nullable && !t.isMySQLs()
	}
	return t
}

func (t *table) is(other *table) bool { return t.object.ID == other.object.ID }

// positionsOf returns nil if one of the columns has been dropped.
func (t *table) positionsOf(ids []catalog.ColumnID) (positions []int) {
	for _, id := range ids {
		position := t.object.Table.IndexOfID(id)
		if position < 0 {
			return nil
		}
		positions = append(positions, position)
	}
	return positions
}

// isMySQLs reports whether the table was created in the MySQL dialect.
func (t *table) isMySQLs() bool { return t.columns[0].MySQL.Type != "" }

func (t *table) primaryKey() []int {
	if i := slices.IndexFunc(t.keys, func(k *key) bool { return k.primary }); i >= 0 {
		return t.keys[i].positions
	}
	return nil
}

func (t *table) describe(column catalog.Column) *sql.Column {
	described := &sql.Column{
		Name: shownName(column.Name), Type: columnType(column), Nullable: !column.NotNull, Comment: column.Comment,
		Source: t.Name(), DatabaseSource: t.database.Name(), AutoIncrement: column.IsIdentity(),
	}
	declared := column.MySQL
	if strings.EqualFold(declared.Name, column.Name) {
		described.Name = declared.Name
	}
	if described.AutoIncrement {
		described.Extra = "auto_increment"
	}
	switch {
	case declared.Default != "":
		described.Default = sql.NewUnresolvedColumnDefaultValue(declared.Default)
	case column.Default != "":
		described.Default = &sql.ColumnDefaultValue{
			Expr: &storedDefault{table: t, column: column, as: described.Type}, OutType: described.Type, ReturnNil: true, Parenthesized: true,
		}
	}
	if declared.OnUpdate != "" {
		described.OnUpdate = sql.NewUnresolvedColumnDefaultValue(declared.OnUpdate)
	}
	return described
}

func (t *table) Name() string                   { return shownName(t.object.Name) }
func (t *table) String() string                 { return t.Name() }
func (t *table) Comment() string                { return t.object.Comment }
func (t *table) Schema(*sql.Context) sql.Schema { return t.schema }
func (t *table) Collation() sql.CollationID     { return collationOf(t.object) }

func (t *table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.schema, t.primaryKey()...)
}

// RowCount is for ordering joins. It is never called exact, which would answer COUNT(*) with no scan and no check of privileges.
func (t *table) RowCount(*sql.Context) (rows uint64, exact bool, _ error) {
	return uint64(t.rows), false, nil
}

func (t *table) DataLength(*sql.Context) (uint64, error) { return uint64(t.bytes), nil }

// partition is a whole table, or with a key the rows in some of its ranges.
type partition struct {
	key    *key
	ranges sql.MySQLRangeCollection
}

func (partition) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(partition{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, wanted sql.Partition) (sql.RowIter, error) {
	s, err := t.database.provider.join(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.access.Rights().Require(access.Select, t.object); err != nil {
		return nil, s.leave(err)
	}
	if s.LocksReads && t.object.Kind == catalog.KindTable {
		if err := s.lock(t); err != nil {
			return nil, s.leave(err)
		}
	}
	rows := &scan{table: t, statement: s, partition: wanted.(partition)}
	constraints := rows.partition.constraints(ctx)
	if remembered, found, err := s.remembered(rows.partition.key, constraints); found || err != nil {
		rows.remembered = remembered
		return rows, s.leave(err)
	}
	rows.next, rows.stop = iter.Pull(func(yield func(*vector.Batch) bool) {
		rows.err = s.access.Scan(t.object, constraints, func(batch *vector.Batch) error {
			if !yield(batch) {
				return errScanClosed
			}
			return nil
		})
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scans[rows] = true
	return rows, nil
}

var errScanClosed = errors.New("the scan was closed")

// scan is a sql.RowIter over stored batches.
type scan struct {
	table     *table
	statement *Statement
	partition partition

	// next is nil if the rows are the remembered ones.
	remembered [][]vector.Value
	next       func() (*vector.Batch, bool)
	stop       func()
	err        error

	batch *vector.Batch
	row   int
}

func (s *scan) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		values := s.nextValues()
		if values == nil {
			return nil, cmp.Or(s.err, io.EOF)
		}
		row, err := s.table.toRow(ctx, values)
		if err != nil {
			return nil, err
		}
		if wanted, err := s.partition.holds(ctx, row); wanted || err != nil {
			return row, err
		}
	}
}

// nextValues returns nil at the end.
func (s *scan) nextValues() (values []vector.Value) {
	if len(s.remembered) > 0 {
		values, s.remembered = s.remembered[0], s.remembered[1:]
	}
	if s.next == nil {
		return values
	}
	for s.batch == nil || s.row == s.batch.Len() {
		if s.batch, _ = s.next(); s.batch == nil {
			return nil
		}
		s.row = 0
	}
	s.row++
	return s.batch.Row(s.row - 1)
}

func (s *scan) Close(*sql.Context) error {
	if s.next == nil {
		return nil
	}
	s.stop()
	s.statement.mu.Lock()
	open := s.statement.scans[s]
	delete(s.statement.scans, s)
	s.statement.mu.Unlock()
	if !open {
		return nil
	}
	return s.statement.leave(nil)
}

func (t *table) toRow(ctx *sql.Context, values []vector.Value) (row sql.Row, err error) {
	row = make(sql.Row, len(t.schema))
	for i, column := range t.schema {
		if row[i], err = toMySQL(ctx, values[i], column.Type); err != nil {
			return nil, err
		}
	}
	return row, nil
}

func (t *table) fromRow(ctx *sql.Context, row sql.Row) (values []vector.Value, err error) {
	values = make([]vector.Value, len(t.schema))
	for i, column := range t.schema {
		if values[i], err = fromMySQL(ctx, row[i], column.Type, t.columns[i].Type); err != nil {
			return nil, err
		}
	}
	return values, nil
}
