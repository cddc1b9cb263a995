package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// mapExprs rebuilds a bound plan with each expression replaced by what change
// returns. Only expressions can name outer columns: every key and argument is a
// column of the node's own input.
func mapExprs(node plan.Node, change func(expr.Expr) expr.Expr) plan.Node {
	inputs := node.Inputs()
	if len(inputs) == 0 {
		return node
	}
	node = node.WithInputs(each(inputs, func(input plan.Node) plan.Node { return mapExprs(input, change) }))
	switch node := node.(type) {
	case *plan.Filter:
		node.Predicate = change(node.Predicate)
	case *plan.Project:
		node.Items = each(node.Items, func(item plan.Item) plan.Item { return plan.Item{Column: item.Column, Expr: change(item.Expr)} })
	case *plan.Join:
		if node.Condition != nil {
			node.Condition = change(node.Condition)
		}
	case *plan.Expand:
		call := *node.Call
		call.Args = each(call.Args, change)
		node.Call = &call
	}
	return node
}

// walkOwn visits the nodes of a plan, but not those of the subplans that it shares.
func walkOwn(node plan.Node, visit func(plan.Node)) {
	visit(node)
	for _, input := range node.Inputs() {
		walkOwn(input, visit)
	}
}

// outerColumns returns the columns that a plan reads from the queries around it.
func outerColumns(root plan.Node) []expr.Column {
	known := map[expr.ColumnID]bool{}
	walkOwn(root, func(node plan.Node) {
		if join, ok := node.(*plan.Join); ok {
			known[join.Mark.ID] = true
			return
		}
		for _, column := range node.Columns() {
			known[column.ID] = true
		}
	})
	var outer []expr.Column
	mapExprs(root, func(e expr.Expr) expr.Expr {
		for _, column := range expr.Columns(e) {
			if !known[column.ID] {
				known[column.ID] = true
				outer = append(outer, column)
			}
		}
		return e
	})
	return outer
}

// overlaps reports whether any of the columns is one that node outputs.
func overlaps(columns []expr.Column, node plan.Node) bool {
	if len(columns) == 0 {
		return false
	}
	output := node.Columns()
	return slices.ContainsFunc(columns, func(c expr.Column) bool { return plan.Position(output, c.ID) >= 0 })
}

// readsPreviousRound reports whether a plan is part of the step of a recursive CTE around it.
func readsPreviousRound(root plan.Node) bool {
	inside, reads := map[int]bool{}, false
	walkOwn(root, func(node plan.Node) {
		switch node := node.(type) {
		case *plan.Recursive:
			inside[node.ID] = true
		case *plan.Previous:
			reads = reads || !inside[node.ID]
		}
	})
	return reads
}

// standsAlone reports whether a plan has the same rows wherever it is used, and so can be shared.
func standsAlone(root plan.Node) bool {
	return len(outerColumns(root)) == 0 && !readsPreviousRound(root)
}

// reusable is a query that a plan may need more than once, each time with new columns.
type reusable struct {
	*binder
	first relation
	outer []expr.Column
	// subplan is nil if the rows depend on a query around it. Then each use binds it anew.
	subplan *plan.Subplan
	bind    func() relation
	taken   bool
	// size counts the query and those inside it.
	size int
}

func (b *binder) reusable(bind func() relation) *reusable {
	r, before := &reusable{binder: b, bind: bind}, b.queries
	r.first = bind()
	r.size = b.queries - before
	if r.outer = outerColumns(r.first.node); standsAlone(r.first.node) {
		r.subplan = &plan.Subplan{Root: r.first.node}
	}
	return r
}

// take returns one more use of the query.
func (r *reusable) take() relation {
	switch {
	case r.subplan != nil:
		return relationOf(&plan.Shared{Subplan: r.subplan, Output: r.fresh(r.first.node.Columns())})
	case r.taken:
		return r.bind()
	default:
		r.taken = true
		return r.first
	}
}
