package planner

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// Context is what planning needs beside the syntax tree.
type Context struct {
	Catalog bind.Catalog
	Library *expr.Library
	// Env evaluates what must be constant, such as the count of a LIMIT.
	Env *expr.Env
	// Variable returns a session variable by its name in upper case. Nil means that there are none.
	Variable func(name string) (vector.Value, bool)
	// Parameters are the values of ? and :1, in order.
	Parameters []vector.Value
	// Run returns the rows of a query, in order, for a PIVOT over a dynamic list.
	// Nil refuses such a PIVOT, as a dynamic table must.
	Run func(*Query) ([][]vector.Value, error)
}

// Query is a planned statement.
type Query struct {
	// Root is executable, and outputs Columns in order.
	Root    plan.Node
	Columns []expr.Column
	// Dependencies are the tables and views read, in order of first mention.
	Dependencies []bind.Dependency
	// Uses are the constructs that the support matrix judges.
	Uses []matrix.Use
}

var errNotImplemented = sqlerr.New(sqlerr.Internal, "not implemented")

// Plan plans a query.
func Plan(query *syntax.Query, ctx Context) (*Query, error) { return nil, errNotImplemented }

// PlanAs plans a query whose rows are to be stored in the given columns. They
// name the output, which is cast to their types as by INSERT. A column whose
// Type is zero keeps the query's type.
func PlanAs(query *syntax.Query, columns []bind.Column, ctx Context) (*Query, error) {
	return nil, errNotImplemented
}

// PlanInsert plans the rows that an INSERT adds. They have all the target's
// columns, in its order and of its types, with defaults filled in.
func PlanInsert(insert *syntax.Insert, target *bind.Relation, ctx Context) (*Query, error) {
	return nil, errNotImplemented
}

// PlanDelete plans the rows that a DELETE removes, once each: the target's
// columns, and then the row id.
func PlanDelete(statement *syntax.Delete, target *bind.Relation, ctx Context) (*Query, error) {
	return nil, errNotImplemented
}

// PlanUpdate plans the rows that an UPDATE changes: the target's columns, the
// row id, and then all the columns again with their new values. With FROM, a row
// id comes once for each match.
func PlanUpdate(update *syntax.Update, target *bind.Relation, ctx Context) (*Query, error) {
	return nil, errNotImplemented
}

// PlanMerge plans a row for each pair that a clause of MERGE fires on. It has the
// columns of PlanUpdate, and then the clause's syntax.MergeAction as a NUMBER. The
// old values and row id of an insert are NULL. A row id may come more than once.
func PlanMerge(merge *syntax.Merge, target *bind.Relation, ctx Context) (*Query, error) {
	return nil, errNotImplemented
}

// BindExpression binds an expression that stands alone, such as a default, over
// columns that it may name. It refuses subqueries, aggregates and window functions.
func BindExpression(e syntax.Expr, columns []expr.Column, ctx Context) (expr.Expr, error) {
	return nil, errNotImplemented
}
