package incremental

import (
	"context"

	"github.com/dyntab/dyntab/planner/plan"
)

// union is UNION ALL: its change is the changes of its branches. It has no state.
type union struct {
	node     *plan.Union
	branches []operator
}

func (x *execution) buildUnion(node *plan.Union) (operator, error) {
	u := &union{node: node}
	for _, branch := range node.Branches {
		op, err := x.build(branch)
		if err != nil {
			return nil, err
		}
		u.branches = append(u.branches, op)
	}
	return u, nil
}

func (u *union) run(ctx context.Context, out sink) error {
	for i, branch := range u.branches {
		in := out
		in.wanted = out.wanted.renamed(u.node.Output, u.node.Branches[i].Columns())
		if err := branch.run(ctx, in); err != nil {
			return err
		}
	}
	return nil
}
