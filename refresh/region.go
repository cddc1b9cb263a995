package refresh

import (
	"context"
	"slices"
	"time"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// RegionProgress is the part of a table's Progress that is about its immutable region.
type RegionProgress struct {
	// Version is that of the definition, as of the last refresh, and Clock what its predicate reads from then on.
	Version int       `json:",omitzero"`
	Clock   time.Time `json:",omitzero"`
	// StateVersion and StateClock say which active rows the operators' state is for.
	StateVersion int       `json:",omitzero"`
	StateClock   time.Time `json:",omitzero"`
}

// RegionClock returns the time that the predicate of a table's immutable region now reads.
func (p Progress) RegionClock(table *catalog.Object) time.Time {
	if p.Region.Version != table.Dynamic.Region.Version {
		return p.DataTimestamp
	}
	return p.Region.Clock
}

// regionShrank reports whether rows that the last refresh left alone may be active now.
func (p Progress) regionShrank(table *catalog.Object) bool {
	return p.Region.Version < table.Dynamic.Region.ShrankAt
}

// regionClock returns the time that the predicate reads during the step.
func (s *step) regionClock() time.Time {
	if s.first() {
		return s.dataTimestamp
	}
	return s.last.RegionClock(s.node.table)
}

// advanceRegion fills in the region's progress, once the action is known.
func (s *step) advanceRegion() (err error) {
	s.next.Region = s.last.Region
	next := &s.next.Region
	next.Version = s.node.table.Dynamic.Region.Version
	if s.record.Action != NoData {
		next.StateVersion = next.Version
	}
	if s.node.plan.region == nil {
		return nil
	}
	if s.record.Action != NoData {
		next.StateClock = s.regionClock()
	}
	next.Clock, err = s.node.plan.region.Advance(s.regionClock(), s.dataTimestamp)
	return err
}

// activePlan returns the plan of the step, and the predicates in it that drop changes to frozen rows.
func (s *step) activePlan() (root plan.Node, gates []expr.Expr, err error) {
	switch p, clock := s.node.plan, s.regionClock(); {
	case p.region == nil || s.computesFrozenRows() && !p.incremental:
		return p.root, nil, nil
	case !p.incremental:
		root, err = p.region.Active(p.root, clock)
		return root, nil, err
	case s.initial():
		root, _, err = p.region.ActiveChanges(p.root, clock, clock)
		return root, nil, err
	default:
		return p.region.ActiveChanges(p.root, s.last.Region.StateClock, clock)
	}
}

func (s *step) computesFrozenRows() bool { return s.first() && s.node.table.Dynamic.BackfillFrom == "" }

// startOver leaves the table with just its frozen rows, for a step that computes all the active ones.
func (s *step) startOver(ctx context.Context, tx *storage.Tx) error {
	p, clock := s.node.plan, s.regionClock()
	stored, exists := s.latest.Table(s.id)
	w := rowWriter{refresher: s.refresher, tx: tx, table: s.node.table, step: incremental.Step{Env: p.envAt(s.dataTimestamp), Source: Rows(s.latest)}}
	if p.region != nil && exists && !s.computesFrozenRows() && slices.Equal(stored.Schema.Identity, p.schema.Identity) {
		active, err := p.region.Active(scanOf(s.node.table), clock)
		if err != nil {
			return err
		}
		return w.remove(ctx, active)
	}
	if _, err := tx.Clear(ctx, s.latest, s.id); err != nil || p.region == nil {
		return err
	}
	source := scanOf(s.node.table)
	switch {
	case s.node.backfill != nil:
		source, w.step.Source = s.node.backfill, Rows(s.snapshot)
	case s.computesFrozenRows() && p.incremental:
		source, w.step.Source = p.Root, s.sources
	case s.computesFrozenRows():
		return nil // One run computes them with the active ones, so that a RANDOM() is drawn once.
	}
	frozen, err := p.region.Frozen(source, clock)
	if err != nil {
		return err
	}
	return w.add(ctx, frozen)
}

// dropped counts the changes that the gates held back.
func dropped(operators []incremental.OperatorStats, gates []expr.Expr) (changes int64) {
	for _, operator := range operators {
		if filter, ok := operator.Node.(*plan.Filter); ok && slices.Contains(gates, filter.Predicate) {
			changes += operator.RowsIn - operator.RowsOut
		}
	}
	return changes
}

// scanOf returns a plan for a table's stored rows.
func scanOf(table *catalog.Object) plan.Node {
	var columns plan.ColumnMaker
	scan := &plan.Scan{Table: &plan.Table{ID: uint64(table.ID), Name: table.Name}, Fields: allColumns(table.Table)}
	for _, column := range table.Table.Columns {
		scan.Output = append(scan.Output, columns.New(column.Name, column.Type))
	}
	return scan
}

// rowWriter writes the results of one-off plans to a dynamic table.
type rowWriter struct {
	refresher *Refresher
	tx        *storage.Tx
	table     *catalog.Object
	step      incremental.Step
}

func (w rowWriter) add(ctx context.Context, rows plan.Node) error {
	return w.run(ctx, rows, func(batch *vector.Batch) error { return w.tx.Apply(ctx, uint64(w.table.ID), batch) })
}

func (w rowWriter) remove(ctx context.Context, rows plan.Node) error {
	return w.run(ctx, rows, func(batch *vector.Batch) error { return w.tx.Apply(ctx, uint64(w.table.ID), batch.Negate()) })
}

func (w rowWriter) run(ctx context.Context, rows plan.Node, emit func(*vector.Batch) error) error {
	w.step.Scratch = w.refresher.store.Scratch()
	_, err := incremental.Run(ctx, rows, w.step, emit)
	return err
}
