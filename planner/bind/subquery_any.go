package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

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
	if q.mustRunOnce() {
		return q.compareInOnePass(p)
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
	if len(q.operands) > 1 || q.hasVariant() {
		return q.searchUndecided(p)
	}
	rows, hasNull := p.findNulls(q.open(p))
	p.summarize(rows, hasNull)
	return meetsNull(p.resolve(q.operands[0]), hasNull.Result)
}

// searchUndecided is undecided by a join that pairs only rows of which one has a
// NULL. Its key is whether the outer row has one. Each row of the subquery is
// listed under TRUE, and under FALSE as well if it has a NULL itself.
func (q anySubquery) searchUndecided(p *pipeline) expr.Expr {
	operands, rows := each(q.operands, p.resolve), q.open(p)
	values := valuesOf(rows.Columns())
	var outerNulls, innerNulls []expr.Expr
	for i, operand := range operands {
		comparison := q.must(expr.Compare(q.op, operand, values[i]))
		sides := expr.Children(comparison)
		if len(sides) == 0 {
			sides = []expr.Expr{comparison}
		}
		for _, side := range sides {
			if overlaps(expr.Columns(side), rows) {
				innerNulls = append(innerNulls, expr.IsNull(side))
			} else {
				outerNulls = append(outerNulls, expr.IsNull(side))
			}
		}
	}
	inner := &pipeline{binder: p.binder, node: rows}
	key := isNumber(inner.copies(2), 1)
	inner.keep(expr.Or(key, expr.Or(innerNulls...)))
	sameKey := q.must(expr.Compare(expr.Eq, expr.Or(outerNulls...), key))
	return p.mark(inner.output(), expr.And(sameKey, expr.IsNull(q.compareRows(q.op, operands, values))))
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

// mustRunOnce reports whether the subquery is too large to copy for a second
// join, as nested ones would double in size at each level.
func (q anySubquery) mustRunOnce() bool {
	const maxCopiedQueries = 3
	return len(q.operands) > 0 && q.rows.subplan == nil && q.rows.size > maxCopiedQueries
}

// compareInOnePass aggregates the outcome of every comparison. No join key narrows those, so it is a last resort.
func (q anySubquery) compareInOnePass(p *pipeline) expr.Expr {
	rows, comparison := q.match(p)
	outcome, unknown := p.item("MATCHES", comparison), p.item("IS_NULL", expr.IsNull(comparison))
	matched, undecided := p.call(plan.Max, outcome.Column), p.call(plan.Max, unknown.Column)
	p.summarize(&plan.Project{Input: rows, Items: []plan.Item{outcome, unknown}}, matched, undecided)
	return expr.Or(q.is(matched.Result, true), unknownIf(q.is(undecided.Result, true)))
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
	if !ok || q.extremesDecide() || kind == plan.AntiJoin && q.mustRunOnce() {
		return false
	}
	rows, comparison := q.match(p)
	p.join(kind, rows, comparison)
	if kind == plan.AntiJoin && len(q.operands) > 0 {
		p.keep(expr.Not(q.undecided(p)))
	}
	return true
}
