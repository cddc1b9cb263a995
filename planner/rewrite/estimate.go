package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// Guesses, for want of statistics on values.
const (
	rowsOfEmptyTable = 1000 // it is likely to be filled after its plan is pinned
	rowsPerGroup     = 8
	rowsPerExpansion = 8
	equalShare       = 0.05
	rangeShare       = 0.35
	otherShare       = 0.2
)

// estimate is the guessed size of a node's output.
type estimate struct {
	rows float64
	// unfiltered is what rows would be with no filters, which bounds the number of values that a key can take.
	unfiltered float64
}

func (e estimate) filteredTo(share float64) estimate {
	return estimate{max(1, e.rows*share), e.unfiltered}
}

func (e estimate) scaled(factor float64) estimate {
	return estimate{max(1, e.rows*factor), max(1, e.unfiltered*factor)}
}

// subplanDepth is how many nested subplans an estimate enters, which keeps its cost from doubling with each.
const subplanDepth = 3

func estimateOf(node plan.Node) estimate { return estimateWithin(node, subplanDepth) }

func estimateWithin(node plan.Node, depth int) estimate {
	inputs := mapped(node.Inputs(), func(input plan.Node) estimate { return estimateWithin(input, depth) })
	switch n := node.(type) {
	case *plan.Scan:
		if n.Table.Rows > 0 {
			return estimate{float64(n.Table.Rows), float64(n.Table.Rows)}
		}
	case *plan.Values:
		return estimate{1, 1}.scaled(float64(len(n.Rows)))
	case *plan.Shared:
		if depth > 0 {
			return estimateWithin(n.Subplan.Root, depth-1)
		}
	case *plan.Filter:
		for _, p := range expr.Conjuncts(n.Predicate) {
			if column, op, _, ok := comparedWithLiteral(p); ok && op == expr.Eq && isLikelyUnique(n.Input, column) {
				return inputs[0].filteredTo(0)
			}
		}
		return inputs[0].filteredTo(shareOf(n.Predicate))
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return estimate{1, 1}
		}
		groups := max(1, inputs[0].unfiltered/rowsPerGroup)
		return estimate{min(inputs[0].rows, groups), groups}
	case *plan.Limit:
		return estimate{min(inputs[0].rows, float64(n.Count)+1), inputs[0].unfiltered}
	case *plan.TopK:
		if len(n.Partition) == 0 {
			return estimate{min(inputs[0].rows, float64(n.Count)+1), inputs[0].unfiltered}
		}
		return inputs[0].scaled(min(1, float64(n.Count)/rowsPerGroup))
	case *plan.Expand, *plan.PartitionExpand:
		return inputs[0].scaled(rowsPerExpansion)
	case *plan.Union:
		var sum estimate
		for _, input := range inputs {
			sum = estimate{sum.rows + input.rows, sum.unfiltered + input.unfiltered}
		}
		return sum
	case *plan.Join:
		return estimateJoin(n, inputs[0], inputs[1])
	}
	if len(inputs) == 0 {
		return estimate{rowsOfEmptyTable, rowsOfEmptyTable}
	}
	return inputs[0]
}

// estimateJoin takes each row of the larger side to have one match in the whole of the smaller.
func estimateJoin(n *plan.Join, left, right estimate) estimate {
	keys := min(left.unfiltered, right.unfiltered)
	pairs := estimate{max(1, left.rows*right.rows/keys), max(left.unfiltered, right.unfiltered)}
	if n.Condition == nil && n.Keys == nil {
		pairs = left.scaled(right.rows)
	}
	switch n.Kind {
	case plan.InnerJoin:
		return pairs
	case plan.LeftJoin, plan.FullJoin:
		return estimate{max(left.rows, pairs.rows), pairs.unfiltered}
	case plan.SemiJoin:
		return left.filteredTo(min(1, right.rows/left.unfiltered))
	default:
		return left
	}
}

// shareOf guesses the share of rows that pass a predicate.
func shareOf(p expr.Expr) float64 {
	switch p := p.(type) {
	case *expr.LogicExpr:
		all, none := 1.0, 1.0
		for _, arg := range p.Args {
			share := shareOf(arg)
			all, none = all*share, none*(1-share)
		}
		if p.Op == expr.AndOp {
			return all
		}
		return 1 - none
	case *expr.NotExpr:
		return 1 - shareOf(p.Arg)
	case *expr.InExpr:
		return min(0.5, equalShare*float64(len(p.Values)))
	case *expr.CompareExpr:
		switch p.Op {
		case expr.Eq, expr.IsNotDistinct:
			return equalShare
		case expr.Ne, expr.IsDistinct:
			return 1 - equalShare
		default:
			return rangeShare
		}
	default:
		return otherShare
	}
}

// isLikelyUnique reports whether a column is a declared key of the table that node filters or projects.
func isLikelyUnique(node plan.Node, column expr.Column) bool {
	switch n := node.(type) {
	case *plan.Scan:
		position := plan.Position(n.Output, column.ID)
		return position >= 0 && slices.ContainsFunc(n.Table.Unique, func(key []uint32) bool {
			return len(key) == 1 && key[0] == n.Fields[position]
		})
	case *plan.Filter:
		return isLikelyUnique(n.Input, column)
	case *plan.Project:
		original, ok := definitions(n)[column.ID].(expr.Column)
		return ok && isLikelyUnique(n.Input, original)
	default:
		return false
	}
}
