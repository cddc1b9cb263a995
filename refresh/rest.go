package refresh

import (
	"context"
	"encoding/binary"
	"errors"
	"sort"
	"time"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/storage"
)

// A table whose sources stand still rests. It has a record that says since which
// tick, and one more record, the watermark, says up to when all resting tables were
// found idle. Its data timestamp and its NO_DATA refreshes follow from those two, so
// any number of tables pass any number of ticks in one small commit with no sync.
//
// A table is woken before it joins a round, and before the watermark passes a
// tick at which it was not found idle. Its rest then moves into its progress and history.

var watermarkKey = []byte("watermark")

// Ticks is the ticks of a period from one to another, both included. The zero Ticks has none.
type Ticks struct {
	First, Last time.Time
	Period      time.Duration
}

// rest is the idle refreshes that a table has had since its last real one.
type rest struct {
	Ticks
	// RegionClock is where they have moved the clock of its immutable region.
	RegionClock time.Time `json:",omitzero"`
}

// settled is where a table's last refresh, real or idle, has left it, and under which definition.
type settled struct {
	table *catalog.Object
	Progress
	// calm is for a plan that reads the clock, and calmEnd the first tick of calmPeriod at which it may not hold.
	calm       *incremental.Calm
	calmEnd    time.Time
	calmPeriod time.Duration
}

// The end of a calm is looked for this far at a time: by halving, or else tick by tick.
const (
	searchedSpan = 366 * 24 * time.Hour
	triedTicks   = 256
)

// idle reports whether a refresh of the table alone at a tick would change nothing.
func (a *activity) idle(n *node, snapshot *storage.Snapshot, tick time.Time) bool {
	return a.upToDate(n, snapshot) && (!n.plan.readsClock || a.settled.calm.Holds(n.plan.envAt(tick)))
}

// idleUntil returns the first tick, from a given one on, at which the table
// may not be idle although its sources stand still. It is zero if there is none.
func (a *activity) idleUntil(n *node, snapshot *storage.Snapshot, tick time.Time, period time.Duration) time.Time {
	last := &a.settled
	switch {
	case !a.idle(n, snapshot, tick):
		return tick
	case !n.plan.readsClock:
		return time.Time{}
	case last.calmEnd.Before(tick) || last.calmPeriod != period:
		last.calmEnd, last.calmPeriod = endOfCalm(n.plan, last.calm, tick, period), period
	}
	return last.calmEnd
}

// endOfCalm returns the first tick after a calm one that is not calm, or else the last that it looked at.
func endOfCalm(p *tablePlan, calm *incremental.Calm, tick time.Time, period time.Duration) time.Time {
	later := func(ticks int) time.Time { return tick.Add(time.Duration(ticks) * period) }
	ended := func(ticks int) bool { return !calm.Holds(p.envAt(later(ticks))) }
	if calm.EndsOnce() {
		return later(sort.Search(int(searchedSpan/period), ended))
	}
	ticks := 1
	for ticks < triedTicks && !ended(ticks) {
		ticks++
	}
	return later(ticks)
}

// upToDate reports whether nothing but the time has changed since the table's last refresh.
func (a *activity) upToDate(n *node, snapshot *storage.Snapshot) bool {
	last := &a.settled
	if len(a.queue) > 0 || last.table != n.table || n.err != nil || last.Fingerprint != n.plan.fingerprint || n.plan.readsExternal {
		return false
	}
	for _, source := range n.plan.Dependencies {
		// A view is not stored, and so has version 0, as in a frontier.
		info, _ := snapshot.Table(source.ID)
		if consumed, known := last.Frontier[source.ID]; !known || consumed != info.Version {
			return false
		}
	}
	return true
}

// pass takes an idle table through the ticks between two times. The caller moves the watermark.
func (a *activity) pass(tx *storage.Tx, n *node, period time.Duration, after, now time.Time) error {
	stored := a.resting
	if stored.Period == 0 {
		if after.Before(a.settled.DataTimestamp) {
			after = a.settled.DataTimestamp
		}
		a.resting.Ticks = Ticks{First: lag.NextTick(after, period), Period: period}
	}
	a.settled.DataTimestamp = lag.Tick(now, period)
	if region := n.plan.region; region != nil {
		var err error
		if a.settled.Region.Clock, err = region.Advance(a.settled.Region.Clock, a.settled.DataTimestamp); err != nil {
			a.settled.table = nil // It is idle no more, and its next refresh reports the failure.
		}
		a.resting.RegionClock = a.settled.Region.Clock
	}
	if a.resting == stored {
		return nil
	}
	return encode(tx, storage.RestRecord, recordKey(n.table.ID), a.resting)
}

// restOf returns the zero rest for a table that is awake.
func restOf(snapshot *storage.Snapshot, table catalog.ID) (rest rest, err error) {
	if resting, err := load(snapshot, storage.RestRecord, recordKey(table), &rest); !resting {
		return rest, err
	}
	var watermark time.Time
	_, err = load(snapshot, storage.RestRecord, watermarkKey, &watermark)
	rest.Last = lag.Tick(watermark, rest.Period)
	return rest, err
}

// wake makes tx end a table's rest, if it is resting. Call it exclusively.
func wake(tx *storage.Tx, snapshot *storage.Snapshot, table catalog.ID) error {
	rest, err := restOf(snapshot, table)
	if err != nil || rest.Period == 0 {
		return err
	}
	tx.SetRecord(storage.RestRecord, recordKey(table), nil)
	summary, err := summaryOf(snapshot, table)
	if err != nil {
		return err
	}
	if err := summary.add(tx, new(repeated(table, Succeeded, rest.Ticks))); err != nil {
		return err
	}
	progress, stored, err := ProgressOf(snapshot, table)
	if stored {
		err = progress.save(tx, table)
	}
	return errors.Join(err, summary.save(tx, table))
}

// wake ends the rest of all the graph's tables.
func (g *graph) wake() error {
	store := g.refresher.store
	snapshot, tx := store.Snapshot(), store.Begin()
	defer snapshot.Close()
	defer tx.Rollback()
	for _, n := range g.order {
		if err := wake(tx, snapshot, n.table.ID); err != nil {
			return err
		}
		g.refresher.activityOf(n.table.ID).resting = rest{}
	}
	return tx.CommitUnsynced(context.Background())
}

// wakeAll ends the rests that are left from when the database was last open.
func (r *Refresher) wakeAll() error {
	snapshot, tx := r.store.Snapshot(), r.store.Begin()
	defer snapshot.Close()
	defer tx.Rollback()
	err := snapshot.Records(storage.RestRecord, nil, func(key, _ []byte) error {
		if len(key) == len(watermarkKey) {
			return nil
		}
		return wake(tx, snapshot, catalog.ID(binary.BigEndian.Uint64(key)))
	})
	if err != nil {
		return err
	}
	return tx.CommitUnsynced(context.Background())
}

// load decodes a record into value, if there is one.
func load(snapshot *storage.Snapshot, kind storage.RecordKind, key []byte, value any) (found bool, err error) {
	saved, err := snapshot.Record(kind, key)
	if saved == nil {
		return false, err
	}
	err = decode(saved, value)
	return err == nil, err
}
