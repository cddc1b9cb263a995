package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/script"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Run is one task being run, as its statements can see it.
type Run struct {
	GraphRun
	Task, RootTask *catalog.Object
	// Definitions are those that the run of the graph began with.
	Definitions *catalog.Snapshot
	// Predecessors has the return values of those that ran, by name. One that set none has nil.
	Predecessors map[string]*string
	// ReturnValue is for the statements to set.
	ReturnValue atomic.Pointer[string]
}

// Runner carries out a task as its owner.
type Runner interface {
	// Holds evaluates the task's WHEN.
	Holds(context.Context, *Run) (bool, error)
	Execute(context.Context, *Run) (queryID string, err error)
}

// graphRun is a run of a graph, with its retries. One goroutine drives it.
type graphRun struct {
	GraphRun
	scheduler   *Scheduler
	definitions *catalog.Snapshot
	graph       *Graph
	nextDue     time.Time
	cancel      context.CancelFunc
	// ended has the tasks that need not run in this attempt, or have.
	ended map[catalog.ID]*Record
	// pastRoot says that the root's own statement is over.
	pastRoot atomic.Bool
	err      error
}

// run returns whether the root was run, and not skipped.
func (g *graphRun) run(ctx context.Context) bool {
	root := g.graph.Root
	g.attempt(ctx)
	for range number(RetryAttempts, root) {
		if g.firstFailure() == nil || ctx.Err() != nil {
			break
		}
		for id, record := range g.ended {
			if record.HasFailed() {
				delete(g.ended, id)
			}
		}
		g.Attempt, g.Cause = g.Attempt+1, ByAutomaticRetry
		g.attempt(ctx)
	}
	if g.ended[root.ID].State == Skipped {
		return false
	}
	if last := g.graph.Finalizer; last != nil && last.Task.Started() && ctx.Err() == nil {
		g.keep(g.runTask(ctx, g.prepare(last)))
	}
	if ctx.Err() == nil {
		g.countFailure()
	}
	return true
}

// attempt runs each task whose turn comes, side by side on the real clock.
func (g *graphRun) attempt(ctx context.Context) {
	launched, done := map[catalog.ID]bool{}, make(chan *Record, len(g.graph.Children)+1)
	running := 0
	launch := func(task *catalog.Object) {
		launched[task.ID], running = true, running+1
		if run := g.prepare(task); g.scheduler.manual {
			done <- g.runTask(ctx, run)
		} else {
			go func() { done <- g.runTask(ctx, run) }()
		}
	}
	if g.ended[g.Root] == nil {
		g.pastRoot.Store(false)
		launch(g.graph.Root)
	}
	for {
		for _, child := range g.graph.Children {
			if !launched[child.ID] && g.ended[child.ID] == nil && ctx.Err() == nil && g.isReady(child) {
				launch(child)
			}
		}
		if running == 0 {
			return
		}
		g.keep(<-done)
		g.pastRoot.Store(true)
		running--
	}
}

// isReady reports whether a child is started, and all its started predecessors have succeeded. It needs one.
func (g *graphRun) isReady(child *catalog.Object) bool {
	ready := false
	for _, predecessor := range Predecessors(g.definitions, child) {
		if predecessor.ID != g.Root && !predecessor.Task.Started() {
			continue
		}
		if record := g.ended[predecessor.ID]; record == nil || record.State != Succeeded {
			return false
		}
		ready = true
	}
	return ready && child.Task.Started()
}

func (g *graphRun) prepare(task *catalog.Object) *Run {
	run := &Run{GraphRun: g.GraphRun, Task: task, RootTask: g.graph.Root, Definitions: g.definitions, Predecessors: map[string]*string{}}
	for _, id := range task.Task.After {
		if record := g.ended[id]; record != nil {
			run.Predecessors[record.Name] = record.ReturnValue
		}
	}
	return run
}

// newRecord starts the record of a task.
func newRecord(definitions *catalog.Snapshot, task *catalog.Object, of GraphRun, state State) *Record {
	path := definitions.Path(task)
	return &Record{
		GraphRun: of, Task: task.ID, Database: path[0], Schema: path[1], Name: task.Name,
		Body: task.Task.Body, When: task.Task.When, State: state, Scheduled: of.Due,
	}
}

