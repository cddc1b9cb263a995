package statement

import (
	"context"
	"io"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Column is a column of a Result.
type Column struct {
	Name string
	Type vector.Type
}

// Result is what a statement returns. Every statement has rows: DML gives its
// counts, and DDL a status. It is not safe for concurrent use.
type Result struct {
	Columns []Column
	// IsQuery is false when the rows only report what the statement did, as those of DML and DDL do.
	IsQuery bool
	// RowsAffected is how many rows the statement inserted, updated and deleted.
	RowsAffected int64
	// QueryID names the statement to RESULT_SCAN.
	QueryID string

	next func() (*vector.Batch, error)
	stop func()
}

// Next returns the next rows, or io.EOF after the last. A batch is never empty,
// each of its weights is 1, and the caller may keep it but not change it. A query
// runs as it is read, so any call may return its error.
func (r *Result) Next() (*vector.Batch, error) { return r.next() }

// Close stops the query, if it is still running, and frees its snapshot. It may be called again.
func (r *Result) Close() {
	if r.stop != nil {
		r.stop()
	}
}

// producer passes the batches of a result to emit, one at a time.
type producer func(ctx context.Context, emit func(*vector.Batch) error) error

// streamedResult runs produce beside its reader, a batch ahead of it.
func streamedResult(ctx context.Context, columns []Column, produce producer) *Result {
	ctx, cancel := context.WithCancel(ctx)
	batches := make(chan *vector.Batch)
	var outcome error
	go func() {
		defer close(batches)
		defer sqlerr.Recover(&outcome)
		outcome = produce(ctx, func(batch *vector.Batch) error {
			select {
			case batches <- batch:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}()
	next := func() (*vector.Batch, error) {
		if batch, more := <-batches; more {
			return batch, nil
		}
		if outcome != nil {
			return nil, outcome
		}
		return nil, io.EOF
	}
	stop := func() {
		cancel()
		for more := true; more; {
			_, more = <-batches
		}
	}
	return &Result{Columns: columns, IsQuery: true, next: next, stop: stop}
}
