package incremental

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The most that coalesce holds back.
const (
	coalescedRows  = 32 * vector.BatchSize
	coalescedBytes = 4 << 20
)

// lastPartRows is the fewest rows that are worth a call of their own at the end of the input.
const lastPartRows = 4 * vector.BatchSize

// cheapCall is how long a batch may take however few rows have passed. It dwarfs the
// millisecond or so that pandas spends on a call of any size.
const cheapCall = 25 * time.Millisecond

// coalesce joins batches into larger ones, for user code that costs much for each call. It has no state.
//
// It holds back an eighth of the rows so far, or as many as would take cheapCall if that is more. So the
// first rows pass at once, a LIMIT wastes little, and the last batch does not leave the other cores idle for long.
type coalesce struct {
	input   operator
	workers int
}

// coalescedFor returns the input for an operator that evaluates exprs.
func (x *execution) coalescedFor(input operator, exprs ...expr.Expr) operator {
	if slices.ContainsFunc(exprs, expr.CallsUserCode) {
		return coalesce{input, x.Workers}
	}
	return input
}

func (c coalesce) run(ctx context.Context, out sink) error {
	var held heldBatches
	emit := func(batches []*vector.Batch) error {
		if len(batches) == 0 {
			return nil
		}
		batch := batches[0]
		if len(batches) > 1 {
			batch = vector.Concat(batch.Types(), batches)
		}
		rows, started := batch.Len(), time.Now()
		err := out.emit(batch)
		held.pace(rows, time.Since(started))
		return err
	}
	if err := c.input.run(ctx, out.through(func(batch *vector.Batch) error { return emit(held.add(batch)) })); err != nil {
		return err
	}
	parts := min(c.workers, held.rows/lastPartRows)
	if parts < 2 || !out.concurrent {
		return emit(held.batches)
	}
	// The input's goroutines have ended, and would leave the rest to one core.
	return inParallel(ctx, parts, func(_ context.Context, i int) error {
		return emit(held.batches[len(held.batches)*i/parts : len(held.batches)*(i+1)/parts])
	})
}

type heldBatches struct {
	mu                sync.Mutex
	batches           []*vector.Batch
	rows, bytes, seen int
	// cheapRows would take cheapCall, at the pace of the last batch.
	cheapRows int
}

// pace notes how long a batch took.
func (h *heldBatches) pace(rows int, took time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cheapRows = int(min(int64(rows)*int64(cheapCall)/int64(max(took, 1)), coalescedRows))
}

// add returns the batches that are now due, if any.
func (h *heldBatches) add(batch *vector.Batch) (due []*vector.Batch) {
	size := batch.Size()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.batches, h.rows, h.bytes, h.seen = append(h.batches, batch), h.rows+batch.Len(), h.bytes+size, h.seen+batch.Len()
	if h.rows >= min(max(h.seen/8, h.cheapRows), coalescedRows) || h.bytes >= coalescedBytes {
		due, h.batches, h.rows, h.bytes = h.batches, nil, 0, 0
	}
	return due
}
