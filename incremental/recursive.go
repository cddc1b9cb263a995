package incremental

import (
	"context"
	"maps"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

// maxRounds ends a recursion that would go on for ever.
const maxRounds = 1_000_000

// recursive is a recursive CTE, in a one-off query. Each round is a small
// one-off query of its own over the rows that the last round added.
type recursive struct {
	x      *execution
	node   *plan.Recursive
	anchor operator
}

func (x *execution) buildRecursive(node *plan.Recursive) (operator, error) {
	if !x.oneOff() {
		return nil, sqlerr.New(sqlerr.Unsupported, "a recursive CTE has no incremental refresh")
	}
	anchor, err := x.build(node.Anchor)
	if err != nil {
		return nil, err
	}
	// Subplans that do not change from round to round are built, and so run, only once.
	plan.Walk(node.Step, func(n plan.Node) {
		if shared, ok := n.(*plan.Shared); ok && err == nil && !readsPrevious(shared) {
			_, err = x.buildShared(shared)
		}
	})
	return &recursive{x: x, node: node, anchor: anchor}, err
}

func readsPrevious(root plan.Node) (found bool) {
	plan.Walk(root, func(n plan.Node) {
		_, isPrevious := n.(*plan.Previous)
		found = found || isPrevious
	})
	return found
}

func (r *recursive) run(ctx context.Context, out sink) error {
	last := newBuffer(r.x.Scratch, r.node.Output)
	defer func() { last.close() }()
	if err := last.fill(ctx, r.anchor, sink{}); err != nil {
		return err
	}
	for round := 0; last.rows > 0; round++ {
		if round == maxRounds {
			return sqlerr.New(sqlerr.Limit, "a recursive CTE went past the limit of %d rounds", maxRounds)
		}
		if err := last.run(ctx, out); err != nil {
			return err
		}
		next := newBuffer(r.x.Scratch, r.node.Output)
		err := r.round(ctx, last, next)
		last.close()
		if last = next; err != nil {
			return err
		}
	}
	return nil
}

func (r *recursive) round(ctx context.Context, last, next *buffer) error {
	x := &execution{Step: r.x.Step, rowsRead: r.x.rowsRead, building: &meter{}, subplans: maps.Clone(r.x.subplans), lastRounds: map[int]*buffer{}}
	defer x.close()
	maps.Copy(x.lastRounds, r.x.lastRounds)
	x.lastRounds[r.node.ID] = last
	step, err := x.build(r.node.Step)
	if err != nil {
		return err
	}
	return next.fill(ctx, step, sink{})
}
