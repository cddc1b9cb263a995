package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// Position is a place in the history of one table. It is opaque text that is safe to store.
type Position string

const (
	// FromBeginning starts a subscription with the rows that the table has, as one commit that inserts them.
	FromBeginning Position = statement.FromBeginning
	// FromNow starts a subscription with the next commit.
	FromNow Position = statement.FromNow
)

// Change is what one commit did to a table. An update deletes the old row and inserts the new.
type Change struct {
	// Columns are those that the table had when the change was read.
	Columns []Column
	// Time is when the commit happened.
	Time time.Time
	// Deleted and Inserted hold each copy of a row, with the values that [Rows.Value] gives.
	Deleted, Inserted [][]any
	// More says that the commit goes on in the next Change, as one of thousands of rows
	// does. All of a commit's deletions come before any of its insertions.
	More bool
}

// Subscription yields a table's changes in commit order. It never holds up a writer.
// It is for one goroutine at a time, except that any may call Close.
type Subscription struct {
	zone     *time.Location
	position Position

	changes chan statement.Change
	cancel  context.CancelFunc
	// outcome may be read once changes is closed.
	outcome error
}

var errSubscriptionClosed = fmt.Errorf("the subscription is %w", ErrClosed)

// Subscribe follows a table or dynamic table, from FromBeginning, FromNow, or a position that
// an earlier subscription to it reached, even before a restart. The name is read as in SQL.
//
// It is a statement of the connection, which is free again when it returns. The subscription
// reads with the roles that the connection has now, and lasts until either is closed.
func (c *Conn) Subscribe(table string, from Position) (*Subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandon()
	if c.closed.Load() {
		return nil, errConnClosed
	}
	subscriber, err := c.session.statements.Subscribe(table, string(from))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.lifetime)
	s := &Subscription{
		zone: c.session.statements.Zone(), position: Position(subscriber.Start),
		changes: make(chan statement.Change), cancel: cancel,
	}
	c.subscriptions.Go(func() {
		defer close(s.changes)
		defer cancel()
		s.outcome = subscriber.Run(ctx, func(change statement.Change) error {
			select {
			case s.changes <- change:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if ctx.Err() != nil {
			s.outcome = errSubscriptionClosed
		}
	})
	return s, nil
}

// Next waits for the next change. If ctx ends first, nothing is lost and Next may be called again.
// Any other error is final: ErrNotFound if the table is dropped or replaced, ErrClosed after Close.
func (s *Subscription) Next(ctx context.Context) (Change, error) {
	if err := ctx.Err(); err != nil {
		return Change{}, err
	}
	select {
	case <-ctx.Done():
		return Change{}, ctx.Err()
	case change, more := <-s.changes:
		if !more {
			return Change{}, s.outcome
		}
		if change.Position != "" {
			s.position = Position(change.Position)
		}
		return Change{
			Columns: describe(change.Columns), Time: change.Time, More: change.Position == "",
			Deleted: goRows(change.Deleted, s.zone), Inserted: goRows(change.Inserted, s.zone),
		}, nil
	}
}

// Position returns where to resume so as to get just the commits that Next has not returned in full.
// It is good for the table's DATA_RETENTION_TIME_IN_DAYS after the first of those; then Subscribe gives ErrExpired.
func (s *Subscription) Position() Position { return s.position }

// Close ends the subscription. It may be called again.
func (s *Subscription) Close() {
	s.cancel()
	for more := true; more; {
		_, more = <-s.changes
	}
}

func goRows(batches []*vector.Batch, zone *time.Location) (rows [][]any) {
	for _, batch := range batches {
		for i := range batch.Len() {
			row := make([]any, len(batch.Columns))
			for c, column := range batch.Columns {
				row[c] = goValue(column.Value(i), zone)
			}
			rows = append(rows, row)
		}
	}
	return rows
}
