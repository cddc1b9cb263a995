package refresh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/storage"
)

// FailureLimit is the number of scheduled refreshes that fail in a row before the table is suspended.
const FailureLimit = 5

// Scheduler refreshes tables at the ticks that their target lags call for. It is an agenda.Source.
type Scheduler struct {
	*Refresher
	// observe is given the records of each round under a manual clock.
	observe func(context.Context, []Record) error
	running sync.WaitGroup

	topology *topology
	// periods and tables are in the order of the topology.
	periods []time.Duration
	tables  []*activity
	// inStep says that the stored rests are exactly those that the activities know of.
	inStep    bool
	watermark time.Time
}

// NewScheduler returns the scheduler of a Refresher, which has only one.
// Under a manual clock it passes each round's records to observe, and stops if that fails.
func (r *Refresher) NewScheduler(observe func(context.Context, []Record) error) *Scheduler {
	return &Scheduler{Refresher: r, observe: observe}
}

// update brings the periods up to date with the definitions and the measured refreshes.
func (s *Scheduler) update(definitions *catalog.Snapshot) {
	t := s.topologyOf(definitions)
	if t == s.topology && !s.measured {
		return
	}
	timed := slices.Clone(t.lags)
	s.topology, s.tables, s.measured = t, make([]*activity, len(t.order)), false
	for i, n := range t.order {
		s.tables[i] = s.activityOf(n.table.ID)
		timed[i].Duration = s.tables[i].duration
	}
	s.periods = timed.Periods()
}

// Next implements agenda.Source. While a manual clock advances, sources change
// only through what the agenda runs, so it need not stop for an idle table.
func (s *Scheduler) Next(after time.Time) (next time.Time) {
	_ = s.exclusively(func(definitions *catalog.Snapshot) error { // It cannot fail.
		s.update(definitions)
		snapshot := s.store.Snapshot()
		defer snapshot.Close()
		sooner := func(tick time.Time) bool { return !tick.IsZero() && (next.IsZero() || tick.Before(next)) }
		for i, period := range s.periods {
			if period == 0 {
				continue
			}
			tick := lag.NextTick(after, period)
			if s.manualClock && sooner(tick) {
				tick = s.tables[i].idleUntil(s.topology.order[i], snapshot, tick, period)
			}
			if sooner(tick) {
				next = tick
			}
		}
		return nil
	})
	return next
}

// Run implements agenda.Source.
func (s *Scheduler) Run(ctx context.Context, after, now time.Time) error {
	if before := now.Add(-time.Microsecond); s.manualClock && before.After(after) {
		// First pass the idle ticks on the way, since a table may join the round at the last.
		if err := s.run(ctx, after, before); err != nil {
			return err
		}
		after = before
	}
	return s.run(ctx, after, now)
}

// Wait implements agenda.Source.
func (s *Scheduler) Wait() { s.running.Wait() }

func (s *Scheduler) run(ctx context.Context, after, now time.Time) error {
	var started *round
	err := s.exclusively(func(definitions *catalog.Snapshot) (err error) {
		s.update(definitions)
		started, err = s.start(after, now)
		s.inStep = err == nil
		return err
	})
	switch {
	case err != nil:
		return err
	case !s.manualClock:
		s.running.Go(func() {
			if started != nil {
				started.run(ctx)
			}
			s.TrimLogs(ctx)
		})
		return nil
	case started == nil:
		return nil
	default:
		return s.observe(ctx, started.run(ctx))
	}
}

