package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// keyDeriver finds the unique keys that the queries of dynamic tables imply. It has those found so far, by table.
type keyDeriver struct {
	x     *execution
	found map[catalog.ID][]catalog.ColumnID
}

// derivedKey returns the fewest columns that are unique in a dynamic table, by its query and
// by the primary keys that it may rely on. A table whose query no longer plans has none.
func (x *execution) derivedKey(table *catalog.Object) []catalog.ColumnID {
	return keyDeriver{x, map[catalog.ID][]catalog.ColumnID{}}.keyOf(table)
}

func (d keyDeriver) keyOf(table *catalog.Object) []catalog.ColumnID {
	if key, known := d.found[table.ID]; known || table.Dynamic == nil {
		return key
	}
	d.found[table.ID] = nil
	query, err := d.x.planDynamic(table)
	if err != nil || len(query.Columns) != len(table.Table.Columns) {
		return nil
	}
	region, err := d.x.instance.regionOf(table)
	if err != nil {
		return nil
	}
	var best []catalog.ColumnID
	for _, columns := range plan.UniqueKeysGiven(query.Root, d.sourceKeys) {
		var key []catalog.ColumnID
		holds := true
		for position, output := range query.Columns {
			if slices.ContainsFunc(columns, func(c expr.Column) bool { return c.ID == output.ID }) {
				key = append(key, table.Table.Columns[position].ID)
			} else if region != nil && region.Reads(position) {
				holds = false // A frozen row and an active one could share the key.
			}
		}
		if holds && (best == nil || len(key) < len(best)) {
			best = key
		}
	}
	d.found[table.ID] = best
	return best
}

func (d keyDeriver) sourceKeys(source *plan.Table) (keys [][]uint32) {
	table := d.x.catalog.Get(catalog.ID(source.ID))
	for _, key := range table.Table.Constraints {
		if key.Kind == catalog.PrimaryKey && key.Rely {
			keys = append(keys, fields(key.Columns))
		}
	}
	if key := d.keyOf(table); key != nil {
		keys = append(keys, fields(key))
	}
	return keys
}
