// Package agenda runs what falls due as a clock moves.
//
// On the real clock one goroutine sleeps until the next thing is due. Under a manual
// clock nothing runs in the background: Advance stops at each due time in turn.
//
// What is due, and how it is done, is up to each Source.
package agenda

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/clock"
)

// Source is a kind of work that falls due. An agenda makes one call at a time.
type Source interface {
	// Next returns the first time after a given one at which Run is needed, or zero if there is none.
	Next(after time.Time) time.Time
	// Run does what has fallen due after one time and up to another, which is the
	// clock's. It is also called when nothing has. On the real clock it must not wait
	// for slow work, which ends with ctx. Under a manual one it returns when the work is done.
	Run(ctx context.Context, after, now time.Time) error
	// Wait returns when the work that Run left running has ended.
	Wait()
}

// longestSleep bounds the delay after the machine has slept or its clock has been set, which timers do not notice.
const longestSleep = time.Minute

// Agenda runs some sources, in their order where they fall due together. It is safe for concurrent use.
type Agenda struct {
	sources []Source
	changed chan struct{}
	// advancing is held by Advance. Unlike a mutex, waiting for it can be cancelled.
	advancing chan struct{}
	running   sync.WaitGroup
}

// New returns an agenda that does nothing until Start or Advance.
func New(sources ...Source) *Agenda {
	return &Agenda{sources: sources, changed: make(chan struct{}, 1), advancing: make(chan struct{}, 1)}
}

// Start follows the real clock in the background until ctx ends. Failures are logged.
func (a *Agenda) Start(ctx context.Context, logger *slog.Logger) {
	a.running.Go(func() {
		now := clock.Real{}.Now()
		for after := now; ctx.Err() == nil; after, now = a.sleep(ctx, now) {
			for _, source := range a.sources {
				if err := source.Run(ctx, after, now); err != nil && ctx.Err() == nil {
					logger.Error("cannot run what is due", "error", err)
				}
			}
		}
	})
}

// sleep returns when something has fallen due between the two times, or ctx has ended.
func (a *Agenda) sleep(ctx context.Context, from time.Time) (after, now time.Time) {
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for now = from; ctx.Err() == nil; {
		next := a.next(now, now.Add(longestSleep))
		timer.Reset(time.Until(next))
		select {
		case <-timer.C:
		case <-a.changed:
		case <-ctx.Done():
		}
		if now = (clock.Real{}).Now(); !now.Before(next) {
			return next.Add(-time.Nanosecond), now
		}
	}
	return now, now
}

// next returns the first due time after one time, or limit if that is earlier.
func (a *Agenda) next(after, limit time.Time) time.Time {
	for _, source := range a.sources {
		if due := source.Next(after); !due.IsZero() && due.Before(limit) {
			limit = due
		}
	}
	return limit
}

// Changed says that something may now fall due sooner. It never blocks.
func (a *Agenda) Changed() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// Wait returns when all work has ended, once the context of Start has.
func (a *Agenda) Wait() {
	a.running.Wait()
	for _, source := range a.sources {
		source.Wait()
	}
}

// Advance moves a manual clock, and runs what falls due on the way. If it fails, the clock stays where that happened.
func (a *Agenda) Advance(ctx context.Context, manual *clock.Manual, by time.Duration) error {
	select {
	case a.advancing <- struct{}{}:
		defer func() { <-a.advancing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	now := manual.Now()
	end := now.Add(by)
	for after := now; ; after, now = now, a.next(now, end) {
		manual.AdvanceTo(now)
		for _, source := range a.sources {
			if err := source.Run(ctx, after, now); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil || !now.Before(end) {
			return err
		}
	}
}
