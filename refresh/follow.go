package refresh

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// outgrows reports whether a query gives other columns than its table has, or wider ones.
func outgrows(query *planner.Query, table *catalog.Object) bool {
	return !slices.EqualFunc(query.Columns, table.Table.Columns, func(output expr.Column, column catalog.Column) bool {
		return (table.Dynamic.HasColumnList || output.Name == column.Name) &&
			output.Type.Precision <= column.Type.Precision && output.Type.Length <= column.Type.Length
	})
}

// follow gives the table the columns that its query now has, and plans it
// again. An upstream table may have gained or lost some earlier in this very round.
func (s *step) follow(ctx context.Context) error {
	n := s.node
	if n.publish != nil || !n.plan.outgrown && !slices.ContainsFunc(n.upstreams, func(upstream *node) bool { return upstream.followed }) {
		return nil
	}
	definitions, err := s.refresher.options.Follow(ctx, n.table.ID)
	if err != nil {
		return err
	}
	table, err := dynamicTable(definitions, n.table.ID)
	if err != nil {
		return err
	}
	n.followed = table != n.table
	p, err := s.refresher.plan(definitions, table)
	if err != nil {
		return err
	}
	if p.outgrown || !slices.EqualFunc(p.Dependencies, n.plan.Dependencies, func(a, b bind.Dependency) bool { return a.ID == b.ID }) {
		return sqlerr.New(sqlerr.Conflict, "a source was redefined during the refresh")
	}
	// Others read the round's node while this one runs.
	s.node = &node{table: table, plan: p, upstreams: n.upstreams, position: n.position}
	s.latest.Close()
	s.latest = s.refresher.store.Snapshot()
	return nil
}

// Selection describes a plan that only picks rows and columns of one table. Such a
// plan has no state, so it can gain, lose and widen columns without starting over.
type Selection struct {
	// Rows identifies the query, the source and the predicate.
	Rows string
	// Fields has the source's column behind each of the table's.
	Fields map[catalog.ColumnID]catalog.ColumnID
	Source catalog.ID
	// LastField is the highest id that a column of the source has had.
	LastField catalog.ColumnID
}

// selectionOf returns nil if the plan does more than a Selection.
func selectionOf(definitions *catalog.Snapshot, table *catalog.Object, p *tablePlan) *Selection {
	input, items := p.root, plan.PassThrough(p.root.Columns())
	if project, is := input.(*plan.Project); is {
		input, items = project.Input, project.Items
	}
	predicate := expr.True
	if filter, is := input.(*plan.Filter); is {
		input, predicate = filter.Input, filter.Predicate
	}
	scan, is := input.(*plan.Scan)
	if !is || !p.incremental || p.region != nil || expr.ClassOf(predicate) != expr.Immutable {
		return nil
	}
	source := definitions.Get(catalog.ID(scan.Table.ID))
	selection := &Selection{Fields: map[catalog.ColumnID]catalog.ColumnID{}, Source: source.ID, LastField: source.Table.LastColumnID}
	for i, item := range items {
		column, plain := item.Expr.(expr.Column)
		if !plain {
			return nil
		}
		selection.Fields[table.Table.Columns[i].ID] = catalog.ColumnID(scan.Fields[plan.Position(scan.Output, column.ID)])
	}
	tested := &plan.Scan{Table: scan.Table, Output: expr.Columns(predicate)}
	for _, column := range tested.Output {
		tested.Fields = append(tested.Fields, scan.Fields[plan.Position(scan.Output, column.ID)])
	}
	rows := fmt.Append(nil, planner.Fingerprint(&plan.Filter{Input: tested, Predicate: predicate}), p.env.Location(), table.Dynamic.Query)
	selection.Rows = fmt.Sprintf("%x", sha256.Sum256(rows))
	return selection
}

// selectsAsBefore reports whether the stored rows are what the new plan gives
// at the last frontier: any new column is new in the source too, and NULL in its older rows.
func (s *step) selectsAsBefore() bool {
	was, is := s.last.Selection, s.next.Selection
	if was == nil || is == nil || was.Rows != is.Rows || was.Source != is.Source {
		return false
	}
	source, _ := s.sources[uint64(is.Source)].Table(uint64(is.Source))
	for column, field := range is.Fields {
		before, kept := was.Fields[column]
		startsNull := field > was.LastField && slices.ContainsFunc(source.Schema.Columns, func(stored storage.Column) bool {
			return stored.ID == uint32(field) && stored.Default == nil
		})
		if kept && field != before || !kept && !startsNull {
			return false
		}
	}
	return true
}
