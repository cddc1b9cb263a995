package window

import (
	"github.com/dyntab/dyntab/incremental/reduce"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// newAggregate picks the cheapest way to slide an aggregate along.
func newAggregate(t *tape, c call) frameFunction {
	switch aggregate := c.Aggregate; {
	case reduce.Invertible(aggregate.Function):
		return newRunning(t, c)
	case isExtreme(aggregate.Function):
		return &extreme{values: newValues(t, c)}
	default:
		return &ordered{values: newValues(t, c), set: multiset{distinct: aggregate.Distinct}}
	}
}

func isExtreme(f plan.AggregateFunction) bool {
	return f == plan.Min || f == plan.Max || f == plan.First
}

// hasSmallState reports whether a checkpoint can hold all that the aggregate needs of the rows before it.
func hasSmallState(aggregate *plan.AggregateCall) bool {
	return reduce.Invertible(aggregate.Function) && !aggregate.Distinct || isExtreme(aggregate.Function)
}

// running slides an invertible aggregate. It gives each frame a group of an
// accumulator, adds to it how the frame differs from the last, and then the last.
//
// Carry: the accumulator's state.
type running struct {
	tape   *tape
	call   call
	fields []int
	// values is set for a DISTINCT call, and seen then has those of the frame.
	values *values
	seen   multiset

	current frame
	state   []byte

	accumulator reduce.Accumulator
	// The rows that are still to be added to the accumulator.
	positions []int
	groups    []int32
	weights   []int64
}

func newRunning(t *tape, c call) *running {
	f := &running{tape: t, call: c}
	for _, arg := range c.Aggregate.Args {
		f.fields = append(f.fields, t.fieldOf(arg))
	}
	if c.Aggregate.Distinct {
		f.values = newValues(t, c)
	}
	return f
}

func (f *running) results(frames []frame) (*vector.Vector, error) {
	f.accumulate(frames)
	groups := make([]int32, len(frames))
	for i := range groups {
		groups[i] = int32(i)
	}
	return f.accumulator.Results(groups)
}

func (f *running) states(frames []frame) [][]byte {
	f.accumulate(frames)
	states := make([][]byte, len(frames))
	for i := range states {
		states[i] = f.accumulator.AppendState(nil, int32(i))
	}
	return states
}

// accumulate leaves each frame's state in the group of the same number.
func (f *running) accumulate(frames []frame) {
	f.accumulator = reduce.NewAccumulator(f.call.Aggregate)
	f.accumulator.Resize(len(frames))
	restarted := make([]bool, len(frames))
	for i, next := range frames {
		f.current.slide(next, func() {
			restarted[i] = true
			f.seen.clear()
		}, func(start, end int, weight int64) { f.add(int32(i), start, end, weight) })
	}
	f.flush()
	for i, next := range frames {
		earlier := f.state
		if restarted[i] {
			earlier = next.segment.carryOf(f.call)
		}
		if len(earlier) > 0 {
			f.accumulator.MergeState(int32(i), earlier)
		}
		if i+1 == len(frames) || !restarted[i+1] {
			f.state = f.accumulator.AppendState(f.state[:0], int32(i))
		}
	}
}

func (f *running) add(group int32, start, end int, weight int64) {
	for at := start; at < end; at++ {
		if f.values != nil && !f.comesOrGoes(at, weight) {
			continue
		}
		f.positions, f.groups, f.weights = append(f.positions, at), append(f.groups, group), append(f.weights, weight)
		if len(f.positions) == f.tape.pageRows {
			f.flush()
		}
	}
}

// comesOrGoes counts a row's value, and reports whether it was the first of its kind to enter or the last to leave.
func (f *running) comesOrGoes(at int, weight int64) bool {
	value := f.values.at(at)
	return value != nil && f.seen.add(value, weight) == max(weight, 0)
}

func (f *running) flush() {
	args := make([]*vector.Vector, len(f.fields))
	for i, field := range f.fields {
		args[i] = f.tape.gather(field, f.positions)
	}
	f.accumulator.Add(f.groups, args, f.weights)
	f.positions, f.groups, f.weights = f.positions[:0], f.groups[:0], f.weights[:0]
}
