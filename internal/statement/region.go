package statement

import (
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/immutable"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/refresh"
)

// regionOf returns the immutable region of a dynamic table, or nil if it has none.
func (in *Instance) regionOf(object *catalog.Object) (*immutable.Region, error) {
	if object.Dynamic.ImmutableWhere == "" {
		return nil, nil
	}
	written, err := syntax.ParseExpr(object.Dynamic.ImmutableWhere)
	if err != nil {
		return nil, err
	}
	return in.bindRegion(object, written)
}

// bindRegion sees the table's columns and the built-in functions, and nothing that could be redefined.
func (in *Instance) bindRegion(object *catalog.Object, written syntax.Expr) (*immutable.Region, error) {
	zone, err := datetime.LoadZone(object.Dynamic.Context.TimeZone)
	if err != nil {
		return nil, err
	}
	columns := columnsOfTable(object)
	predicate, err := planner.BindExpression(written, columns, planner.Context{Catalog: noObjects{}, Library: in.library, Env: &expr.Env{Zone: zone}})
	if err == nil {
		predicate, err = expr.Predicate(predicate)
	}
	if err != nil {
		return nil, sqlerr.Explain(sqlerr.Locate(err, written.Pos()), "invalid immutable region")
	}
	region, err := immutable.New(predicate, columns, zone)
	return region, sqlerr.Locate(err, written.Pos())
}

func columnsOfTable(object *catalog.Object) []expr.Column {
	var maker plan.ColumnMaker
	columns := make([]expr.Column, len(object.Table.Columns))
	for i, column := range object.Table.Columns {
		columns[i] = maker.New(column.Name, column.Type)
	}
	return columns
}

// noObjects is a catalog for expressions that may name none.
type noObjects struct{}

func (noObjects) Relation(name []string) (*bind.Relation, error) { return nil, cannotName(name) }
func (noObjects) Sequence(name []string) (expr.Expr, error)      { return nil, cannotName(name) }
func (noObjects) Function([]string, []expr.Expr) (expr.Expr, error) {
	return nil, nil
}

func (noObjects) TableFunction([]string, []bind.Argument) (*bind.Relation, error) {
	return nil, nil
}

func cannotName(name []string) error {
	return sqlerr.New(sqlerr.Invalid, "%s cannot be used here", strings.Join(name, "."))
}

// setRegion gives a table an immutable region, or with a nil predicate takes it away.
func (x *execution) setRegion(object *catalog.Object, where *syntax.Fragment) error {
	if object.Dynamic == nil {
		return sqlerr.New(sqlerr.Invalid, "only a dynamic table has an immutable region, and %s is a %s", object.Name, object.Kind)
	}
	old, err := x.instance.regionOf(object)
	if err != nil {
		return err
	}
	var region *immutable.Region
	var text string
	if where != nil {
		if region, err = x.instance.bindRegion(object, where.Expr); err != nil {
			return err
		}
		// A query that does not plan now has no rows to lose, and fails its refresh.
		if query, err := x.planDynamic(object); err == nil && len(query.Columns) == len(object.Table.Columns) {
			if err := region.CheckColumns(query.Root); err != nil {
				return sqlerr.Locate(err, where.Expr.Pos())
			}
		}
		text = where.Text
	}
	dynamic := object.Dynamic
	if text == dynamic.ImmutableWhere {
		return nil
	}
	dynamic.ImmutableWhere = text
	dynamic.Region.Version++
	clock, err := x.regionClock(object)
	if old != nil && (region == nil || !region.Covers(old, clock)) {
		dynamic.Region.ShrankAt = dynamic.Region.Version
	}
	return err
}

// checkRegionKeys refuses a relied-on key that lacks a column of the predicate,
// since a frozen row and an active one could then share it.
func (x *execution) checkRegionKeys(object *catalog.Object) error {
	region, err := x.instance.regionOf(object)
	if region == nil {
		return err
	}
	for _, key := range object.Table.Constraints {
		for position, column := range object.Table.Columns {
			if key.Rely && key.Kind != catalog.ForeignKey && region.Reads(position) && !slices.Contains(key.Columns, column.ID) {
				return sqlerr.New(sqlerr.Invalid, "the immutable region of %s reads column %s, which must then be in its %s", object.Name, column.Name, key.Kind)
			}
		}
	}
	return nil
}

