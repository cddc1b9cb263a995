package immutable

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/planner/plan"
)

// CheckColumns fails if the predicate reads a column that the table's query computes anew at
// each refresh, as from the clock. A row would change as it entered the region, and so be lost.
func (r *Region) CheckColumns(root plan.Node) error {
	outputs, varying := root.Columns(), varyingColumns{}
	varying.find(root)
	for position, column := range r.columns {
		if r.Reads(position) && varying[outputs[position].ID] {
			return sqlerr.New(sqlerr.Invalid, "the predicate of an immutable region cannot read column %s, "+
				"which the query computes from the clock or another function that is not deterministic", column.Name)
		}
	}
	return nil
}

// varyingColumns has the columns of a plan whose values do not follow from the sources alone.
type varyingColumns map[expr.ColumnID]bool

func (v varyingColumns) find(node plan.Node) {
	for _, input := range node.Inputs() {
		v.find(input)
	}
	switch n := node.(type) {
	case *plan.Project:
		for _, item := range n.Items {
			v.compute(item.Column, item.Expr)
		}
	case *plan.Values:
		for _, row := range n.Rows {
			for i, cell := range row {
				v.compute(n.Output[i], cell)
			}
		}
	case *plan.Expand:
		for _, column := range n.Output {
			v.compute(column, n.Call.Args...)
			v[column.ID] = v[column.ID] || n.Call.Class != expr.Immutable
		}
	case *plan.PartitionExpand:
		for _, column := range n.Output {
			v.handle(column, n.Call, n.Args)
		}
	case *plan.Aggregate:
		for _, call := range n.Calls {
			v.handle(call.Result, call.Handler, call.Args)
		}
	case *plan.Window:
		for _, call := range n.Calls {
			if v.derive(call.Result, call.Args...); call.Aggregate != nil {
				v.handle(call.Result, call.Aggregate.Handler, call.Aggregate.Args)
			}
		}
	case *plan.Shared:
		v.find(n.Subplan.Root)
		v.rename(n.Output, n.Subplan.Root)
	case *plan.Union, *plan.Recursive:
		v.rename(n.Columns(), n.Inputs()...)
	}
}

func (v varyingColumns) compute(column expr.Column, from ...expr.Expr) {
	v.derive(column, expr.Columns(from...)...)
	if slices.ContainsFunc(from, func(e expr.Expr) bool { return expr.ClassOf(e) != expr.Immutable }) {
		v[column.ID] = true
	}
}

// handle is derive for a column that a handler, unless nil, computes.
func (v varyingColumns) handle(column expr.Column, handler *udf.Call, from []expr.Column) {
	if v.derive(column, from...); handler != nil && !handler.Immutable {
		v[column.ID] = true
	}
}

func (v varyingColumns) derive(column expr.Column, from ...expr.Column) {
	if slices.ContainsFunc(from, func(source expr.Column) bool { return v[source.ID] }) {
		v[column.ID] = true
	}
}

func (v varyingColumns) rename(outputs []expr.Column, inputs ...plan.Node) {
	for _, input := range inputs {
		for i, column := range input.Columns() {
			v.derive(outputs[i], column)
		}
	}
}
