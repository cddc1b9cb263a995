package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// mapInputs returns node over what change makes of each of its inputs.
func mapInputs(node plan.Node, change func(plan.Node) plan.Node) plan.Node {
	return node.WithInputs(mapped(node.Inputs(), change))
}

// bottomUp rebuilds a tree from the leaves, and does not enter subplans.
func bottomUp(node plan.Node, change func(plan.Node) plan.Node) plan.Node {
	return change(mapInputs(node, func(input plan.Node) plan.Node { return bottomUp(input, change) }))
}

// eachTree applies a pass to the root of each subplan, once and innermost first, and then to root.
func eachTree(root plan.Node, pass func(plan.Node) plan.Node) plan.Node {
	done := map[*plan.Subplan]*plan.Subplan{}
	var apply func(plan.Node) plan.Node
	apply = func(tree plan.Node) plan.Node {
		return pass(bottomUp(tree, func(node plan.Node) plan.Node {
			shared, ok := node.(*plan.Shared)
			if !ok {
				return node
			}
			if done[shared.Subplan] == nil {
				done[shared.Subplan] = &plan.Subplan{Root: apply(shared.Subplan.Root)}
			}
			return &plan.Shared{Subplan: done[shared.Subplan], Output: shared.Output}
		}))
	}
	return apply(root)
}

// everywhere is bottomUp over the subplans too.
func everywhere(root plan.Node, change func(plan.Node) plan.Node) plan.Node {
	return eachTree(root, func(tree plan.Node) plan.Node { return bottomUp(tree, change) })
}

// exactly returns node with just the given columns, in that order.
func exactly(node plan.Node, columns []expr.Column) plan.Node {
	if slices.Equal(node.Columns(), columns) {
		return node
	}
	return &plan.Project{Input: node, Items: plan.PassThrough(columns)}
}

// renamed returns the columns from of node as the columns to.
func renamed(node plan.Node, from, to []expr.Column) plan.Node {
	items := make([]plan.Item, len(to))
	for i := range items {
		items[i] = plan.Item{Column: to[i], Expr: from[i]}
	}
	return &plan.Project{Input: node, Items: items}
}

// asColumn returns a column that holds e, and node with it added unless it is there already.
func (o *optimizer) asColumn(node plan.Node, e expr.Expr) (plan.Node, expr.Column) {
	if column, ok := e.(expr.Column); ok {
		return node, column
	}
	column := o.maker.New("KEY", e.ResultType())
	items := append(plan.PassThrough(node.Columns()), plan.Item{Column: column, Expr: e})
	return &plan.Project{Input: node, Items: items}, column
}

// copiesOf returns new columns with the names and types of the given ones.
func (o *optimizer) copiesOf(columns []expr.Column) []expr.Column {
	return mapped(columns, func(c expr.Column) expr.Column { return o.maker.New(c.Name, c.Type) })
}

// edited returns a changed copy of a node.
func edited[N any](node *N, edit func(*N)) *N {
	changed := *node
	edit(&changed)
	return &changed
}

func mapped[From, To any](items []From, change func(From) To) []To {
	if items == nil {
		return nil
	}
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func selected[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
