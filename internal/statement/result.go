package statement

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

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

	// isDML is set by EXECUTE IMMEDIATE, whose kind does not tell.
	isDML bool

	next func() (*vector.Batch, error)
	// A result has either a query to stop, or its whole rows at hand.
	stop  func()
	whole *vector.Batch
	// again, unless nil, makes the rows anew for a RESULT_SCAN of too many to keep.
	again producer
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

// observe tells of each batch that the reader gets, and of the end.
func (r *Result) observe(read func(*vector.Batch), ended func()) {
	next := r.next
	r.next = func() (*vector.Batch, error) {
		batch, err := next()
		switch {
		case err == nil:
			read(batch)
		case errors.Is(err, io.EOF):
			ended()
		}
		return batch, err
	}
}

// drain returns all the rows, and closes the result.
func (r *Result) drain() ([]*vector.Batch, error) {
	defer r.Close()
	var batches []*vector.Batch
	for {
		batch, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return batches, nil
		case err != nil:
			return nil, err
		}
		batches = append(batches, batch)
	}
}

// producer passes the batches of a result to emit, one at a time.
type producer func(ctx context.Context, emit func(*vector.Batch) error) error

// streamedResult runs produce beside its reader, a batch ahead of it.
func streamedResult(ctx context.Context, columns []Column, produce producer) *Result {
	ctx, cancel := context.WithCancel(ctx)
	batches := make(chan *vector.Batch)
	var outcome, ended error
	var stopped atomic.Bool
	go func() {
		defer close(batches)
		defer cancel()
		defer sqlerr.Recover(&outcome)
		outcome = produce(ctx, func(batch *vector.Batch) error {
			if ctx.Err() != nil { // With a reader waiting too, select would pick at random.
				return context.Cause(ctx)
			}
			select {
			case batches <- batch:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}()
	next := func() (*vector.Batch, error) {
		if ended != nil {
			return nil, ended
		}
		batch, more := <-batches
		switch {
		case stopped.Load():
			ended = sqlerr.New(sqlerr.Invalid, "the result was closed before its last row was read")
		case more:
			return batch, nil
		default:
			ended = cmp.Or(outcome, io.EOF)
		}
		return nil, ended
	}
	stop := func() {
		stopped.Store(true)
		cancel()
		for more := true; more; {
			_, more = <-batches
		}
	}
	return &Result{Columns: columns, IsQuery: true, next: next, stop: stop}
}