func (g *graphRun) runTask(ctx context.Context, run *Run) *Record {
	clock, record := g.scheduler.options.Clock, newRecord(g.definitions, run.Task, run.GraphRun, Succeeded)
	if record.NextDue = g.nextDue; run.Task.ID != run.Root || run.Attempt > 1 {
		record.Scheduled, record.NextDue = clock.Now(), time.Time{}
	}
	millis := cmp.Or(number(TimeoutMillis, run.Task, run.RootTask), LongestTimeoutMillis)
	limited, stop := context.WithTimeoutCause(ctx, time.Duration(millis)*time.Millisecond,
		sqlerr.New(sqlerr.Limit, "the task reached its time limit of %d milliseconds", millis))
	defer stop()
	err := g.perform(limited, run, record)
	record.End, record.ReturnValue = clock.Now(), run.ReturnValue.Load()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		record.State, record.Message = Cancelled, "the run was cancelled"
	default:
		record.State, record.Code, record.Message = Failed, fmt.Sprintf("%06d", script.Describe(err).Code), err.Error()
	}
	return record
}

func (g *graphRun) perform(ctx context.Context, run *Run, record *Record) (err error) {
	defer sqlerr.Recover(&err)
	s := g.scheduler
	if record.When != "" {
		if holds, err := s.options.Runner.Holds(ctx, run); !holds {
			record.State, record.Code, record.Message = Skipped, "0040003", "the condition of the task is not true"
			return err
		}
	}
	record.Start = s.options.Clock.Now()
	s.noteExecuting(*record)
	record.QueryID, err = s.options.Runner.Execute(ctx, run)
	return err
}

// keep notes how a task ended. A look at a trigger that finds nothing to do is no run.
func (g *graphRun) keep(record *Record) {
	g.ended[record.Task] = record
	if record.State != Skipped || record.Cause != ByTrigger || record.Task != g.Root {
		g.err = errors.Join(g.err, g.scheduler.history.save(record))
	}
	g.scheduler.executing.Delete(executingKey{record.Group, record.Task})
}

func (g *graphRun) firstFailure() *Record {
	for _, task := range g.graph.Tasks() {
		if record := g.ended[task.ID]; record != nil && record.HasFailed() {
			return record
		}
	}
	return nil
}

// countFailure keeps the root's count of failures in a row, and suspends it at the limit.
func (g *graphRun) countFailure() {
	options, failure, suspended := g.scheduler.options, g.firstFailure(), false
	counts := func(root *catalog.Object) bool {
		return root != nil && root.Task.Started() && (failure != nil || root.Task.Failures > 0)
	}
	if !counts(options.Catalog.Snapshot().Get(g.Root)) {
		return
	}
	err := options.Edit(func(edit *catalog.Edit) error {
		root := edit.Get(g.Root)
		if !counts(root) {
			return nil
		}
		root = root.Clone()
		if root.Task.Failures++; failure == nil {
			root.Task.Failures = 0
		}
		if limit := number(FailureLimit, root); limit > 0 && root.Task.Failures >= limit {
			root.Task.Suspend(options.Clock.Now(), catalog.SuspendedByErrors)
			suspended = true
		}
		return edit.Put(root)
	})
	if err == nil && suspended {
		failure.State = AutoSuspended
		err = g.scheduler.history.save(failure)
	}
	g.err = errors.Join(g.err, err)
}

// resume makes the run a retry of the graph's last one, from where that failed.
func (g *graphRun) resume(records []Record) error {
	name := g.graph.Root.Name
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Root != g.Root })
	var last *Record
	for i, record := range records {
		if record.Task == g.Root && record.State != Skipped && (last == nil || record.Number > last.Number) {
			last = &records[i]
		}
	}
	if last == nil {
		return invalid("task %s has no run to retry", name)
	}
	if !last.Version.Equal(g.Version) {
		return invalid("cannot retry task %s: its graph has changed since its last run", name)
	}
	g.GraphRun = last.GraphRun
	for i, record := range records {
		if known := g.ended[record.Task]; record.Group == last.Group && (known == nil || record.Attempt > known.Attempt) {
			g.ended[record.Task], g.Attempt = &records[i], max(g.Attempt, record.Attempt)
		}
	}
	unfinished := false
	for id, record := range g.ended {
		if record.State != Succeeded && record.State != Skipped {
			delete(g.ended, id)
			unfinished = true
		}
	}
	if !unfinished {
		return invalid("cannot retry task %s: its last run did not fail", name)
	}
	g.Attempt, g.Cause = g.Attempt+1, ByManualRetry
	g.pastRoot.Store(true)
	return nil
}
