package refresh

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// Check recomputes a dynamic table at its data timestamp, with no stored state and outside its immutable region.
// It returns how many of the query's rows the table lacks, and how many it has beyond them.
func (r *Refresher) Check(ctx context.Context, id catalog.ID) (missing, extra int64, err error) {
	var snapshot *storage.Snapshot
	definitions := r.options.Catalog.Pin(func() { snapshot = r.store.Snapshot() })
	defer snapshot.Close()
	table, err := dynamicTable(definitions, id)
	if err != nil {
		return 0, 0, err
	}
	progress, err := initializedProgress(snapshot, table)
	if err != nil {
		return 0, 0, err
	}
	p, err := r.plan(definitions, table)
	if err != nil {
		return 0, 0, err
	}
	if p.fingerprint != progress.Fingerprint {
		return 0, 0, sqlerr.New(sqlerr.Invalid, "cannot check dynamic table %s: a source has been redefined since its last refresh; refresh it first", table.Name)
	}
	if progress.regionShrank(table) {
		return 0, 0, sqlerr.New(sqlerr.Invalid, "cannot check dynamic table %s: its immutable region has changed since its last refresh; refresh it first", table.Name)
	}
	expected, err := p.expected(table, progress)
	if err != nil {
		return 0, 0, err
	}
	maps.DeleteFunc(progress.Frontier, func(source uint64, consumed storage.Version) bool {
		info, stored := snapshot.Table(source)
		return !stored || info.Version == consumed
	})
	past, err := snapshot.Rewind(ctx, progress.Frontier)
	if err != nil {
		return 0, 0, fmt.Errorf("cannot read the sources of dynamic table %s at its data timestamp: %w", table.Name, err)
	}
	defer past.Close()
	return snapshot.Compare(ctx, uint64(id), func(emit func(*vector.Batch) error) error {
		step := incremental.Step{Env: p.envAt(progress.DataTimestamp), Source: Rows(past), Scratch: r.store.Scratch()}
		_, err := incremental.Run(ctx, expected, step, emit)
		return err
	})
}

// CheckRepeatable fails if a dynamic table's query may give other rows when Check runs it again.
func (r *Refresher) CheckRepeatable(id catalog.ID) error {
	definitions := r.options.Catalog.Snapshot()
	table, err := dynamicTable(definitions, id)
	if err != nil {
		return err
	}
	p, err := r.plan(definitions, table)
	if err != nil {
		return err
	}
	if p.readsExternal || slices.ContainsFunc(p.Uses, func(use matrix.Use) bool { return slices.Contains(unrepeatable, use.Construct) }) {
		return sqlerr.New(sqlerr.Invalid, "its query does not give the same rows each time")
	}
	return nil
}

var unrepeatable = []matrix.Construct{matrix.Volatile, matrix.Sequence, matrix.Sample, matrix.FlattenSeq}

// expected returns a plan for what a table should hold: the active rows of its query, and its own frozen ones.
func (p *tablePlan) expected(table *catalog.Object, progress Progress) (plan.Node, error) {
	if p.region == nil {
		return p.Root, nil
	}
	active, err := p.region.Active(p.Root, progress.RegionClock(table))
	if err != nil {
		return nil, err
	}
	frozen, err := p.region.Frozen(scanOf(table), progress.RegionClock(table))
	return &plan.Union{Branches: []plan.Node{active, frozen}, Output: p.Root.Columns()}, err
}
