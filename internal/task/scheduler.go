package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/storage"
)

const (
	// triggerPoll is how often a triggered task looks whether anything has been committed.
	triggerPoll = time.Second
	// triggerIdle is how often it evaluates its condition anyway, which keeps its streams fresh.
	triggerIdle = 12 * time.Hour
)

// Options are what a Scheduler works with.
type Options struct {
	Store   *storage.Store
	Catalog *catalog.Catalog
	Clock   clock.Clock
	Logger  *slog.Logger
	Runner  Runner
	// Edit commits an edit of the catalog.
	Edit func(func(*catalog.Edit) error) error
}

// Scheduler starts the runs of graphs. It is an agenda.Source, and safe for concurrent use.
type Scheduler struct {
	options Options
	manual  bool
	history *history
	// executing has the Record of each statement that is running, by executingKey.
	executing sync.Map
	running   sync.WaitGroup

	mu sync.Mutex
	// seen is the time of the last Run, or of opening. What fell due before it is not made up for.
	seen time.Time
	// planned is the definitions that roots reflects.
	planned *catalog.Snapshot
	roots   []*root // in order of id
}

type executingKey struct {
	group string
	task  catalog.ID
}

// root is the state of a graph between its runs.
type root struct {
	task *catalog.Object
	// graph is nil until it is needed.
	graph *Graph
	// schedule and due are set if the root is started and has a schedule.
	schedule Schedule
	due      time.Time
	// A trigger was last evaluated at checked, on version, and last found true at fired.
	checked, fired time.Time
	version        storage.Version

	runs []*graphRun
	// queued is an EXECUTE TASK that waits for those, or nil.
	queued *graphRun
}

// NewScheduler returns a scheduler, which does nothing until an agenda runs it.
func NewScheduler(options Options) *Scheduler {
	_, manual := options.Clock.(*clock.Manual)
	return &Scheduler{
		options: options, manual: manual, seen: options.Clock.Now(),
		history: &history{store: options.Store, counts: map[string]int64{}, unsaved: map[string]Record{}},
	}
}

// plan brings the roots up to the latest definitions. The caller holds mu.
func (s *Scheduler) plan() {
	definitions := s.options.Catalog.Snapshot()
	if definitions == s.planned {
		return
	}
	var roots []*root
	for _, task := range definitions.Within(catalog.Account, catalog.KindTask) {
		if !IsRoot(definitions, task) {
			continue
		}
		r := cmp.Or(s.find(task.ID), &root{})
		if r.task == nil || !r.task.Task.ResumedOn.Equal(task.Task.ResumedOn) || r.task.Properties[ScheduleOption] != task.Properties[ScheduleOption] {
			s.reschedule(r, task)
		}
		r.task, r.graph, roots = task, nil, append(roots, r)
	}
	for _, old := range s.roots {
		if definitions.Get(old.task.ID) == nil {
			old.queued = nil
		}
	}
	slices.SortFunc(roots, func(a, b *root) int { return cmp.Compare(a.task.ID, b.task.ID) })
	s.planned, s.roots = definitions, roots
}

