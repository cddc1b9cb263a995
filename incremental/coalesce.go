package incremental

import (
	"context"
	"slices"
	"sync"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The most that coalesce holds back.
const (
	coalescedRows  = 16 * vector.BatchSize
	coalescedBytes = 4 << 20
)

// coalesce joins batches into larger ones, for user code that costs much for each call. It has no state.
//
// It holds back no more than an eighth of the rows so far. So the first rows pass at
// once, a LIMIT wastes little, and the last batch does not leave the other cores idle for long.
type coalesce struct{ input operator }

// coalescedFor returns the input for an operator that evaluates exprs.
func coalescedFor(input operator, exprs ...expr.Expr) operator {
	if slices.ContainsFunc(exprs, expr.CallsUserCode) {
		return coalesce{input}
	}
	return input
}

func (c coalesce) run(ctx context.Context, out sink) error {
	var held heldBatches
	emit := func(batches []*vector.Batch) error {
		switch len(batches) {
		case 0:
			return nil
		case 1:
			return out.emit(batches[0])
		default:
			return out.emit(vector.Concat(batches[0].Types(), batches))
		}
	}
	if err := c.input.run(ctx, out.through(func(batch *vector.Batch) error { return emit(held.add(batch)) })); err != nil {
		return err
	}
	return emit(held.batches)
}

type heldBatches struct {
	mu                sync.Mutex
	batches           []*vector.Batch
	rows, bytes, seen int
}

// add returns the batches that are now due, if any.
func (h *heldBatches) add(batch *vector.Batch) (due []*vector.Batch) {
	size := batch.Size()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.batches, h.rows, h.bytes, h.seen = append(h.batches, batch), h.rows+batch.Len(), h.bytes+size, h.seen+batch.Len()
	if h.rows >= min(h.seen/8, coalescedRows) || h.bytes >= coalescedBytes {
		due, h.batches, h.rows, h.bytes = h.batches, nil, 0, 0
	}
	return due
}
