package metadata

import (
	"cmp"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/task"
)

var taskListing = Listing{
	Kinds: []catalog.Kind{catalog.KindTask},
	Headings: `created_on TIMESTAMP, name, id, database_name, schema_name, owner, comment, warehouse, schedule, predecessors ARRAY,
	state, definition, condition, allow_overlapping_execution, error_integration, last_committed_on TIMESTAMP,
	last_suspended_on TIMESTAMP, owner_role_type, config, task_relations OBJECT, last_suspended_reason, success_integration,
	target_completion_interval, overlap_policy`,
	rows: func(in *Inspector, object *catalog.Object) ([]Record, error) {
		return []Record{in.TaskRecord(object)}, nil
	},
}

// TaskRecord returns what SHOW TASKS says of a task.
func (in *Inspector) TaskRecord(object *catalog.Object) Record {
	defined, predecessors := object.Task, []string{}
	for _, predecessor := range task.Predecessors(in.Catalog, object) {
		predecessors = append(predecessors, in.Catalog.QualifiedName(predecessor))
	}
	relations := map[string]any{"Predecessors": predecessors}
	if root := in.Catalog.Get(defined.Finalizes); root != nil {
		relations["FinalizedRootTask"] = in.Catalog.QualifiedName(root)
	}
	overlap := cmp.Or(object.Properties[task.OverlapPolicy], task.NoOverlap)
	row := in.recordOf(object).with(Record{
		"id": task.UUID(object.ID), "predecessors": predecessors, "task_relations": relations,
		"state": either(defined.Started(), "started", "suspended"), "definition": defined.Body, "condition": orNull(defined.When),
		"allow_overlapping_execution": overlap != task.NoOverlap, "overlap_policy": overlap, "last_committed_on": defined.ResumedOn,
		"last_suspended_on": defined.SuspendedOn, "last_suspended_reason": orNull(defined.SuspendReason),
	})
	for name, value := range object.Properties {
		row[strings.ToLower(name)] = value
	}
	return row
}

// taskClauses returns what follows the options of CREATE TASK.
func (w ddlWriter) taskClauses(object *catalog.Object) []string {
	var words, after []string
	if root := w.definitions.Get(object.Task.Finalizes); root != nil {
		words = append(words, "finalize =", w.name(root))
	}
	for _, predecessor := range task.Predecessors(w.definitions, object) {
		after = append(after, w.name(predecessor))
	}
	if after != nil {
		words = append(words, "after", strings.Join(after, ", "))
	}
	if object.Task.When != "" {
		words = append(words, "when", object.Task.When)
	}
	body := object.Task.Body
	if _, rest := syntax.Cut(body + ";"); rest != "" || !syntax.IsComplete(body+";") {
		body = syntax.QuoteString(body) // It was written in quotes, and ends in a semicolon or a comment.
	}
	return append(words, "as", body)
}

// tasksInOrder returns the tasks of a schema, each after those that it names.
func (w ddlWriter) tasksInOrder(schema catalog.ID) []*catalog.Object {
	var ordered []*catalog.Object
	seen := map[catalog.ID]bool{}
	var visit func(*catalog.Object)
	visit = func(object *catalog.Object) {
		if object == nil || seen[object.ID] || !w.definitions.Shows(object) {
			return
		}
		seen[object.ID] = true
		for _, before := range append(task.Predecessors(w.definitions, object), w.definitions.Get(object.Task.Finalizes)) {
			visit(before)
		}
		ordered = append(ordered, object)
	}
	for _, object := range w.definitions.Children(schema, catalog.KindTask) {
		visit(object)
	}
	return ordered
}
