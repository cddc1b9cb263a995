package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/statement/monitor"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

// Overloads implements bind.FunctionCatalog.
func (r resolver) Overloads(name []string) routine.Overloads {
	overloads, _ := routine.Find(r.x.catalog, r.context, catalog.KindFunction, name) // The binder has other places to look.
	return overloads
}

// hasFunction reports whether a name means a user's function. It is quick for a built-in one.
func (r resolver) hasFunction(name []string) bool {
	_, builtIn := r.x.instance.library.Lookup(name[0])
	return (!builtIn || len(name) > 1) && r.Overloads(name) != nil
}

// Load implements bind.FunctionCatalog.
func (r resolver) Load(object *catalog.Object) (*udf.Function, bind.Catalog, error) {
	if parent := r.x.catalog.Get(object.Parent); parent != nil && parent.Model != nil {
		return r.loadMethod(parent, object)
	}
	if err := r.x.rights.Require(access.Usage, object); err != nil {
		return nil, nil, err
	}
	function, err := r.x.load(object)
	return function, resolver{r.x.asOwnerOf(object), r.x.catalog.ContextOf(object, catalog.Context{})}, err
}

const handlerStats = "GET_QUERY_HANDLER_STATS"

// handlerStats lists the calls of handlers by one of the session's statements, which unless named is the last.
func (x *execution) handlerStats(args []bind.Argument) (*bind.Relation, error) {
	given, err := x.arguments(handlerStats, []monitor.Parameter{{Name: "QUERY_ID", Type: vector.VarcharType}}, args)
	if err != nil {
		return nil, err
	}
	results := x.session.history.results
	i := len(results) - 1
	if len(args) > 0 {
		i = slices.IndexFunc(results, func(past *pastResult) bool { return past.queryID == given["QUERY_ID"].Str })
	}
	if i < 0 {
		return nil, sqlerr.New(sqlerr.NotFound, "statement '%s' does not exist among the last %d of this session", given["QUERY_ID"].Str, maxKeptStatements)
	}
	rows := reportOf("FUNCTION_NAME, METHOD, CALLS NUMBER, MICROSECONDS NUMBER")
	for _, method := range results[i].handlers.Methods() {
		rows.addRecord(metadata.Record{
			"function_name": method.Function, "method": method.Method, "calls": method.Calls, "microseconds": method.Time.Microseconds(),
		})
	}
	return fixedRelation(handlerStats, rows.columns, rows.rows), nil
}