func (s *Scheduler) reschedule(r *root, task *catalog.Object) {
	r.due, r.checked = time.Time{}, time.Time{}
	if schedule, err := ParseSchedule(task.Properties[ScheduleOption]); err == nil && task.Task.Started() {
		r.schedule, r.due = schedule, schedule.Next(task.Task.ResumedOn, latest(s.seen, task.Task.ResumedOn))
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (s *Scheduler) find(id catalog.ID) *root {
	if i, found := slices.BinarySearchFunc(s.roots, id, func(r *root, id catalog.ID) int { return cmp.Compare(r.task.ID, id) }); found {
		return s.roots[i]
	}
	return nil
}

func (r *root) isTriggered() bool {
	return r.task.Task.Started() && r.task.Task.When != "" && r.task.Properties[ScheduleOption] == ""
}

// nextCheck returns when to evaluate a trigger, if nothing is committed after a version.
func (r *root) nextCheck(version storage.Version) time.Time {
	rested := r.fired.Add(time.Duration(number(TriggerInterval, r.task)) * time.Second)
	if version == r.version {
		return latest(rested, r.checked.Add(triggerIdle))
	}
	return latest(rested, r.checked.Add(triggerPoll))
}

// isBusy reports whether the runs that are going keep another from starting.
func (r *root) isBusy() bool {
	switch policy := r.task.Properties[OverlapPolicy]; {
	case r.isTriggered() || policy == "" || policy == NoOverlap:
		return len(r.runs) > 0
	case policy == ChildOverlap:
		return slices.ContainsFunc(r.runs, func(run *graphRun) bool { return !run.pastRoot.Load() })
	default:
		return false
	}
}

func (s *Scheduler) version() storage.Version {
	snapshot := s.options.Store.Snapshot()
	defer snapshot.Close()
	return snapshot.Version()
}

// Next implements agenda.Source.
func (s *Scheduler) Next(after time.Time) (next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan()
	version := sync.OnceValue(s.version)
	for _, r := range s.roots {
		due := r.due
		switch {
		case !r.isTriggered():
		case s.manual:
			due = latest(r.nextCheck(version()), after.Add(triggerPoll))
		default:
			// Nothing says when a commit comes, so look at each whole second.
			due = after.Truncate(triggerPoll).Add(triggerPoll)
		}
		if !due.IsZero() && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	if next.IsZero() {
		return next
	}
	return latest(next, after.Add(time.Nanosecond))
}

// Run implements agenda.Source.
func (s *Scheduler) Run(ctx context.Context, _, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan()
	s.seen = now
	version := sync.OnceValue(s.version)
	for _, r := range s.roots {
		// Under a manual clock an earlier task has just run, and may have changed this one.
		if s.plan(); s.find(r.task.ID) != r || ctx.Err() != nil {
			continue
		}
		if err := s.runDue(ctx, r, now, version); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scheduler) runDue(ctx context.Context, r *root, now time.Time, version func() storage.Version) error {
	var run *graphRun
	switch due := r.due; {
	case !due.IsZero() && !due.After(now):
		r.due = r.schedule.Next(r.task.Task.ResumedOn, now)
		if run = s.newRun(r, BySchedule, due); r.isBusy() {
			skip := newRecord(s.planned, r.task, run.GraphRun, Skipped)
			skip.End, skip.Message = now, "the previous run had not ended"
			return s.history.save(skip)
		}
	case r.isBusy():
		return nil
	case r.queued != nil:
		run, r.queued = r.queued, nil
	case r.isTriggered() && !r.nextCheck(version()).After(now):
		r.checked, r.version = now, version()
		run = s.newRun(r, ByTrigger, now)
	default:
		return nil
	}
	return s.start(ctx, r, run)
}

func (s *Scheduler) newRun(r *root, cause Cause, due time.Time) *graphRun {
	if r.graph == nil {
		r.graph = GraphOf(s.planned, r.task)
	}
	run := &graphRun{
		GraphRun:  GraphRun{Root: r.task.ID, Group: uuid.NewString(), Due: due, Cause: cause, Attempt: 1, Config: r.task.Properties[Config]},
		scheduler: s, definitions: s.planned, graph: r.graph, nextDue: r.due, ended: map[catalog.ID]*Record{},
	}
	for _, task := range r.graph.Tasks() {
		run.Version = latest(run.Version, task.Altered)
	}
	return run
}

// start runs a graph: in the background, or under a manual clock, with mu released until it has ended.
func (s *Scheduler) start(ctx context.Context, r *root, run *graphRun) error {
	var cancellable context.Context
	cancellable, run.cancel = context.WithCancel(ctx)
	r.runs = append(r.runs, run)
	// drive returns with mu held.
	drive := func() {
		defer run.cancel()
		ran := run.run(cancellable)
		s.mu.Lock()
		r.runs = slices.DeleteFunc(r.runs, func(other *graphRun) bool { return other == run })
		if ran {
			r.fired = run.Due
		}
	}
	if s.manual {
		s.mu.Unlock()
		drive()
		return run.err
	}
	s.running.Go(func() {
		drive()
		defer s.mu.Unlock()
		if queued := r.queued; queued != nil && !r.isBusy() && ctx.Err() == nil {
			r.queued = nil
			run.err = errors.Join(run.err, s.start(ctx, r, queued))
		}
		if run.err != nil {
			s.options.Logger.Error("cannot record the run of a task", "task", r.task.Name, "error", run.err)
		}
	})
	return nil
}

// Request is what EXECUTE TASK asks for.
type Request struct {
	Root      *catalog.Object
	RetryLast bool
	// Config, unless empty, stands in for the root's.
	Config string
}

// Execute runs a graph once, or queues that behind the run that is going. On the real
// clock it returns at once, and ctx must outlive the run.
func (s *Scheduler) Execute(ctx context.Context, request Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan()
	r := s.find(request.Root.ID)
	if r == nil {
		return invalid("task %s is not a root task; execute the root of its graph", request.Root.Name)
	}
	run := s.newRun(r, ByExecuteTask, s.options.Clock.Now())
	run.Config = cmp.Or(request.Config, run.Config)
	switch {
	case request.RetryLast && len(r.runs) > 0:
		return invalid("cannot retry task %s: it is running", r.task.Name)
	case request.RetryLast:
		records, err := s.history.all()
		if err = cmp.Or(err, run.resume(records)); err != nil {
			return err
		}
	case r.isBusy() || s.manual && len(r.runs) > 0:
		r.queued = run
		return nil
	}
	return s.start(ctx, r, run)
}

// Cancel stops the runs of a graph that are going, and forgets the one that is queued.
func (s *Scheduler) Cancel(id catalog.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.find(id); r != nil {
		r.queued = nil
		for _, run := range r.runs {
			run.cancel()
		}
	}
}

// Wait implements agenda.Source. It also saves the history that was held back.
func (s *Scheduler) Wait() {
	s.running.Wait()
	if err := s.history.flush(); err != nil {
		s.options.Logger.Error("cannot record the skipped runs of tasks", "error", err)
	}
}

func (s *Scheduler) noteExecuting(record Record) {
	record.State = Executing
	s.executing.Store(executingKey{record.Group, record.Task}, record)
}

// History returns the runs that have ended, those that are going, and the next of each schedule, newest first.
func (s *Scheduler) History() ([]Record, error) {
	going := map[executingKey]Record{}
	s.executing.Range(func(key, record any) bool {
		going[key.(executingKey)] = record.(Record)
		return true
	})
	records, err := s.history.all()
	for _, record := range records {
		if key := (executingKey{record.Group, record.Task}); going[key].Attempt == record.Attempt {
			delete(going, key)
		}
	}
	records = slices.AppendSeq(records, maps.Values(going))
	s.mu.Lock()
	s.plan()
	for _, r := range s.roots {
		if !r.due.IsZero() {
			records = append(records, *newRecord(s.planned, r.task, GraphRun{Root: r.task.ID, Due: r.due, Cause: BySchedule, Attempt: 1}, Scheduled))
		}
		if r.queued != nil {
			records = append(records, *newRecord(s.planned, r.task, r.queued.GraphRun, Scheduled))
		}
	}
	s.mu.Unlock()
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(b.Scheduled.Compare(a.Scheduled), cmp.Compare(b.Task, a.Task), cmp.Compare(b.Number, a.Number), cmp.Compare(b.State, a.State))
	})
	return records, err
}
