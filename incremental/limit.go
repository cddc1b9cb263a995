package incremental

import (
	"context"
	"errors"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// limit passes on some rows of a one-off query as they come, and then stops its input.
type limit struct {
	input      operator
	skip, take int64
}

func (x *execution) buildLimit(node *plan.Limit) (operator, error) {
	if !x.oneOff() {
		return x.buildTopK(&plan.TopK{Input: node.Input, Ranking: plan.RowNumber, Offset: node.Offset, Count: node.Count})
	}
	input, err := x.build(node.Input)
	return &limit{input: input, skip: node.Offset, take: node.Count}, err
}

func (l *limit) run(ctx context.Context, out sink) error {
	if l.take == 0 {
		return nil
	}
	// Its own error, so that a limit further up is not mistaken for this one.
	enough := errors.New("the limit is reached")
	err := l.input.run(ctx, sink{consume: func(batch *vector.Batch) error {
		if err := out.emit(l.cut(batch)); err != nil || l.take > 0 {
			return err
		}
		return enough
	}})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

// cut returns the part of batch that is within the limit, and counts it off.
func (l *limit) cut(batch *vector.Batch) *vector.Batch {
	var rows []int32
	var weights []int64
	for i, weight := range batch.Weights {
		skipped := min(weight, l.skip)
		taken := min(weight-skipped, l.take)
		l.skip, l.take = l.skip-skipped, l.take-taken
		if taken > 0 {
			rows, weights = append(rows, int32(i)), append(weights, taken)
		}
	}
	return &vector.Batch{Columns: takeRows(batch, rows).Columns, Weights: weights}
}
