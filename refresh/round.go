package refresh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/storage"
)

// patience is how long a refresh counts against the number that may run at once.
// Past it the next one starts, so that slow refreshes cannot starve quick ones.
const patience = 50 * time.Millisecond

// round is the refresh of one graph.
//
// A round joins the queue of each of its tables as it takes its data timestamp. So
// a table's refreshes never overlap and come in order, and rounds cannot deadlock.
// A table is free for the next round as soon as its own refresh has ended.
type round struct {
	*graph
	trigger       Trigger
	dataTimestamp time.Time
	// snapshot is the base tables at the data timestamp.
	snapshot *storage.Snapshot
}

// turn is a table's part in a round.
type turn struct {
	// ready is closed when the table's earlier refreshes have ended, and done when this one has.
	ready, done chan struct{}
	record      Record
	// progress is where a refresh that succeeded has left the table.
	progress Progress
	// result shows the table as this refresh left it. It is taken only if the round reads the table.
	result *storage.Snapshot
}

// activity is what is known in memory of a table's refreshes. Refresher.mu guards it.
type activity struct {
	queue []*node
	// settled is the last refresh, if it succeeded.
	settled settled
	// duration is what the next refresh is expected to take.
	duration time.Duration
	// resting is as it is stored, or zero if the table is awake.
	resting rest
	// skipped is the ticks that have passed during the running refresh.
	skipped Ticks
}

func (r *Refresher) activityOf(table catalog.ID) *activity {
	a := r.activities[table]
	if a == nil {
		a = &activity{}
		r.activities[table] = a
	}
	return a
}

// exclusively calls do while no round starts, no turn ends and the catalog stands still.
func (r *Refresher) exclusively(do func(*catalog.Snapshot) error) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.options.Catalog.Pin(func() { err = do(r.options.Catalog.Snapshot()) })
	return err
}

func (r *Refresher) refreshGraph(ctx context.Context, trigger Trigger, fill func(*graph) error) ([]Record, error) {
	var started *round
	err := r.exclusively(func(definitions *catalog.Snapshot) (err error) {
		g := r.newGraph(definitions)
		if err := fill(g); err != nil {
			return err
		}
		started, err = g.start(trigger)
		return err
	})
	if err != nil {
		return nil, err
	}
	records := started.run(ctx)
	for _, n := range started.order {
		if n.err != nil && n.publish == nil {
			err = cmp.Or(err, fmt.Errorf("refreshing dynamic table %s: %w", n.table.Name, n.err))
		}
		err = cmp.Or(err, n.err)
	}
	return records, err
}

// start gives the graph a data timestamp and queues its tables. Call it exclusively, and then run the round.
func (g *graph) start(trigger Trigger) (_ *round, err error) {
	r := &round{graph: g, trigger: trigger}
	if err := g.wake(); err != nil {
		return nil, err
	}
	if r.snapshot, r.dataTimestamp, err = g.refresher.store.SnapshotNow(); err != nil {
		return nil, err
	}
	for _, n := range g.order {
		n.ready, n.done = make(chan struct{}), make(chan struct{})
		a := g.refresher.activityOf(n.table.ID)
		if a.queue = append(a.queue, n); len(a.queue) == 1 {
			close(n.ready)
		}
	}
	return r, nil
}

// run returns a record for each table, upstream first. Under a manual clock it takes them one at a time, to be repeatable.
func (r *round) run(ctx context.Context) []Record {
	defer r.snapshot.Close()
	var running sync.WaitGroup
	for _, n := range r.order {
		if r.refresher.manualClock || len(r.order) == 1 {
			r.takeTurn(ctx, n)
		} else {
			running.Go(func() { r.takeTurn(ctx, n) })
		}
	}
	running.Wait()
	records := make([]Record, len(r.order))
	for i, n := range r.order {
		if records[i] = n.record; n.result != nil {
			n.result.Close()
		}
	}
	return records
}

