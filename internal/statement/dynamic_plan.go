package statement

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/matrix"
)

// planRefresh plans a dynamic table for package refresh. It fails if a view has
// changed the query into one that the table's refresh mode cannot keep.
func (in *Instance) planRefresh(definitions *catalog.Snapshot, object *catalog.Object) (*planner.Query, expr.Env, error) {
	query, env, err := in.planStored(definitions, object)
	if err != nil {
		return nil, env, err
	}
	_, err = matrix.Decide(query.Uses, matrix.Dyntab, modeRequests[object.Dynamic.Mode])
	return query, env, err
}

// planDynamic plans a dynamic table as its refreshes do.
func (x *execution) planDynamic(object *catalog.Object) (*planner.Query, error) {
	query, _, err := x.instance.planStored(x.catalog, object)
	return query, err
}

// planStored plans the stored query of a dynamic table, in a session that has only what the definition recorded.
func (in *Instance) planStored(definitions *catalog.Snapshot, object *catalog.Object) (*planner.Query, expr.Env, error) {
	dynamic := object.Dynamic
	stored := definitions.ContextOf(object, dynamic.Context)
	zone, err := datetime.LoadZone(stored.TimeZone)
	if err != nil {
		return nil, expr.Env{}, err
	}
	session := &Session{
		instance: in, user: "SYSTEM", role: object.Owner, warehouse: dynamic.Warehouse, database: stored.Database, schema: stored.Schema,
		settings: settings{"TIMEZONE": stored.TimeZone}, zone: zone, variables: map[string]variable{},
	}
	for name, text := range dynamic.Variables {
		session.variables[name] = variable{value: vector.VarcharValue(text)}
	}
	x := &execution{
		ctx: context.Background(), instance: in, session: session, env: session.newEnv(),
		catalog: definitions.For(0), snapshot: in.store.Snapshot(),
	}
	defer x.snapshot.Close()
	x.limitTo(access.OfRole(definitions, object.Owner))
	query, err := x.planAsTable(object)
	return query, *x.env, err
}

func (x *execution) planAsTable(object *catalog.Object) (*planner.Query, error) {
	written, err := syntax.ParseQuery(object.Dynamic.Query)
	if err != nil {
		return nil, err
	}
	planning := x.planning()
	planning.Run, planning.JoinOrder = nil, object.Dynamic.JoinOrder
	query, err := planner.Plan(written, planning)
	if err != nil {
		return nil, err
	}
	if err := checkColumns(object, query.Columns); err != nil {
		return nil, err
	}
	if slices.EqualFunc(query.Columns, object.Table.Columns, func(a expr.Column, b catalog.Column) bool { return a.Type == b.Type }) {
		return query, nil
	}
	return planner.PlanAs(written, bindColumns(object.Table.Columns), planning)
}

// checkColumns fails if a source has changed so that the table's columns would mislabel or round the query's values.
func checkColumns(object *catalog.Object, outputs []expr.Column) error {
	changed := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s must be replaced, since its query now gives "+format, append([]any{object.Name}, args...)...)
	}
	columns := object.Table.Columns
	if len(outputs) != len(columns) {
		return changed("%d columns and not %d", len(outputs), len(columns))
	}
	for i, column := range columns {
		now := storedType(outputs[i].Type)
		switch {
		case !object.Dynamic.HasColumnList && outputs[i].Name != column.Name:
			return changed("column %s in the place of %s", outputs[i].Name, column.Name)
		case !slices.Contains(object.Dynamic.TypedColumns, column.ID) && (now.Kind != column.Type.Kind || now.Scale > column.Type.Scale):
			return changed("%s and not %s in column %s", now, column.Type, column.Name)
		}
	}
	return nil
}
