package planner

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/rewrite"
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
	// Binds returns the variable of a script that :name means. With BareBinds, a name that
	// is no column may mean one too, as may a name of two parts. Nil means that there are none.
	Binds     func(name []string) (vector.Value, bool)
	BareBinds bool
	// Run returns the rows of a query, in order, for a PIVOT over a dynamic list.
	// Nil refuses such a PIVOT, as a dynamic table must.
	Run func(*Query) ([][]vector.Value, error)
	// JoinOrder is that of an earlier Query for the same text, to get the same plan again, or "".
	JoinOrder string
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
	// JoinOrder records the statistics that the plan was chosen by.
	JoinOrder string
}

// Plan plans a query.
func Plan(query *syntax.Query, ctx Context) (*Query, error) {
	return ctx.optimize(bind.Query(query, ctx.forBinding()))
}

// PlanAs plans a query whose rows are to be stored in the given columns. They
// name the output, which is cast to their types as by INSERT. A column whose
// Type is zero keeps the query's type.
func PlanAs(query *syntax.Query, columns []bind.Column, ctx Context) (*Query, error) {
	return ctx.optimize(bind.QueryAs(query, columns, ctx.forBinding()))
}

// PlanInsert plans the rows that an INSERT adds. They have all the target's
// columns, in its order and of its types, with defaults filled in.
func PlanInsert(insert *syntax.Insert, target *bind.Relation, ctx Context) (*Query, error) {
	return ctx.optimize(bind.Insert(insert, target, ctx.forBinding()))
}

// PlanDelete plans the rows that a DELETE removes, once each: the target's
// columns, and then the row id.
func PlanDelete(statement *syntax.Delete, target *bind.Relation, ctx Context) (*Query, error) {
	return ctx.optimize(bind.Delete(statement, target, ctx.forBinding()))
}

// PlanUpdate plans the rows that an UPDATE changes: the target's columns, the
// row id, and then all the columns again with their new values. With FROM, a row
// id comes once for each match.
func PlanUpdate(update *syntax.Update, target *bind.Relation, ctx Context) (*Query, error) {
	return ctx.optimize(bind.Update(update, target, ctx.forBinding()))
}

// PlanMerge plans a row for each pair that a clause of MERGE fires on. It has the
// columns of PlanUpdate, and then the clause's syntax.MergeAction as a NUMBER. The
// old values and row id of an insert are NULL. A row id may come more than once.
func PlanMerge(merge *syntax.Merge, target *bind.Relation, ctx Context) (*Query, error) {
	return ctx.optimize(bind.Merge(merge, target, ctx.forBinding()))
}

// CheckFunction binds the body of a SQL function that is being created, and returns what that depends on.
func CheckFunction(function *udf.Function, ctx Context) (*Query, error) {
	bound, err := bind.FunctionBody(function, ctx.forBinding())
	if err != nil {
		return nil, err
	}
	return &Query{Dependencies: bound.Dependencies}, nil
}

// BindExpression binds an expression that stands alone, such as a default, over
// columns that it may name. It refuses subqueries, aggregates and window functions.
func BindExpression(e syntax.Expr, columns []expr.Column, ctx Context) (expr.Expr, error) {
	return bind.Expression(e, columns, ctx.forBinding())
}

func (c Context) forBinding() bind.Context {
	binding := bind.Context{Catalog: c.Catalog, Library: c.Library, Env: c.Env, Variable: c.Variable, Parameters: c.Parameters}
	binding.Binds, binding.BareBinds = c.Binds, c.BareBinds
	if c.Run != nil {
		binding.Run = func(bound *bind.Result) ([][]vector.Value, error) {
			query, err := Context{Env: c.Env}.optimize(bound, nil)
			if err != nil {
				return nil, err
			}
			return c.Run(query)
		}
	}
	return binding
}

// optimize makes the outcome of binding executable.
func (c Context) optimize(bound *bind.Result, err error) (*Query, error) {
	if err != nil {
		return nil, err
	}
	query := &Query{Columns: bound.Root.Columns(), Dependencies: bound.Dependencies, Uses: bound.Uses}
	query.Root, query.JoinOrder = rewrite.PinStatistics(bound.Root, c.JoinOrder)
	if query.Root, err = rewrite.Optimize(query.Root, bound.Maker, c.Env); err != nil {
		return nil, err
	}
	if !readsSeq(query.Root) {
		query.Uses = slices.DeleteFunc(query.Uses, func(use matrix.Use) bool { return use.Construct == matrix.FlattenSeq })
	}
	return query, nil
}

// readsSeq reports whether a table function's SEQ column has survived pruning.
// One that only the * of an inner query names must not rule out an incremental refresh.
func readsSeq(root plan.Node) bool {
	found := false
	plan.Walk(root, func(node plan.Node) {
		if expand, ok := node.(*plan.Expand); ok {
			found = found || slices.ContainsFunc(expand.Results, func(i int) bool { return expand.Call.Columns[i].Name == "SEQ" })
		}
	})
	return found
}
