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
