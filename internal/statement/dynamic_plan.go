package statement

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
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

// planStored plans the stored query of a dynamic table, for the columns that it has or is about to get.
func (in *Instance) planStored(definitions *catalog.Snapshot, object *catalog.Object) (*planner.Query, expr.Env, error) {
	x, err := in.executionFor(definitions, object)
	if err != nil {
		return nil, expr.Env{}, err
	}
	defer x.snapshot.Close()
	query, _, err := x.planAsTable(object)
	return query, *x.env, err
}

// executionFor starts a session that has only what a dynamic table's definition recorded. The caller closes its snapshot.
func (in *Instance) executionFor(definitions *catalog.Snapshot, object *catalog.Object) (*execution, error) {
	dynamic := object.Dynamic
	stored := definitions.ContextOf(object, dynamic.Context)
	zone, err := datetime.LoadZone(stored.TimeZone)
	if err != nil {
		return nil, err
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
	x.limitTo(access.OfRole(definitions, object.Owner))
	return x, nil
}

// planAsTable also returns the definition whose columns the plan gives, which is a new one if the table must follow its sources.
func (x *execution) planAsTable(object *catalog.Object) (*planner.Query, *catalog.Object, error) {
	written, err := syntax.ParseQuery(object.Dynamic.Query)
	if err != nil {
		return nil, nil, err
	}
	planning := x.planning()
	planning.Run, planning.JoinOrder = nil, object.Dynamic.JoinOrder
	query, err := planner.Plan(written, planning)
	if err != nil {
		return nil, nil, err
	}
	if object, err = x.following(object, query.Columns); err != nil {
		return nil, nil, err
	}
	if !slices.EqualFunc(query.Columns, object.Table.Columns, func(a expr.Column, b catalog.Column) bool { return a.Type == b.Type }) {
		query, err = planner.PlanAs(written, bindColumns(object.Table.Columns), planning)
	}
	return query, object, err
}
