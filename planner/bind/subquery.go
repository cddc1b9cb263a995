package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// subquery is a query inside an expression.
type subquery struct {
	place
	rows *reusable
	// operands are what ANY compares with each row.
	operands []expr.Expr
}

// subquery binds the query of a construct. It must have the given number of columns, unless that is 0.
func (s *scope) subquery(query *syntax.Query, construct string, width int) subquery {
	p := at(query)
	s.clause.admit(p, hasSubquery, construct)
	rows := s.reusable(func() relation { return s.query(query) })
	if got := len(rows.first.fields); width > 0 && got != width {
		panic(p.invalid("the subquery has %d columns, but must have %d", got, width))
	}
	s.use(matrix.Subquery, construct, p)
	return subquery{place: p, rows: rows}
}

// inputs returns what the subquery reads of the queries around it.
func (q subquery) inputs() []expr.Expr { return slices.Concat(q.operands, valuesOf(q.rows.outer)) }

// open returns a use of the query that reads the pipeline's output.
func (q subquery) open(p *pipeline) plan.Node { return mapExprs(q.rows.take().node, p.resolve) }

// summarize joins each row to the one row of some aggregates over the subquery's rows.
func (p *pipeline) summarize(rows plan.Node, calls ...plan.AggregateCall) {
	p.join(plan.InnerJoin, &plan.Aggregate{Input: rows, Calls: calls}, nil)
}

func (p *pipeline) join(kind plan.JoinKind, right plan.Node, condition expr.Expr) *plan.Join {
	join := newJoin(kind, p.output(), right, condition)
	p.node = join
	return join
}

// mark returns a column that says whether a row has a match.
func (p *pipeline) mark(right plan.Node, condition expr.Expr) expr.Column {
	join := p.join(plan.MarkJoin, right, condition)
	join.Mark = p.maker.New("MATCHED", vector.BooleanType)
	return join.Mark
}

// scalarSubquery is one column of a query's only row, or NULL if it has none.
type scalarSubquery struct {
	subquery
	position int
}

// rowSubquery returns the values of a query's only row.
func (s *scope) rowSubquery(e *syntax.Subquery, width int) []expr.Expr {
	q := s.subquery(e.Query, "scalar", width)
	values := make([]expr.Expr, width)
	for i, f := range q.rows.first.fields {
		values[i] = s.standIn(f.name, f.column.Type, scalarSubquery{q, i}, hasSubquery|s.block.traitsOf(q.inputs()...))
	}
	return values
}

func (q scalarSubquery) compute(p *pipeline) expr.Expr {
	rows := q.open(p)
	value := rows.Columns()[q.position]
	switch atMostOne, exactlyOne := singleRow(q.rows.first.node); {
	case exactlyOne:
		p.join(plan.InnerJoin, rows, nil)
	case atMostOne:
		p.join(plan.LeftJoin, rows, nil)
	default:
		count, only := p.call(plan.Count), p.call(plan.Min, value)
		p.summarize(rows, count, only)
		return expr.SingleRow(count.Result, only.Result)
	}
	return value
}

// singleRow reports what the shape of a plan proves about its number of rows.
func singleRow(node plan.Node) (atMostOne, exactlyOne bool) {
	switch node := node.(type) {
	case *plan.Project, *plan.Sort:
		return singleRow(node.Inputs()[0])
	case *plan.Filter:
		atMostOne, _ = singleRow(node.Input)
	case *plan.Limit:
		atMostOne = node.Count <= 1
	case *plan.TopK:
		atMostOne = node.Count <= 1 && len(node.Partition) == 0 && node.Ranking == plan.RowNumber
	case *plan.Aggregate:
		exactlyOne = len(node.Keys) == 0
	case *plan.Values:
		exactlyOne = len(node.Rows) == 1
	}
	return atMostOne || exactlyOne, exactlyOne
}

// anySubquery is operands op ANY (query), or with no operands, EXISTS (query).
type anySubquery struct {
	subquery
	op expr.CompareOp
}

func (s *scope) anySubquery(construct string, op expr.CompareOp, operands []expr.Expr, query *syntax.Query) expr.Expr {
	q := s.subquery(query, construct, len(operands))
	q.operands = operands
	return s.standIn(construct, vector.BooleanType, anySubquery{q, op}, hasSubquery|s.block.traitsOf(q.inputs()...))
}

func (s *scope) quantified(e *syntax.Quantified) expr.Expr {
	op, operands := comparisons[e.Op], s.row(e.Operand)
	if e.All {
		return expr.Not(s.anySubquery("ALL", op.Negate(), operands, e.Query))
	}
	return s.anySubquery("ANY", op, operands, e.Query)
}

