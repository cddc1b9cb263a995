package provider

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// storedDefault is a default in Snowflake's SQL, which our evaluator computes.
type storedDefault struct {
	table  *table
	column catalog.Column
	as     sql.Type
}

func (d *storedDefault) Resolved() bool               { return true }
func (d *storedDefault) String() string               { return d.column.Default }
func (d *storedDefault) Type(*sql.Context) sql.Type   { return d.as }
func (d *storedDefault) IsNullable(*sql.Context) bool { return true }
func (d *storedDefault) Children() []sql.Expression   { return nil }

func (d *storedDefault) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return d, nil
}

func (d *storedDefault) Eval(ctx *sql.Context, _ sql.Row) (any, error) {
	value, err := d.table.defaultOf(ctx, d.column)
	if err != nil {
		return nil, err
	}
	return toMySQL(ctx, value, d.as)
}

func (t *table) defaultOf(ctx *sql.Context, column catalog.Column) (value vector.Value, err error) {
	err = t.database.provider.with(ctx, func(s *Statement) error {
		value, err = s.access.Default(t.object, column)
		return err
	})
	return value, err
}

var _ sql.AutoIncrementTable = (*table)(nil)

// withIdentity calls use with the AUTO_INCREMENT column.
func (t *table) withIdentity(ctx *sql.Context, use func(*Statement, catalog.Column) error) error {
	i := slices.IndexFunc(t.columns, catalog.Column.IsIdentity)
	if i < 0 {
		return sql.ErrNoAutoIncrementCol
	}
	return t.database.provider.with(ctx, func(s *Statement) error { return use(s, t.columns[i]) })
}

func (t *table) PeekNextAutoIncrementValue(ctx *sql.Context) (next uint64, err error) {
	err = t.withIdentity(ctx, func(s *Statement, column catalog.Column) error {
		value, err := s.access.NextIdentity(column)
		next = uint64(value)
		return err
	})
	return next, err
}

func (t *table) GetNextAutoIncrementValue(ctx *sql.Context, given any) (next uint64, err error) {
	if given != nil {
		converted, _, err := types.Uint64.Convert(ctx, given)
		if err != nil {
			return 0, err
		}
		return converted.(uint64), t.passIdentity(ctx, converted.(uint64))
	}
	err = t.withIdentity(ctx, func(s *Statement, column catalog.Column) error {
		column.Type = vector.IntegerType
		drawn, err := s.access.Default(t.object, column)
		if err == nil && drawn.Int.Sign() < 0 {
			return sqlerr.New(sqlerr.Unsupported, "a negative AUTO_INCREMENT value for column %s is not supported", column.Name)
		}
		next = drawn.Int.Low
		return err
	})
	return next, err
}

// maxIdentity leaves room for the values that a counter sets aside.
const maxIdentity = math.MaxInt64 - math.MaxInt32

func (t *table) passIdentity(ctx *sql.Context, used uint64) error {
	return t.withIdentity(ctx, func(s *Statement, column catalog.Column) error {
		if used > maxIdentity {
			return sqlerr.New(sqlerr.Limit, "the value %d of AUTO_INCREMENT column %s is past the limit of %d", used, column.Name, int64(maxIdentity))
		}
		return s.access.PassIdentity(column, int64(used))
	})
}

func (t *table) AutoIncrementSetter(*sql.Context) sql.AutoIncrementSetter { return identitySetter{t} }

// identitySetter can only raise the next value.
type identitySetter struct{ table *table }

func (s identitySetter) SetAutoIncrementValue(ctx *sql.Context, next uint64) error {
	return s.table.passIdentity(ctx, max(next, 1)-1)
}

func (identitySetter) AcquireAutoIncrementLock(*sql.Context) (func(), error) { return func() {}, nil }
func (identitySetter) Close(*sql.Context) error                              { return nil }
