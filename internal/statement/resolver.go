package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
)

// resolver is the catalog as the planner sees it from one schema.
type resolver struct {
	x       *execution
	context catalog.Context
}

func (x *execution) resolver() resolver { return resolver{x, x.session.Context()} }

// planning returns what the planner needs for the text of the statement.
func (x *execution) planning() planner.Context {
	planning := x.planningIn(x.session.Context())
	// The text of a definition outlives the variables of a script. That of CREATE TABLE AS is not kept.
	if _, fills := x.request.Statement.(*syntax.CreateTable); fills || !isDefinition(x.request.Statement) {
		planning.Binds = x.request.binds
	}
	return planning
}

// planningIn is planning for text whose names are read in another context.
func (x *execution) planningIn(context catalog.Context) planner.Context {
	return planner.Context{
		Catalog: resolver{x, context}, Library: x.instance.library, Env: x.env,
		Variable: x.session.variable, Parameters: x.request.Parameters, Run: x.rows,
	}
}

// Relation implements bind.Catalog.
func (r resolver) Relation(name []string) (*bind.Relation, error) {
	if inInformationSchema(r.context, name) {
		return r.informationView(name)
	}
	if relation := r.x.chained(name); relation != nil {
		return relation, nil
	}
	if tables := r.x.instance.attachment(name); tables != nil && r.x.rights.IsAdministrator() {
		return tables(name[len(name)-1])
	}
	object, err := r.x.catalog.Resolve(r.context, catalog.KindTable, name)
	if err != nil {
		return nil, err
	}
	if object.Stream != nil {
		return r.x.streamRelation(object)
	}
	return r.relationOf(object), r.x.rights.Require(access.Select, object)
}

func (r resolver) relationOf(object *catalog.Object) *bind.Relation {
	definitions := r.x.catalog
	relation := &bind.Relation{ID: uint64(object.ID), Name: object.Name, Columns: bindColumns(object.Columns()), Past: past{r, object}}
	if object.View != nil {
		relation.View = &bind.View{Query: object.View.Query, Catalog: resolver{r.x.asOwnerOf(object), definitions.ContextOf(object, object.View.Context)}}
		return relation
	}
	stored, _ := r.x.snapshot.Table(uint64(object.ID))
	relation.Table = &plan.Table{ID: uint64(object.ID), Name: object.Name, Rows: stored.Rows, Key: stored.Schema.Key}
	for _, key := range object.Table.Constraints {
		if key.Kind != catalog.ForeignKey {
			relation.Table.Unique = append(relation.Table.Unique, fields(key.Columns))
		}
	}
	if object.Dynamic != nil {
		relation.Pseudo = append(relation.Pseudo, r.x.regionColumn(object))
	}
	if object.HasRowTimestamps() {
		relation.Pseudo = append(relation.Pseudo, commitTimeColumn)
	}
	relation.Default = func(position int) (expr.Expr, error) { return r.defaultOf(object, object.Table.Columns[position]) }
	return relation
}

// fields returns column ids as plans and storage hold them.
func fields(ids []catalog.ColumnID) []uint32 {
	var converted []uint32
	for _, id := range ids {
		converted = append(converted, uint32(id))
	}
	return converted
}

// defaultOf returns the value of a column that an insert leaves out, or nil for NULL.
func (r resolver) defaultOf(object *catalog.Object, column catalog.Column) (expr.Expr, error) {
	switch {
	case column.IsIdentity():
		return expr.Assign(r.x.instance.nextValue(object.Name+"."+column.Name, column.Identity), column.Type, column.Name)
	case column.Default == "":
		return nil, nil
	}
	parsed, err := syntax.ParseExpr(column.Default)
	if err != nil {
		return nil, err
	}
	return r.x.asOwnerOf(object).resolver().bindDefault(parsed, column, r.x.catalog.ContextOf(object, column.Context))
}

// bindDefault binds a default, which outlives the session and so sees none of its variables.
func (r resolver) bindDefault(value syntax.Expr, column catalog.Column, context catalog.Context) (expr.Expr, error) {
	planning := r.x.planningIn(context)
	planning.Variable, planning.Parameters = nil, nil
	bound, err := planner.BindExpression(value, nil, planning)
	if err != nil {
		return nil, err
	}
	return expr.Assign(bound, column.Type, column.Name)
}

// Sequence implements bind.Catalog.
func (r resolver) Sequence(name []string) (expr.Expr, error) {
	object, err := r.x.catalog.Resolve(r.context, catalog.KindSequence, name)
	if err != nil {
		return nil, err
	}
	return r.x.instance.nextValue(object.Name, *object.Sequence), r.x.rights.Require(access.Usage, object)
}

// Function implements bind.Catalog.
func (r resolver) Function(name []string, args []expr.Expr) (expr.Expr, error) {
	switch {
	case slices.Equal(name, []string{"GET_DDL"}):
		return r.getDDL(args)
	case slices.Equal(name, []string{"SYSTEM$PIPE_STATUS"}):
		return r.pipeStatusCall(args)
	case slices.Equal(name, []string{"LAST_QUERY_ID"}):
		return r.x.lastQueryID(args)
	case slices.Equal(name, []string{"SYSTEM$STREAM_HAS_DATA"}):
		return r.streamHasData(args)
	case slices.Equal(name, []string{"GETVARIABLE"}):
		return r.x.getVariable(args)
	case len(name) == 1 && strings.HasPrefix(name[0], logFunction):
		return r.x.bindLog(name[0], args)
	default:
		return r.bindTaskFunction(name, args)
	}
}

// TableFunction implements bind.Catalog.
func (r resolver) TableFunction(name []string, args []bind.Argument) (*bind.Relation, error) {
	if slices.Equal(name, []string{handlerStats}) {
		return r.x.handlerStats(args)
	}
	if slices.Equal(name, []string{inferSchema}) {
		return r.inferSchema(args)
	}
	if inInformationSchema(r.context, name) && name[0] != "RESULT_SCAN" {
		return r.informationFunction(name, args)
	}
	if !slices.Equal(name, []string{"RESULT_SCAN"}) {
		return nil, r.refuseProcedure(name)
	}
	if len(args) > 1 {
		return nil, sqlerr.New(sqlerr.Invalid, "too many arguments for function RESULT_SCAN: expected 1, got %d", len(args))
	}
	if len(args) == 0 {
		return r.x.resultScan(expr.Int(-1))
	}
	return r.x.resultScan(args[0].Value)
}

// refuseProcedure explains a name in FROM that means only a procedure.
func (r resolver) refuseProcedure(name []string) error {
	procedures, _ := routine.Find(r.x.catalog, r.context, catalog.KindProcedure, name) // The binder reports a name that means nothing.
	if r.Overloads(name) != nil || !slices.ContainsFunc(procedures, func(p *catalog.Object) bool { return r.x.rights.Holds(access.Usage, p) }) {
		return nil
	}
	return sqlerr.New(sqlerr.Unsupported, "a procedure in FROM is not supported; CALL %s, and then select from TABLE(RESULT_SCAN(LAST_QUERY_ID()))", procedures[0].Name)
}
