package incremental

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/temporal"
)

// Calm tells, after a step, how far the clock can move without changing the plan's output or its state.
// It needs no state to do so. The nil Calm does not know, and holds at no time.
type Calm struct {
	bounds []calmBound
}

// calmBound is an expression that reads only the clock, with its value in the step.
type calmBound struct {
	expr  expr.Expr
	value vector.Value
	// A clock filter's bound may move until it reaches one of nearest, the stored keys on its two sides.
	mayMove bool
	nearest [][]byte
}

// Calm returns that of the step, which ran in env.
func (s Stats) Calm(env *expr.Env) *Calm {
	bounds, complete := temporal.Bounds(s.root.node)
	if !complete {
		return nil
	}
	calm := &Calm{bounds: s.root.appendFilterBounds(nil)}
	for _, bound := range bounds {
		calm.bounds = append(calm.bounds, calmBound{expr: bound})
	}
	for i := range calm.bounds {
		var err error
		if calm.bounds[i].value, err = expr.Evaluate(calm.bounds[i].expr, env); err != nil {
			return nil
		}
	}
	return calm
}

func (m *meter) appendFilterBounds(all []calmBound) []calmBound {
	if filter, is := m.operator.(*clockFilter); is {
		all = append(all, filter.bounds...)
	}
	for _, input := range m.inputs {
		all = input.appendFilterBounds(all)
	}
	return all
}

// Holds reports whether a step in env would change nothing, if no source has changed.
func (c *Calm) Holds(env *expr.Env) bool {
	return c != nil && !slices.ContainsFunc(c.bounds, func(bound calmBound) bool {
		value, err := expr.Evaluate(bound.expr, env)
		if err != nil {
			return true
		}
		swept, moved := plan.Swept(bound.value, value)
		return moved && (!bound.mayMove || slices.ContainsFunc(bound.nearest, encodeIntervals([]plan.Interval{swept}).contain))
	})
}

// EndsOnce reports whether each bound moves one way, so that a calm that has ended does not come back.
func (c *Calm) EndsOnce() bool {
	return !slices.ContainsFunc(c.bounds, func(bound calmBound) bool { return temporal.TrendOf(bound.expr) == temporal.Wanders })
}
