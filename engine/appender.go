package engine

import (
	"context"
	"fmt"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// chunkBytes bounds the text that an Appender gathers before it hands its rows on.
const chunkBytes = 8 << 20

var errAppenderClosed = fmt.Errorf("the appender is %w: it has ended, or its connection was closed or ran another statement", ErrClosed)

// Appender adds rows to a table with no SQL to parse or plan. It is one INSERT,
// of any size: all its rows are added, or none. It is for one goroutine at a time.
type Appender struct {
	width int
	// filling and spare take turns: once the statement has received one, it is done with the other.
	filling, spare []vector.Value
	bytes          int
	rows           int64
	failure        error

	chunks chan []vector.Value
	cancel context.CancelCauseFunc
	done   chan struct{}
	// outcome may be read once done is closed.
	outcome error
}

// NewAppender starts to append to the listed columns of a table, or to all of them. The
// others get their defaults. Names are read as in SQL, so "sales" means SALES.
//
// End the appender with Commit or Rollback. Until then it is the connection's running
// statement: starting another, or cancelling ctx, rolls it back.
func (c *Conn) NewAppender(ctx context.Context, table string, columns ...string) (*Appender, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel.Store(new(context.CancelFunc(func() { cancel(errAppenderClosed) })))
	c.abandon()
	if c.closed.Load() {
		cancel(nil)
		return nil, errConnClosed
	}
	a := &Appender{chunks: make(chan []vector.Value), cancel: cancel, done: make(chan struct{})}
	started := make(chan int)
	go func() {
		defer close(a.done)
		defer cancel(nil)
		_, a.outcome = c.session.statements.Append(ctx, table, columns, func(ctx context.Context, width int, insert func([]vector.Value) error) error {
			started <- width
			return a.feed(ctx, insert)
		})
	}()
	select {
	case a.width = <-started:
		c.appender = a
		return a, nil
	case <-a.done:
		return nil, a.outcome
	}
}

func (a *Appender) feed(ctx context.Context, insert func([]vector.Value) error) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case chunk, more := <-a.chunks:
			if !more {
				return ctx.Err()
			}
			if err := insert(chunk); err != nil {
				return err
			}
		}
	}
}

// Append adds a row. It takes the values that [Conn.Query] does, keeps none of them, and
// converts them as INSERT would. Rows are converted in batches, so the error about one may
// come from a later Append or from Commit. It gives the row's number, and ends the appender.
func (a *Appender) Append(values ...any) error {
	if a.failure != nil {
		return a.failure
	}
	a.rows++
	if len(values) != a.width {
		return a.fail(sqlerr.New(sqlerr.Invalid, "row %d: expected %d values, got %d", a.rows, a.width, len(values)))
	}
	for i, arg := range values {
		value, err := parameterValue(arg)
		if err != nil {
			return a.fail(sqlerr.New(sqlerr.Data, "row %d: value %d: %w", a.rows, i+1, err))
		}
		a.filling, a.bytes = append(a.filling, value), a.bytes+len(value.Str)
	}
	if len(a.filling) < vector.BatchSize*a.width && a.bytes < chunkBytes {
		return nil
	}
	return a.flush()
}

func (a *Appender) flush() error {
	select {
	case a.chunks <- a.filling:
		a.filling, a.spare, a.bytes = a.spare[:0], a.filling, 0
		return nil
	case <-a.done:
		return a.fail(a.outcome)
	}
}

// Commit adds the rows to the table, durably. If the connection has a transaction open, they become part of that instead.
func (a *Appender) Commit() error {
	if a.failure != nil {
		return a.failure
	}
	if len(a.filling) > 0 {
		if err := a.flush(); err != nil {
			return err
		}
	}
	close(a.chunks)
	<-a.done
	a.failure, a.filling, a.spare = errAppenderClosed, nil, nil
	return a.outcome
}

// Rollback discards the rows. After Commit it does nothing, so it can be deferred.
func (a *Appender) Rollback() { _ = a.fail(errAppenderClosed) }

func (a *Appender) fail(cause error) error {
	a.stop()
	a.failure, a.filling, a.spare = cause, nil, nil
	return cause
}

// stop ends the statement. Any goroutine may call it.
func (a *Appender) stop() {
	a.cancel(errAppenderClosed)
	<-a.done
}
