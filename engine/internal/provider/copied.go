package provider

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
)

// OnCopy returns a function that is given a copy of its argument. CEIL and FLOOR
// overwrite a decimal, and so would change the row that it came from.
func OnCopy(name string, build sql.CreateFunc1Args) sql.Function {
	return sql.Function1{Name: name, Fn: func(ctx *sql.Context, argument sql.Expression) sql.Expression {
		return build(ctx, copied{argument})
	}}
}

type copied struct{ sql.Expression }

func (c copied) Children() []sql.Expression { return []sql.Expression{c.Expression} }

func (copied) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return copied{children[0]}, nil
}

func (c copied) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	value, err := c.Expression.Eval(ctx, row)
	if exact, is := value.(*apd.Decimal); is {
		return new(apd.Decimal).Set(exact), err
	}
	return value, err
}
