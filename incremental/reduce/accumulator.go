package reduce

import (
	"encoding/binary"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// Accumulator holds the running state of one call for many groups, numbered
// from 0. It disregards the call's Distinct, and is not safe for concurrent use.
type Accumulator interface {
	// Resize sets the number of groups. New ones have no rows.
	Resize(groups int)
	// Add adds row i of args to groups[i], weights[i] times.
	Add(groups []int32, args []*vector.Vector, weights []int64)
	// AppendState appends the state of a group to dst.
	AppendState(dst []byte, group int32) []byte
	// MergeState adds the state at the start of src to a group, and returns the rest of src.
	MergeState(group int32, src []byte) []byte
	// Results returns the result of each listed group, in a new vector.
	Results(groups []int32) (*vector.Vector, error)
}

// Invertible reports whether the accumulator of f takes negative weights.
func Invertible(f plan.AggregateFunction) bool {
	switch f {
	case plan.Count, plan.Sum, plan.Avg, plan.VarSamp, plan.VarPop, plan.CovarSamp, plan.CovarPop, plan.Corr,
		plan.BitAnd, plan.BitOr, plan.BitXor:
		return true
	default:
		return false
	}
}

// NewAccumulator returns an accumulator of no groups for an invertible call, or
// for MIN, MAX, HLL or MinHash over rows that are only ever added. For other calls it returns nil.
func NewAccumulator(call *plan.AggregateCall) Accumulator {
	switch call.Function {
	case plan.Count:
		return &count{result: call.Result.Type}
	case plan.Sum, plan.Avg:
		if call.Args[0].Type.Kind == vector.Float {
			return &floatSum{call: call}
		}
		return &numberSum{call: call}
	case plan.VarSamp, plan.VarPop, plan.CovarSamp, plan.CovarPop, plan.Corr:
		return &moments{function: call.Function}
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		return &bitwise{call: call}
	case plan.Min, plan.Max:
		return newExtreme(call)
	case plan.HLL, plan.MinHash:
		return &sketches{call: call}
	default:
		return nil
	}
}

// count is COUNT. State: the number of rows.
type count struct {
	result vector.Type
	rows   []int64
}

func (c *count) Resize(groups int) { c.rows = resize(c.rows, groups) }

func (c *count) Add(groups []int32, args []*vector.Vector, weights []int64) {
	for i, weight := range countedWeights(args, weights) {
		c.rows[groups[i]] += weight
	}
}

func (c *count) AppendState(dst []byte, group int32) []byte {
	return binary.AppendVarint(dst, c.rows[group])
}

func (c *count) MergeState(group int32, src []byte) []byte {
	c.rows[group] += takeVarint(&src)
	return src
}

func (c *count) Results(groups []int32) (*vector.Vector, error) {
	return (&vector.Vector{Type: c.result, Ints: c.rows}).Gather(groups), nil
}

// countedWeights returns weights with 0 for each row that has a NULL argument.
func countedWeights(args []*vector.Vector, weights []int64) []int64 {
	for _, arg := range args {
		if arg.Nulls == nil {
			continue
		}
		counted := make([]int64, len(weights))
		for i, null := range arg.Nulls {
			if !null {
				counted[i] = weights[i]
			}
		}
		weights = counted
	}
	return weights
}

func resize[T any](states []T, n int) []T {
	if n <= len(states) {
		return states[:n]
	}
	return append(states, make([]T, n-len(states))...)
}

func takeVarint(src *[]byte) int64 {
	x, length := binary.Varint(*src)
	*src = (*src)[length:]
	return x
}
