package statement

import (
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
)

const (
	rowsInserted = "number of rows inserted NUMBER"
	rowsUpdated  = "number of rows updated NUMBER"
	rowsDeleted  = "number of rows deleted NUMBER"
)

func (x *execution) delete(statement *syntax.Delete) (*Result, error) {
	table, err := x.lockedTarget(statement.Target.Name)
	if err != nil {
		return nil, err
	}
	query, err := planner.PlanDelete(statement, x.resolver().relationOf(table), x.planning())
	if err != nil {
		return nil, err
	}
	var deleted int64
	err = x.write(table, func(w *tableWriter) error {
		return x.run(query, func(batch *vector.Batch) error {
			deleted += int64(batch.Len())
			return w.delete(batch)
		})
	})
	return newReport(rowsDeleted).add(deleted).outcome(deleted), err
}

func (x *execution) truncate(statement *syntax.Truncate) (*Result, error) {
	table, err := x.lockedTarget(statement.Table)
	if excused(err, statement.IfExists) {
		return succeeded(), nil
	}
	if err != nil {
		return nil, err
	}
	return succeeded(), x.write(table, (*tableWriter).truncate)
}

func (x *execution) update(statement *syntax.Update) (*Result, error) {
	table, err := x.lockedTarget(statement.Target.Name)
	if err != nil {
		return nil, err
	}
	query, err := planner.PlanUpdate(statement, x.resolver().relationOf(table), x.planning())
	if err != nil {
		return nil, err
	}
	matched := x.newMatches(table, "ERROR_ON_NONDETERMINISTIC_UPDATE")
	var updated int64
	err = x.write(table, func(w *tableWriter) error {
		return x.run(query, func(batch *vector.Batch) (err error) {
			if len(statement.From) > 0 {
				if batch, err = matched.first(batch, syntax.MergeUpdate); err != nil {
					return err
				}
			}
			updated += int64(batch.Len())
			return w.update(batch)
		})
	})
	return newReport(rowsUpdated, "number of multi-joined rows updated NUMBER").add(updated, matched.repeated).outcome(updated), err
}

// mergeActions lists what MERGE can do, in the order of its result's columns.
var mergeActions = []struct {
	action  syntax.MergeAction
	heading string
	apply   func(*tableWriter, *vector.Batch) error
}{
	{syntax.MergeInsert, rowsInserted, (*tableWriter).insertNew},
	{syntax.MergeUpdate, rowsUpdated, (*tableWriter).update},
	{syntax.MergeDelete, rowsDeleted, (*tableWriter).delete},
}

func (x *execution) merge(statement *syntax.Merge) (*Result, error) {
	table, err := x.lockedTarget(statement.Target.Name)
	if err != nil {
		return nil, err
	}
	query, err := planner.PlanMerge(statement, x.resolver().relationOf(table), x.planning())
	if err != nil {
		return nil, err
	}
	matched := x.newMatches(table, "ERROR_ON_NONDETERMINISTIC_MERGE")
	counts := map[syntax.MergeAction]int64{}
	err = x.write(table, func(w *tableWriter) error {
		return x.run(query, func(batch *vector.Batch) (err error) {
			for _, kind := range mergeActions {
				rows := withAction(batch, kind.action)
				if kind.action != syntax.MergeInsert {
					if rows, err = matched.first(rows, kind.action); err != nil {
						return err
					}
				}
				counts[kind.action] += int64(rows.Len())
				if err := kind.apply(w, rows); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return mergeResult(statement, counts), err
}

// mergeResult has a count for each kind of clause that the statement has.
func mergeResult(statement *syntax.Merge, counts map[syntax.MergeAction]int64) *Result {
	var headings []string
	var cells []any
	var total int64
	for _, kind := range mergeActions {
		if slices.ContainsFunc(statement.Clauses, func(clause syntax.MergeClause) bool { return clause.Action == kind.action }) {
			headings, cells, total = append(headings, kind.heading), append(cells, counts[kind.action]), total+counts[kind.action]
		}
	}
	return newReport(headings...).add(cells...).outcome(total)
}

// withAction returns the rows of a planned MERGE that one kind of clause fired on.
func withAction(batch *vector.Batch, action syntax.MergeAction) *vector.Batch {
	rows := []int32{}
	for i, fired := range batch.Columns[len(batch.Columns)-1].Ints {
		if fired == int64(action) {
			rows = append(rows, int32(i))
		}
	}
	return batch.Gather(rows)
}

// matches remembers the target rows that a statement has changed, since a join can match one twice.
type matches struct {
	width int
	zone  *time.Location
	// strict refuses a second match unless both delete. Otherwise the first one wins.
	strict bool
	seen   map[vector.Int128]match
	// repeated counts the rows that were matched more than once.
	repeated int64
}

type match struct {
	action   syntax.MergeAction
	repeated bool
}

func (x *execution) newMatches(table *catalog.Object, strictness string) *matches {
	return &matches{width: len(table.Table.Columns), zone: x.env.Zone, strict: x.session.settings.flag(strictness), seen: map[vector.Int128]match{}}
}

// first returns the rows of a batch whose target row has not been matched before.
func (m *matches) first(batch *vector.Batch, action syntax.MergeAction) (*vector.Batch, error) {
	rows := make([]int32, 0, batch.Len())
	for i := range batch.Len() {
		id := batch.Columns[m.width].Int128(i)
		earlier, seen := m.seen[id]
		switch {
		case !seen:
			m.seen[id], rows = match{action: action}, append(rows, int32(i))
		case m.strict && (action != syntax.MergeDelete || earlier.action != action):
			return nil, m.duplicate(batch.Row(i)[:m.width])
		case !earlier.repeated:
			m.seen[id] = match{action: earlier.action, repeated: true}
			m.repeated++
		}
	}
	return batch.Gather(rows), nil
}

func (m *matches) duplicate(row []vector.Value) error {
	values := make([]string, len(row))
	for i, value := range row {
		values[i] = expr.Display(value, m.zone)
	}
	return sqlerr.New(sqlerr.Data, "duplicate row detected during DML action: several source rows match the target row (%.200s)", strings.Join(values, ", "))
}
