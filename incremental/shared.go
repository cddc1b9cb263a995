package incremental

import (
	"context"
	"sync"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

// subplan computes a change once, for the first of its readers, and replays it to each.
type subplan struct {
	root   operator
	change *buffer
	once   sync.Once
	err    error
}

func (x *execution) buildShared(node *plan.Shared) (operator, error) {
	if built, ok := x.subplans[node.Subplan]; ok {
		return built, nil
	}
	root, err := x.build(node.Subplan.Root)
	if err != nil {
		return nil, err
	}
	built := &subplan{root: root, change: newBuffer(x.Scratch, node.Output)}
	x.cleanups = append(x.cleanups, built.change.close)
	if x.subplans == nil {
		x.subplans = map[*plan.Subplan]*subplan{}
	}
	x.subplans[node.Subplan] = built
	return built, nil
}

func (s *subplan) run(ctx context.Context, out sink) error {
	s.once.Do(func() {
		defer sqlerr.Recover(&s.err)
		s.err = s.change.fill(ctx, s.root, sink{concurrent: out.concurrent})
	})
	if s.err != nil {
		return s.err
	}
	return s.change.run(ctx, out)
}
