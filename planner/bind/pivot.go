package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

const maxPivotColumns = 10_000

// pivotValue is a value of the pivot column, and the name of the column made for it.
type pivotValue struct {
	name  string
	value vector.Value
}

// pivot groups by the columns that PIVOT does not name, with an aggregate for each value.
func (s *scope) pivot(ref *syntax.Pivot, left []field) relation {
	p, name := at(ref), ref.Aggregate.String()
	function, ok := aggregates[name]
	if !ok || ref.Aggregate.Over != nil {
		panic(at(ref.Aggregate).invalid("PIVOT needs an aggregate function, not %s", syntax.Format(ref.Aggregate)))
	}
	input := s.tableRef(ref.Input, left)
	inner := s.over(input.fields).in(clause{name: "PIVOT", allows: hasAggregate})
	call, column := inner.aggregation(ref.Aggregate, name, function), inner.expr(ref.Column)
	call.scope = inner
	consumed := expr.Columns(slices.Concat(call.args, sortValues(call.order), []expr.Expr{column})...)

	var names []string
	var values []expr.Expr
	for _, f := range unmerged(input.fields) {
		if plan.Position(consumed, f.column.ID) < 0 {
			names, values = append(names, f.name), append(values, f.read(p))
			inner.block.addKey(f.column)
		}
	}
	for _, pivoted := range s.pivotValues(ref, left) {
		call.only = p.must(expr.Compare(expr.IsNotDistinct, column, expr.Constant(pivoted.value)))
		value := function.lower(call)
		if ref.DefaultOnNull != nil {
			value = p.must(expr.Coalesce(value, s.over(nil).in(clause{name: "DEFAULT ON NULL"}).expr(ref.DefaultOnNull)))
		}
		if ref.AggregateAlias != "" {
			pivoted.name += "_" + ref.AggregateAlias
		}
		names, values = append(names, pivoted.name), append(values, value)
	}
	steps := inner.pipeline(input.node)
	steps.group()
	return steps.project(names, each(values, steps.resolve))
}

func (s *scope) pivotValues(ref *syntax.Pivot, left []field) []pivotValue {
	p := at(ref)
	if len(ref.Values) > 0 {
		s.use(matrix.Pivot, "", p)
		return each(ref.Values, func(item syntax.SelectItem) pivotValue {
			bound := s.over(nil).in(clause{name: "the list of PIVOT"}).expr(item.Expr)
			pivoted := s.pivotValue(s.constant(at(item.Expr), bound, "a value of PIVOT"))
			if item.Alias != "" {
				pivoted.name = item.Alias
			}
			return pivoted
		})
	}
	s.use(matrix.DynamicPivot, "", p)
	if s.Run == nil {
		_, err := matrix.Decide([]matrix.Use{{Construct: matrix.DynamicPivot}}, matrix.Dyntab, matrix.RequestAuto)
		p.check(err)
	}
	list := s.pivotList(ref, left)
	if len(list.fields) != 1 || len(outerColumns(list.node)) > 0 {
		panic(p.invalid("the list of a PIVOT must have one column, and cannot read an outer query"))
	}
	rows, err := s.Run(s.result(list.node))
	p.check(err)
	var values []pivotValue
	seen := map[string]bool{}
	for _, row := range rows {
		if pivoted := s.pivotValue(row[0]); !seen[pivoted.name] {
			seen[pivoted.name], values = true, append(values, pivoted)
		}
	}
	if len(values) > maxPivotColumns {
		panic(p.fail(sqlerr.Limit, "PIVOT has %d values, over the limit of %d", len(values), maxPivotColumns))
	}
	return values
}

// pivotList binds the query that gives the values of a dynamic PIVOT, in order.
func (s *scope) pivotList(ref *syntax.Pivot, left []field) relation {
	if ref.Query != nil {
		return s.query(ref.Query)
	}
	order := ref.AnyOrderBy
	if len(order) == 0 {
		order = []syntax.OrderItem{{Expr: ref.Column}}
	}
	body := &syntax.Select{
		Place: ref.Place, Distinct: true, Items: []syntax.SelectItem{{Expr: ref.Column}}, From: []syntax.TableRef{ref.Input},
	}
	return s.over(left).query(&syntax.Query{Place: ref.Place, Body: body, OrderBy: order})
}

// pivotValue names a value as it would be written in SQL.
func (b *binder) pivotValue(value vector.Value) pivotValue {
	name := b.display(value)
	if kind := value.Type.Kind; !value.Null && kind != vector.Number && kind != vector.Float && kind != vector.Boolean {
		name = "'" + name + "'"
	}
	return pivotValue{name, value}
}

// unpivot turns some columns of each row into a row each.
func (s *scope) unpivot(ref *syntax.Unpivot, input relation) relation {
	p := at(ref)
	s.use(matrix.Unpivot, "", p)
	inner := s.over(input.fields)
	var labels, cells []expr.Expr
	for _, item := range ref.Columns {
		labels, cells = append(labels, expr.Text(s.itemName(item))), append(cells, inner.expr(item.Expr))
	}
	var names []string
	var values []expr.Expr
	for _, f := range unmerged(input.fields) {
		if indexOfExpr(cells, f.column) < 0 {
			names, values = append(names, f.name), append(values, f.read(p))
		}
	}
	steps := inner.pipeline(input.node)
	index := steps.copies(len(cells))
	cell := steps.column(choose(index, p.unify(cells...)))
	if !ref.IncludeNulls {
		steps.keep(expr.Not(expr.IsNull(cell)))
	}
	return steps.project(append(names, ref.Name.Name, ref.Value.Name), append(values, choose(index, p.unify(labels...)), cell))
}
