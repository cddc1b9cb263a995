package rewrite

import "github.com/dyntab/dyntab/planner/plan"

// mapInputs returns node over what change makes of each of its inputs.
func mapInputs(node plan.Node, change func(plan.Node) plan.Node) plan.Node {
	inputs := node.Inputs()
	changed := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		changed[i] = change(input)
	}
	return node.WithInputs(changed)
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
