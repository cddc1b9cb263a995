package reduce

import (
	"cmp"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// extreme is MIN or MAX of rows that are never taken back. State: the best value so far.
type extreme struct {
	// better is what comparing a better value with a worse one gives.
	better int
	// best is NULL for a group with no value yet.
	best *vector.Vector
	keys vector.Keys
}

func newExtreme(call *plan.AggregateCall) *extreme {
	e := &extreme{better: -1, best: vector.New(call.Result.Type, 0)}
	if call.Function == plan.Max {
		e.better = 1
	}
	e.best.Nulls = []bool{}
	return e
}

func (e *extreme) Resize(groups int) {
	had := e.best.Len()
	if groups < had {
		e.best = e.best.Slice(0, groups)
		return
	}
	e.best.Grow(groups - had)
	for group := had; group < groups; group++ {
		e.best.Nulls[group] = true
	}
}

func (e *extreme) Add(groups []int32, args []*vector.Vector, _ []int64) {
	switch values := args[0]; {
	case values.Strings != nil:
		keepBest(e, groups, values, e.best.Strings, values.Strings, strings.Compare)
	case values.Floats != nil:
		keepBest(e, groups, values, e.best.Floats, values.Floats, vector.CompareFloats)
	case values.High == nil && e.best.High == nil:
		keepBest(e, groups, values, e.best.Ints, values.Ints, cmp.Compare[int64])
	default:
		for i, group := range groups {
			e.offer(group, values.Value(i))
		}
	}
}

func keepBest[T any](e *extreme, groups []int32, column *vector.Vector, best, values []T, compare func(a, b T) int) {
	for i, group := range groups {
		if !column.IsNull(i) && (e.best.Nulls[group] || compare(values[i], best[group]) == e.better) {
			best[group], e.best.Nulls[group] = values[i], false
		}
	}
}

func (e *extreme) offer(group int32, value vector.Value) {
	if !value.Null && (e.best.Nulls[group] || value.Compare(e.best.Value(int(group))) == e.better) {
		e.best.Set(int(group), value)
	}
}

func (e *extreme) AppendState(dst []byte, group int32) []byte {
	e.keys.Encode([]*vector.Vector{e.best.Slice(int(group), int(group)+1)}, nil, 1)
	return append(dst, e.keys.At(0)...)
}

func (e *extreme) MergeState(group int32, src []byte) []byte {
	rest := [][]byte{src}
	e.offer(group, vector.DecodeKeys(rest, []vector.Type{e.best.Type}, nil)[0].Value(0))
	return rest[0]
}

func (e *extreme) Results(groups []int32) (*vector.Vector, error) { return e.best.Gather(groups), nil }