// start lets the idle tables rest through the ticks between two times, and starts a round of the others, if there are any.
func (s *Scheduler) start(after, now time.Time) (*round, error) {
	due, err := s.due(after, now)
	if err != nil {
		return nil, err
	}
	// Reading the store's time first makes sure that no commit outside the snapshot is dated earlier.
	s.store.Time()
	snapshot := s.store.Snapshot()
	defer snapshot.Close()
	g, busy := s.newGraph(s.topology.definitions), make([]bool, len(due))
	for i, n := range s.topology.order {
		a := s.tables[i]
		busy[i] = due[i] && (!a.idle(n, snapshot, lag.Tick(now, s.periods[i])) ||
			slices.ContainsFunc(s.topology.lags[i].Upstreams, func(upstream int) bool { return busy[upstream] }))
		switch {
		case busy[i] && len(a.queue) > 0:
			a.skip(lag.Tick(now, s.periods[i]), s.periods[i])
		case busy[i]:
			g.addBreakingCycles(n.table)
		}
	}
	for i, n := range s.topology.order {
		due[i] = due[i] && !busy[i] && g.nodes[n.table.ID] == nil
	}
	if err := s.rest(snapshot, due, after, now); err != nil || len(g.order) == 0 {
		return nil, err
	}
	return g.start(Scheduled)
}

// due says which tables have a tick between two times. The first time, those that missed one while the database was closed are due too.
func (s *Scheduler) due(after, now time.Time) ([]bool, error) {
	due := make([]bool, len(s.periods))
	for i, period := range s.periods {
		due[i] = period > 0 && lag.Tick(now, period).After(after)
	}
	if s.inStep {
		return due, nil
	}
	if err := s.wakeAll(); err != nil {
		return nil, err
	}
	snapshot := s.store.Snapshot()
	defer snapshot.Close()
	for i, n := range s.topology.order {
		summary, err := summaryOf(snapshot, n.table.ID)
		if err != nil {
			return nil, err
		}
		if s.tables[i].resting = (rest{}); s.periods[i] > 0 {
			tick := lag.Tick(now, s.periods[i])
			due[i] = due[i] || tick.After(summary.Attempted) && tick.After(n.table.Altered)
		}
	}
	return due, nil
}

// rest moves the watermark to now. The idle tables rest, and any other that would be carried past a tick is woken.
func (s *Scheduler) rest(snapshot *storage.Snapshot, idle []bool, after, now time.Time) error {
	tx := s.store.Begin()
	defer tx.Rollback()
	err := s.forgetDropped(tx, snapshot)
	moved, commit := false, tx.CommitUnsynced
	for i, a := range s.tables {
		id, period := s.topology.order[i].table.ID, s.periods[i]
		// After the clock has been set back, tables wait for it to pass their data timestamps again.
		rests := idle[i] && now.After(s.watermark) && lag.Tick(now, period).After(a.settled.DataTimestamp)
		if a.resting.Period != 0 && (a.resting.Period != period || !rests && lag.Tick(now, period).After(a.settled.DataTimestamp)) {
			a.resting, err = rest{}, errors.Join(err, wake(tx, snapshot, id))
		}
		if rests {
			n, since := s.topology.order[i], a.settled.Region.Clock
			moved, err = true, errors.Join(err, a.pass(tx, n, period, after, now))
			if n.plan.region != nil && n.plan.region.MayGrow(since, a.settled.Region.Clock) {
				commit = tx.Commit // A row that has been seen frozen must stay so.
			}
		}
	}
	if moved {
		s.watermark, err = now, errors.Join(err, encode(tx, storage.RestRecord, watermarkKey, now))
	}
	if err != nil {
		return err
	}
	return commit(context.Background())
}

func (s *Scheduler) forgetDropped(tx *storage.Tx, snapshot *storage.Snapshot) (err error) {
	if len(s.activities) == len(s.tables) {
		return nil
	}
	for id, a := range s.activities {
		if s.topology.nodes[id] == nil && len(a.queue) == 0 {
			delete(s.activities, id)
			err = errors.Join(err, wake(tx, snapshot, id))
		}
	}
	return err
}

// skip notes that a tick has passed during a refresh.
func (a *activity) skip(tick time.Time, period time.Duration) {
	if a.skipped.Period == 0 {
		a.skipped = Ticks{First: tick, Period: period}
	}
	a.skipped.Last = lag.Tick(tick, a.skipped.Period)
}

// takeSkipped returns the ticks that a table has skipped since it was last asked.
func (r *Refresher) takeSkipped(table catalog.ID) (skipped Ticks) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.activityOf(table)
	skipped, a.skipped = a.skipped, Ticks{}
	return skipped
}
