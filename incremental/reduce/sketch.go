package reduce

import (
	"github.com/dyntab/dyntab/internal/sketch"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// sketches is HLL or MinHash of rows that are never taken back. State: the sketch.
type sketches struct {
	call *plan.AggregateCall
	sets []sketch.Set
}

func (s *sketches) Resize(groups int) {
	for len(s.sets) < groups {
		s.sets = append(s.sets, s.call.NewSketch().(sketch.Set))
	}
	s.sets = s.sets[:groups]
}

func (s *sketches) Add(groups []int32, args []*vector.Vector, _ []int64) {
	for i, group := range groups {
		if !args[0].IsNull(i) {
			_ = s.sets[group].Add(args[0].Value(i), 1) // Only a union can fail.
		}
	}
}

func (s *sketches) AppendState(dst []byte, group int32) []byte { return s.sets[group].AppendState(dst) }

func (s *sketches) MergeState(group int32, src []byte) []byte { return s.sets[group].MergeState(src) }

func (s *sketches) Results(groups []int32) (*vector.Vector, error) {
	results := vector.New(s.call.Result.Type, len(groups))
	for i, group := range groups {
		var err error
		if results.Strings[i], err = s.sets[group].Result(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// StateSize estimates the memory of one group in the accumulator of a call.
func StateSize(call *plan.AggregateCall) int {
	switch call.Function {
	case plan.HLL:
		return 1 << 10 // It has registers only if it has had hundreds of rows.
	case plan.MinHash:
		return 64 + 8*int(call.Constant.Int.Int64())
	default:
		return 48
	}
}

func summarize(summary sketch.Summary, rows *vector.Batch) (string, error) {
	for i, weight := range rows.Weights {
		if err := summary.Add(rows.Columns[0].Value(i), weight); err != nil {
			return "", err
		}
	}
	return summary.Result()
}