func (q anySubquery) compute(p *pipeline) expr.Expr {
	if q.extremesDecide() {
		return q.compareWithExtremes(p)
	}
	matched := p.mark(q.match(p))
	if len(q.operands) == 0 {
		return matched
	}
	return expr.Or(matched, unknownIf(q.undecided(p)))
}

// unknownIf is NULL where a condition is true, and FALSE where it is false.
func unknownIf(condition expr.Expr) expr.Expr {
	return expr.And(condition, expr.Null(vector.BooleanType))
}

// match returns the subquery's rows, and the comparison with one of them.
func (q anySubquery) match(p *pipeline) (plan.Node, expr.Expr) {
	operands, rows := each(q.operands, p.resolve), q.open(p)
	if len(operands) == 0 {
		return rows, nil
	}
	return rows, q.compareRows(q.op, operands, valuesOf(rows.Columns()))
}

// undecided returns whether the comparison is NULL for some row of the subquery. It is never NULL itself.
func (q anySubquery) undecided(p *pipeline) expr.Expr {
	rows, comparison := q.match(p)
	if len(q.operands) > 1 || q.hasVariant() {
		return p.mark(rows, expr.IsNull(comparison))
	}
	rows, hasNull := p.findNulls(rows)
	p.summarize(rows, hasNull)
	return meetsNull(p.resolve(q.operands[0]), hasNull.Result)
}

// hasVariant reports whether a side can be a JSON null, which turns NULL only when it is cast for the comparison.
func (q anySubquery) hasVariant() bool {
	left, right := q.operands[0].ResultType().Kind, q.rows.first.fields[0].column.Type.Kind
	return left != right && (left == vector.Variant || right == vector.Variant)
}

// findNulls returns rows of one column with another added, and an aggregate over
// them: whether the first has a NULL, or NULL if there are no rows. Unlike a
// count it seldom changes, so a refresh seldom has to revisit the outer rows.
func (b *binder) findNulls(rows plan.Node) (plan.Node, plan.AggregateCall) {
	isNull := b.item("IS_NULL", expr.IsNull(rows.Columns()[0]))
	return &plan.Project{Input: rows, Items: append(plan.PassThrough(rows.Columns()), isNull)}, b.call(plan.Max, isNull.Column)
}

func meetsNull(operand expr.Expr, hasNull expr.Column) expr.Expr {
	return expr.And(expr.Not(expr.IsNull(hasNull)), expr.Or(hasNull, expr.IsNull(operand)))
}

// extremesDecide reports whether it is enough to compare with the least and the greatest row.
func (q anySubquery) extremesDecide() bool {
	column := q.rows.first.fields[0].column
	return q.op != expr.Eq && len(q.operands) == 1 &&
		q.operands[0].ResultType().Kind == column.Type.Kind && sortsByEncoding(column)
}

func sortsByEncoding(e expr.Expr) bool { return expr.Equal(expr.ComparisonKey(e), e) }

func (q anySubquery) compareWithExtremes(p *pipeline) expr.Expr {
	operand := p.resolve(q.operands[0])
	rows, hasNull := p.findNulls(q.open(p))
	calls := []plan.AggregateCall{hasNull}
	outcomes := []expr.Expr{unknownIf(meetsNull(operand, hasNull.Result))}
	compareWith := func(function plan.AggregateFunction) {
		extreme := p.call(function, rows.Columns()[0])
		calls = append(calls, extreme)
		outcomes = append(outcomes, q.is(q.must(expr.Compare(q.op, operand, extreme.Result)), true))
	}
	if q.op != expr.Lt && q.op != expr.Le {
		compareWith(plan.Min)
	}
	if q.op != expr.Gt && q.op != expr.Ge {
		compareWith(plan.Max)
	}
	p.summarize(rows, calls...)
	return expr.Or(outcomes...)
}

// filterByJoin applies a conjunct that is [NOT] EXISTS or [NOT] IN as a semi or
// anti join. It reports false, and does nothing, for any other.
func (p *pipeline) filterByJoin(conjunct expr.Expr) bool {
	kind := plan.SemiJoin
	if not, ok := conjunct.(*expr.NotExpr); ok {
		kind, conjunct = plan.AntiJoin, not.Arg
	}
	column, _ := conjunct.(expr.Column)
	q, ok := p.block.deferred[column.ID].(anySubquery)
	if !ok || q.extremesDecide() {
		return false
	}
	rows, comparison := q.match(p)
	p.join(kind, rows, comparison)
	if kind == plan.AntiJoin && len(q.operands) > 0 {
		p.keep(expr.Not(q.undecided(p)))
	}
	return true
}
