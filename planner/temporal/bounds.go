package temporal

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// Bounds returns the bounds of a plan outside its ClockFilters, and whether it reads the clock nowhere else.
func Bounds(root plan.Node) (bounds []expr.Expr, complete bool) {
	complete = true
	plan.Walk(root, func(node plan.Node) {
		for _, e := range expressionsOf(node) {
			rest := ReplaceBounds(e, func(bound expr.Expr) expr.Expr {
				bounds, complete = append(bounds, bound), complete && expr.ClassOf(bound) == expr.ReadsClock
				return expr.Null(bound.ResultType())
			})
			complete = complete && !ReadsClock(rest)
		}
	})
	return bounds, complete
}

func expressionsOf(node plan.Node) (all []expr.Expr) {
	switch n := node.(type) {
	case *plan.Filter:
		all = append(all, n.Predicate)
	case *plan.Project:
		for _, item := range n.Items {
			all = append(all, item.Expr)
		}
	case *plan.Expand:
		all = n.Call.Args
	case *plan.Join:
		if n.Condition != nil {
			all = append(all, n.Condition)
		}
	case *plan.Values:
		for _, row := range n.Rows {
			all = append(all, row...)
		}
	}
	return all
}