// backfill returns the rows that a new table copies its immutable region from, or nil.
func (x *execution) backfill(object *catalog.Object, from syntax.Name, at *syntax.Moment) (plan.Node, error) {
	if from.IsZero() {
		return nil, nil
	}
	if object.Dynamic.ImmutableWhere == "" {
		return nil, sqlerr.At(from.Pos(), sqlerr.Invalid, "BACKFILL FROM copies the immutable region, so it needs IMMUTABLE WHERE")
	}
	source, err := x.resolve(catalog.KindTable, from)
	if err != nil {
		return nil, err
	}
	if source.Table == nil {
		return nil, wrongKind(source, catalog.KindTable, from)
	}
	if err := x.checkInitialized(source); err != nil {
		return nil, err
	}
	object.Dynamic.BackfillFrom = x.catalog.QualifiedName(source)
	everything, err := syntax.ParseQuery("SELECT * FROM " + syntax.QuoteName(x.catalog.Path(source)...))
	if err != nil {
		return nil, err
	}
	everything.Body.(*syntax.Select).From[0].(*syntax.Table).At = at
	if have, want := len(source.Table.Columns), len(object.Table.Columns); have != want {
		return nil, sqlerr.At(from.Pos(), sqlerr.Invalid, "cannot backfill the immutable region from %s: it has %d columns and not %d", source.Name, have, want)
	}
	for i, column := range source.Table.Columns {
		if at := slices.IndexFunc(object.Table.Columns, func(c catalog.Column) bool { return c.Name == column.Name }); at >= 0 && at != i {
			return nil, sqlerr.At(from.Pos(), sqlerr.Invalid, "cannot backfill the immutable region from %s: its column %s is in another place", source.Name, column.Name)
		}
	}
	query, err := planner.PlanAs(everything, bindColumns(object.Table.Columns), x.planning())
	if err != nil {
		return nil, sqlerr.Explain(err, "cannot backfill the immutable region from "+source.Name)
	}
	return query.Root, nil
}

func (x *execution) regionClock(object *catalog.Object) (time.Time, error) {
	progress, _, err := refresh.ProgressOf(x.snapshot, object.ID)
	return progress.RegionClock(object), err
}

// isFrozen returns METADATA$IS_IMMUTABLE over a dynamic table's columns.
func (x *execution) isFrozen(object *catalog.Object, columns []expr.Column) (expr.Expr, error) {
	region, err := x.instance.regionOf(object)
	if region == nil {
		return expr.False, err
	}
	clock, err := x.regionClock(object)
	if err != nil {
		return nil, err
	}
	return region.IsFrozen(columns, clock)
}

func (x *execution) regionColumn(object *catalog.Object) bind.PseudoColumn {
	return bind.PseudoColumn{
		Names:   []string{"METADATA$IS_IMMUTABLE", "METADATA$IS_FROZEN"},
		Compute: func(columns []expr.Column) (expr.Expr, error) { return x.isFrozen(object, columns) },
	}
}

// changeFrozen adds or takes away rows of a dynamic table, which must all be frozen.
func (w *tableWriter) changeFrozen(rows *vector.Batch) error {
	if w.frozen == nil {
		columns := columnsOfTable(w.table)
		predicate, err := w.x.isFrozen(w.table, columns)
		if err != nil {
			return err
		}
		if w.frozen, err = expr.CompileFilter(predicate, columns, w.x.env); err != nil {
			return err
		}
	}
	frozen, err := w.frozen(rows)
	if err != nil {
		return err
	}
	if len(frozen) < rows.Len() {
		return sqlerr.New(sqlerr.Invalid, "cannot change rows of dynamic table %s outside its immutable region (%s): they come from its query",
			w.table.Name, w.table.Dynamic.ImmutableWhere)
	}
	return w.tx.Apply(w.x.ctx, w.id, rows)
}
