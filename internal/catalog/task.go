package catalog

import "time"

// Task is the definition of a task. Its options, the schedule among them, are the object's Properties.
type Task struct {
	// Body is the text of a statement, and When that of a condition, or "".
	Body string
	When string `json:",omitzero"`
	// After has the predecessors, and Finalizes the root that this task cleans up after. Either may have been dropped.
	After     []ID `json:",omitzero"`
	Finalizes ID   `json:",omitzero"`
	// ResumedOn is zero while the task is suspended.
	ResumedOn     time.Time     `json:",omitzero"`
	SuspendedOn   time.Time     `json:",omitzero"`
	SuspendReason SuspendReason `json:",omitzero"`
	// Failures counts the runs of a root's graph that have failed in a row.
	Failures int `json:",omitzero"`
}

// SuspendedAsOrphan is the reason of a task that lost its last predecessor, or the root that it finalized.
const SuspendedAsOrphan SuspendReason = "CHILD_BECAME_ROOT"

// Started reports whether the task has been resumed.
func (t *Task) Started() bool { return !t.ResumedOn.IsZero() }

// Suspend stops a task that is started.
func (t *Task) Suspend(now time.Time, reason SuspendReason) {
	if t.Started() {
		t.ResumedOn, t.SuspendedOn, t.SuspendReason = time.Time{}, now, reason
	}
}

// Resume starts a task that is suspended.
func (t *Task) Resume(now time.Time) {
	if !t.Started() {
		t.ResumedOn, t.Failures = now, 0
	}
}
