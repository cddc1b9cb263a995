package rewrite

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

// Optimize returns an executable plan with the rows and columns of a bound one.
func Optimize(root plan.Node, _ *plan.ColumnMaker, _ *expr.Env) (optimized plan.Node, err error) {
	plan.Walk(root, func(node plan.Node) {
		if join, ok := node.(*plan.Join); ok && join.Dependent {
			err = sqlerr.New(sqlerr.Unsupported, "a correlated subquery is not supported")
		}
	})
	return root, err
}
