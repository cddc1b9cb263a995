package refresh

import (
	"fmt"
	"slices"
	"time"

	"github.com/dyntab/dyntab/immutable"
	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/temporal"
	"github.com/dyntab/dyntab/storage"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// tablePlan is all that follows from a dynamic table's definition. It never changes.
type tablePlan struct {
	*planner.Query
	// root is the query's plan as refreshes run it.
	root plan.Node
	// region is nil if the table has no immutable region.
	region *immutable.Region
	env    expr.Env
	schema storage.Schema
	// fingerprint changes whenever the stored rows or state may no longer suit the plan.
	fingerprint string
	incremental bool
	// selection is nil unless that is all the plan does.
	selection *Selection
	// outgrown says that the table must get other columns first. Such a plan has only its Query.
	outgrown bool
	// readsClock and readsExternal say that the result can change when no stored table has.
	readsClock, readsExternal bool
}

func (r *Refresher) plan(definitions *catalog.Snapshot, table *catalog.Object) (p *tablePlan, err error) {
	if p := r.plans.find(definitions, table); p != nil {
		return p, nil
	}
	defer sqlerr.Recover(&err)
	query, env, err := r.options.Plan(definitions, table)
	if err != nil {
		return nil, err
	}
	if outgrows(query, table) {
		return &tablePlan{Query: query, outgrown: true}, nil
	}
	p = &tablePlan{Query: query, root: query.Root, env: env, schema: schemaOf(table.Table, query.Root), incremental: table.Dynamic.Mode != catalog.Full}
	p.schema.Timestamped = table.HasRowTimestamps()
	if table.Dynamic.ImmutableWhere != "" {
		// A frozen row may share a derived key with an active one, or through DML with another frozen one.
		p.schema.Identity = allColumns(table.Table)
		if p.region, err = r.options.Region(table); err != nil {
			return nil, err
		}
	}
	p.fingerprint = fmt.Sprint(planner.Fingerprint(query.Root), " ", incremental.StateVersion, arrangement.FormatVersion,
		p.incremental, allColumns(table.Table), " ", env.Location().String())
	p.readsClock = slices.ContainsFunc(query.Uses, func(use matrix.Use) bool {
		return use.Construct == matrix.Clock || use.Construct == matrix.ClockInFilter
	})
	if p.readsClock && p.incremental {
		p.root = temporal.Maintain(query.Root)
	}
	if erasures := timestampErasures(definitions, query.Root); erasures != nil {
		p.fingerprint += fmt.Sprint(erasures)
	} else {
		p.selection = selectionOf(definitions, table, p)
	}
	plan.Walk(query.Root, func(node plan.Node) {
		_, external := node.(*plan.External)
		p.readsExternal = p.readsExternal || external
	})
	if definitions == r.options.Catalog.Snapshot() && !p.readsExternal && definitions.Get(table.ID) == table {
		r.plans.add(definitions, table, p)
	}
	return p, nil
}

// timestampErasures says, for each scan that reads commit times, how often its table's were erased. That is in no log.
func timestampErasures(definitions *catalog.Snapshot, root plan.Node) (counts []int) {
	plan.Walk(root, func(node plan.Node) {
		if scan, is := node.(*plan.Scan); is && slices.Contains(scan.Fields, storage.CommitTime) {
			counts = append(counts, definitions.Get(catalog.ID(scan.Table.ID)).Table.TimestampErasures)
		}
	})
	return counts
}

// schemaOf orders a table's rows by its clustering key and then by its derived
// key, so that a change to neighbouring groups touches neighbouring rows.
func schemaOf(table *catalog.Table, root plan.Node) storage.Schema {
	schema := storage.Schema{Derived: true}
	for _, id := range table.Key {
		schema.Key = append(schema.Key, uint32(id))
	}
	unique, derived := planner.UniqueKey(root)
	for position, column := range table.Columns {
		id := uint32(column.ID)
		schema.Columns = append(schema.Columns, storage.Column{ID: id, Type: column.Type})
		if !derived || slices.Contains(unique, position) {
			schema.Identity = append(schema.Identity, id)
		}
		if slices.Contains(unique, position) && !slices.Contains(schema.Key, id) {
			schema.Key = append(schema.Key, id)
		}
	}
	// The first column is often a serial number or a time. In its order new rows share a few blocks; by hash they would touch all.
	if first := schema.Columns[0]; len(schema.Key) == 0 && first.Type.Kind.Layout() == vector.Ints {
		schema.Key = []uint32{first.ID}
	}
	return schema
}

func allColumns(table *catalog.Table) []uint32 {
	ids := make([]uint32, len(table.Columns))
	for i, column := range table.Columns {
		ids[i] = uint32(column.ID)
	}
	return ids
}

func (p *tablePlan) envAt(dataTimestamp time.Time) *expr.Env {
	env := p.env
	env.Now = dataTimestamp
	return &env
}
