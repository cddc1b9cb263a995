package task

import (
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

const (
	maxGraphTasks = 1000
	maxNeighbours = 100
)

// Graph is a task and all that comes after it.
type Graph struct {
	Root *catalog.Object
	// Children are at any depth, the nearest first. Finalizer may be nil.
	Children  []*catalog.Object
	Finalizer *catalog.Object
}

// Tasks returns the root, its children and the finalizer.
func (g *Graph) Tasks() []*catalog.Object {
	tasks := append([]*catalog.Object{g.Root}, g.Children...)
	if g.Finalizer != nil {
		tasks = append(tasks, g.Finalizer)
	}
	return tasks
}

// GraphOf returns the graph that starts at a task.
func GraphOf(definitions *catalog.Snapshot, root *catalog.Object) *Graph {
	graph, successors := &Graph{Root: root}, map[catalog.ID][]*catalog.Object{}
	for _, task := range siblings(definitions, root) {
		for _, id := range task.Task.After {
			successors[id] = append(successors[id], task)
		}
		if task.Task.Finalizes == root.ID {
			graph.Finalizer = task
		}
	}
	seen := map[catalog.ID]bool{root.ID: true}
	for queue := []*catalog.Object{root}; len(queue) > 0; queue = queue[1:] {
		for _, child := range successors[queue[0].ID] {
			if !seen[child.ID] {
				seen[child.ID], queue, graph.Children = true, append(queue, child), append(graph.Children, child)
			}
		}
	}
	return graph
}

func siblings(definitions *catalog.Snapshot, task *catalog.Object) []*catalog.Object {
	return definitions.Showing(nil).Children(task.Parent, catalog.KindTask)
}

// Predecessors returns the tasks that one comes right after.
func Predecessors(definitions *catalog.Snapshot, task *catalog.Object) []*catalog.Object {
	var found []*catalog.Object
	for _, id := range task.Task.After {
		if predecessor := definitions.Get(id); predecessor != nil {
			found = append(found, predecessor)
		}
	}
	return found
}

// RootOf returns the root of a task's graph, which may be the task itself.
func RootOf(definitions *catalog.Snapshot, task *catalog.Object) *catalog.Object {
	if root := definitions.Get(task.Task.Finalizes); root != nil {
		return root
	}
	for before := Predecessors(definitions, task); before != nil; before = Predecessors(definitions, task) {
		task = before[0]
	}
	return task
}

// IsRoot reports whether a task comes after no other.
func IsRoot(definitions *catalog.Snapshot, task *catalog.Object) bool {
	return definitions.Get(task.Task.Finalizes) == nil && Predecessors(definitions, task) == nil
}

// CanStart reports whether anything but EXECUTE TASK would ever run a task.
func CanStart(definitions *catalog.Snapshot, task *catalog.Object) bool {
	return task.Properties[ScheduleOption] != "" || task.Task.When != "" || !IsRoot(definitions, task)
}

// SuspendOrphans suspends the tasks that an edit has turned into roots. Left started, one with a WHEN would be taken for a triggered task.
func SuspendOrphans(edit *catalog.Edit, before *catalog.Snapshot, changed *catalog.Object, now time.Time) error {
	for _, task := range siblings(edit.Snapshot, changed) {
		if old := before.Get(task.ID); old == nil || IsRoot(before, old) || !IsRoot(edit.Snapshot, task) {
			continue
		}
		task = task.Clone()
		task.Task.Suspend(now, catalog.SuspendedAsOrphan)
		if err := edit.Put(task); err != nil {
			return err
		}
	}
	return nil
}

// Check refuses a definition, already among the others, that breaks a rule of graphs.
func Check(definitions *catalog.Snapshot, task *catalog.Object) error {
	if err := checkLinks(definitions, task); err != nil {
		return err
	}
	below := GraphOf(definitions, task)
	for _, member := range below.Tasks() {
		if slices.Contains(task.Task.After, member.ID) {
			return invalid("task %s would come after itself, which is a cycle", task.Name)
		}
	}
	if below.Finalizer != nil && !IsRoot(definitions, task) {
		return invalid("task %s has the finalizer %s, so it must be a root", task.Name, below.Finalizer.Name)
	}
	if definitions.Get(task.Task.Finalizes) != nil && below.Children != nil {
		return invalid("finalizer %s cannot have a task after it", task.Name)
	}
	for _, member := range below.Tasks() {
		for _, predecessor := range Predecessors(definitions, member) {
			if a, b := RootOf(definitions, task), RootOf(definitions, predecessor); a.ID != b.ID {
				return invalid("task %s would have two roots, %s and %s", member.Name, a.Name, b.Name)
			}
		}
	}
	if root := RootOf(definitions, task); len(GraphOf(definitions, root).Tasks()) > maxGraphTasks {
		return sqlerr.New(sqlerr.Limit, "the graph of %s would be past the limit of %d tasks", root.Name, maxGraphTasks)
	}
	return nil
}

func checkLinks(definitions *catalog.Snapshot, task *catalog.Object) error {
	linked, finalized := Predecessors(definitions, task), definitions.Get(task.Task.Finalizes)
	switch {
	case task.Properties[Warehouse] != "" && task.Properties[ManagedSize] != "":
		return invalid("task %s cannot have both %s and %s", task.Name, Warehouse, ManagedSize)
	case task.Properties[ScheduleOption] != "" && !IsRoot(definitions, task):
		return invalid("task %s cannot have both a schedule and a predecessor: only a root has a schedule", task.Name)
	case len(linked) > maxNeighbours:
		return sqlerr.New(sqlerr.Limit, "task %s is past the limit of %d predecessors", task.Name, maxNeighbours)
	case finalized == nil:
	case linked != nil:
		return invalid("finalizer %s cannot have predecessors", task.Name)
	case !IsRoot(definitions, finalized):
		return invalid("task %s is not a root, so it cannot have a finalizer", finalized.Name)
	default:
		linked = []*catalog.Object{finalized}
	}
	for _, other := range linked {
		switch {
		case other.Parent != task.Parent || other.Owner != task.Owner:
			return invalid("tasks %s and %s need the same schema and the same owner to be in one graph", other.Name, task.Name)
		case definitions.Get(other.Task.Finalizes) != nil:
			return invalid("finalizer %s cannot have a task after it", other.Name)
		}
	}
	for _, other := range siblings(definitions, task) {
		if finalized != nil && other.Task.Finalizes == finalized.ID && other.ID != task.ID {
			return invalid("task %s already has the finalizer %s", finalized.Name, other.Name)
		}
	}
	return nil
}

func invalid(format string, args ...any) error { return sqlerr.New(sqlerr.Invalid, format, args...) }

// Relinked returns the definition with its links to some tasks moved to others.
func Relinked(definition *catalog.Task, moved map[catalog.ID]catalog.ID) *catalog.Task {
	relinked := *definition
	relinked.After = slices.Clone(definition.After)
	for i, id := range relinked.After {
		if to, is := moved[id]; is {
			relinked.After[i] = to
		}
	}
	if to, is := moved[relinked.Finalizes]; is {
		relinked.Finalizes = to
	}
	return &relinked
}
