package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// strengthenJoins turns a left join into an inner one, and a full join into a
// left or inner one, where a predicate further up drops every padded row. NotNull
// are the columns in which a NULL gets a row of node dropped.
//
// It does not look through a window or a limit, whose other rows depend on the padded ones.
func strengthenJoins(node plan.Node, notNull []expr.Column) plan.Node {
	var below []expr.Column
	switch n := node.(type) {
	case *plan.Filter:
		below = slices.Concat(notNull, nullRejected(n.Predicate))
		if join, ok := n.Input.(*plan.Join); ok {
			stronger := dropPadding(join, func(side columnSet) bool {
				return expr.RejectsNulls(n.Predicate, func(id expr.ColumnID) bool { return side[id] })
			})
			node = &plan.Filter{Input: exactly(stronger, join.Columns()), Predicate: n.Predicate}
		}
	case *plan.Project:
		exprs := definitions(n)
		for _, column := range notNull {
			if e := exprs[column.ID]; e != nil {
				below = append(below, nullRejected(expr.Not(expr.IsNull(e)))...)
			}
		}
		below = distinctColumns(below)
	case *plan.Sort:
		below = notNull
	case *plan.Aggregate:
		below = selected(notNull, setOf(n.Keys).has)
	case *plan.Join:
		return strengthenJoin(n, notNull)
	}
	return mapInputs(node, func(input plan.Node) plan.Node { return strengthenJoins(input, below) })
}

func strengthenJoin(n *plan.Join, notNull []expr.Column) plan.Node {
	columns := n.Columns()
	join := dropPadding(n, func(side columnSet) bool { return slices.ContainsFunc(notNull, side.has) })
	left, right := notNull, []expr.Column(nil)
	if join.Kind != plan.FullJoin {
		right = nullRejected(join.Condition)
	}
	switch join.Kind {
	case plan.InnerJoin:
		left = slices.Concat(notNull, right)
		right = left
	case plan.SemiJoin:
		left = slices.Concat(notNull, right)
	}
	return exactly(join.WithInputs([]plan.Node{strengthenJoins(join.Left, left), strengthenJoins(join.Right, right)}), columns)
}

// dropPadding returns a join without the padded rows that isDropped says will go,
// given the columns that are NULL in them. Its inputs may have changed places.
func dropPadding(n *plan.Join, isDropped func(padded columnSet) bool) *plan.Join {
	if n.Kind != plan.LeftJoin && n.Kind != plan.FullJoin {
		return n
	}
	padsRight := !isDropped(setOf(n.Right.Columns()))
	padsLeft := n.Kind == plan.FullJoin && !isDropped(setOf(n.Left.Columns()))
	return edited(n, func(c *plan.Join) {
		switch {
		case padsLeft && padsRight:
		case padsRight:
			c.Kind = plan.LeftJoin
		case padsLeft:
			c.Kind, c.Left, c.Right = plan.LeftJoin, n.Right, n.Left
		default:
			c.Kind = plan.InnerJoin
		}
	})
}

// nullRejected returns the columns in which a NULL keeps a predicate from being true.
func nullRejected(predicate expr.Expr) []expr.Column {
	if predicate == nil {
		return nil
	}
	return selected(expr.Columns(predicate), func(column expr.Column) bool {
		return expr.RejectsNulls(predicate, func(id expr.ColumnID) bool { return id == column.ID })
	})
}