func (r *round) takeTurn(ctx context.Context, n *node) {
	defer close(n.done)
	locks := r.refresher.store.Begin()
	defer locks.Rollback()
	if err := r.await(ctx, n, locks); err != nil {
		n.err, n.record = err, Record{Table: n.table.ID, State: Cancelled, Trigger: r.trigger, DataTimestamp: r.dataTimestamp}
		r.refresher.leave(n, 0)
		return
	}
	started := r.refresher.options.Clock.Now()
	defer r.refresher.admit(ctx)()
	n.record = r.refresh(ctx, n)
	if n.isRead {
		n.result = r.refresher.store.Snapshot()
	}
	if r.trigger == Scheduled && n.record.State == Failed && n.record.failures%FailureLimit == 0 {
		if err := r.refresher.options.Suspend(n.table.ID); err != nil {
			r.refresher.options.Logger.Error("cannot suspend a failing dynamic table", "table", n.table.Name, "error", err)
		}
	}
	r.refresher.leave(n, r.refresher.options.Clock.Now().Sub(started))
}

// await returns when the table's earlier refreshes and its upstreams' have ended, and it is locked.
func (r *round) await(ctx context.Context, n *node, locks *storage.Tx) error {
	events := []chan struct{}{n.ready}
	for _, upstream := range n.upstreams {
		events = append(events, upstream.done)
	}
	if r.trigger == Manual {
		// Tables that are listed together see each other even across a boundary.
		for _, listed := range r.order[:n.position] {
			if n.reads(listed.table.ID) {
				events = append(events, listed.done)
			}
		}
	}
	for _, event := range events {
		if isClosed(event) {
			continue // A refresh that can begin records its own cancellation.
		}
		select {
		case <-event:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	timeout := storage.NoTimeout
	if r.trigger == Scheduled && r.refresher.manualClock {
		// The lock may be held by the very session that is advancing the clock.
		timeout = 0
	}
	if err := locks.Lock(ctx, uint64(n.table.ID), timeout); err != nil || n.publish != nil {
		return err
	}
	now, err := dynamicTable(r.refresher.options.Catalog.Snapshot(), n.table.ID)
	if err == nil && !slices.Equal(now.Table.Columns, n.table.Table.Columns) {
		return sqlerr.New(sqlerr.Conflict, "its columns were altered while the refresh waited")
	}
	return err
}

func isClosed(event chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// admit waits until few enough refreshes are running, and returns what to call when this one has ended.
func (r *Refresher) admit(ctx context.Context) func() {
	if r.manualClock {
		return func() {}
	}
	select {
	case r.admitted <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	release := sync.OnceFunc(func() { <-r.admitted })
	timer := time.AfterFunc(patience, release)
	return func() {
		timer.Stop()
		release()
	}
}

// leave ends a turn, and lets the next in the table's queue begin.
func (r *Refresher) leave(n *node, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.activityOf(n.table.ID)
	position := slices.Index(a.queue, n)
	if a.queue = slices.Delete(a.queue, position, position+1); position > 0 {
		return
	}
	if len(a.queue) > 0 {
		close(a.queue[0].ready)
	}
	if a.settled = (settled{}); n.err != nil {
		return
	}
	a.settled = settled{n.table, n.progress}
	// Neither a refresh with nothing to do nor the first of an incremental table says what the next will take.
	if action := n.record.Action; took > 0 && action != NoData && (action == Full || n.record.Number > 1) {
		a.duration, r.measured = lag.Duration(a.duration, took), true
		r.options.Reschedule()
	}
}

// snapshotOf returns the snapshot in which the step reads a dynamic table: as
// its refresh in this round left it, or across a boundary as it is now.
func (s *step) snapshotOf(source catalog.ID) *storage.Snapshot {
	for _, upstream := range s.node.upstreams {
		if upstream.table.ID != source {
			continue
		}
		// A frontier never goes back, though a boundary that has since been removed let it run ahead.
		if info, _ := upstream.result.Table(uint64(source)); info.Version >= s.last.Frontier[uint64(source)] {
			return upstream.result
		}
	}
	return s.latest
}

// lastUpstream returns the upstream table whose refresh ended last, or 0.
func (n *node) lastUpstream() catalog.ID {
	if len(n.upstreams) == 0 {
		return 0
	}
	return slices.MaxFunc(n.upstreams, func(a, b *node) int {
		return cmp.Or(a.record.End.Compare(b.record.End), a.position-b.position)
	}).table.ID
}

// codeOf returns Snowflake's code for a failure, where there is one.
func codeOf(state State, err error) string {
	switch {
	case state == UpstreamFailed:
		return "002753"
	case state == Cancelled:
		return "002724"
	case errors.Is(err, sqlerr.NotFound):
		return "002037"
	default:
		return "ERROR"
	}
}
