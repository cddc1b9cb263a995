package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// limitToTopK turns a Limit over a Sort into a TopK, which need not sort all the
// rows and can be maintained. Only projections may lie between the two.
func limitToTopK(node plan.Node) plan.Node {
	limit, ok := node.(*plan.Limit)
	if !ok {
		return node
	}
	var sink func(plan.Node) plan.Node
	sink = func(node plan.Node) plan.Node {
		switch n := node.(type) {
		case *plan.Sort:
			top := &plan.TopK{Input: n.Input, Order: n.Order, Ranking: plan.RowNumber, Offset: limit.Offset, Count: limit.Count}
			return &plan.Sort{Input: top, Order: n.Order}
		case *plan.Project:
			if input := sink(n.Input); input != nil {
				return &plan.Project{Input: input, Items: n.Items}
			}
		}
		return nil
	}
	if top := sink(limit.Input); top != nil {
		return top
	}
	return node
}

// dropUnseenSorts removes each Sort whose order is lost before the root.
func dropUnseenSorts(root plan.Node) plan.Node {
	var drop func(node plan.Node, seen bool) plan.Node
	drop = func(node plan.Node, seen bool) plan.Node {
		switch n := node.(type) {
		case *plan.Sort:
			if !seen {
				return drop(n.Input, false)
			}
			seen = false
		case *plan.Limit:
			seen = true
		case *plan.Project, *plan.Filter:
		default:
			seen = false
		}
		return mapInputs(node, func(input plan.Node) plan.Node { return drop(input, seen) })
	}
	return drop(root, true)
}

// rankFilterToTopK turns a window into a TopK where a predicate bounds its rank
// from above, and returns the other predicates. The rank must be the window's only
// call, since another might read the rows that are cut off.
func rankFilterToTopK(n *plan.Window, predicates []expr.Expr) (top *plan.TopK, rest []expr.Expr, ok bool) {
	if len(n.Calls) != 1 || n.Calls[0].Function > plan.DenseRank {
		return nil, nil, false
	}
	call := n.Calls[0]
	for i, p := range predicates {
		column, op, literal, ok := comparedWithLiteral(p)
		if !ok || column.ID != call.Result.ID {
			continue
		}
		bound := literal.Value.Int.Int64()
		if !literal.Value.Int.IsInt64() || bound < 1 {
			continue
		}
		top = &plan.TopK{Input: n.Input, Partition: n.Partition, Order: n.Order, Ranking: call.Function, Rank: call.Result}
		switch op {
		case expr.Le:
			top.Count = bound
		case expr.Lt:
			top.Count = bound - 1
		case expr.Eq:
			top.Offset, top.Count = bound-1, 1
		default:
			continue
		}
		return top, slices.Concat(predicates[:i], predicates[i+1:]), true
	}
	return nil, nil, false
}
