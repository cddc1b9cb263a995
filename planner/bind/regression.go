package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// regression is a call of a REGR_ function. Each of y and x is NULL where the other is.
type regression struct {
	aggregation
	y, x expr.Expr
}

func regress(lower func(regression) expr.Expr) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		y, x := a.as(a.number(a.args[0]), vector.FloatType), a.as(a.number(a.args[1]), vector.FloatType)
		return lower(regression{a, when(expr.Not(expr.IsNull(x)), y), when(expr.Not(expr.IsNull(y)), x)})
	}
}

func (r regression) count() expr.Expr { return r.primitive(plan.Count, countType, r.x) }

func (r regression) float(function plan.AggregateFunction, args ...expr.Expr) expr.Expr {
	return r.primitive(function, vector.FloatType, args...)
}

// total turns a moment of the population into a sum over its rows.
func (r regression) total(moment plan.AggregateFunction, args ...expr.Expr) expr.Expr {
	return r.must(expr.Arithmetic(expr.Multiply, r.count(), r.float(moment, args...)))
}

func (r regression) slope() expr.Expr {
	return r.ratio(r.float(plan.CovarPop, r.y, r.x), r.float(plan.VarPop, r.x))
}

func (r regression) intercept() expr.Expr {
	rise := r.must(expr.Arithmetic(expr.Multiply, r.slope(), r.float(plan.Avg, r.x)))
	return r.must(expr.Arithmetic(expr.Subtract, r.float(plan.Avg, r.y), rise))
}

// determination is NULL if x does not vary, and 1 if only y does not.
func (r regression) determination() expr.Expr {
	varies := func(e expr.Expr) expr.Expr { return r.must(expr.Compare(expr.Ne, r.float(plan.VarPop, e), integer(0))) }
	correlation := r.float(plan.Corr, r.y, r.x)
	square := r.must(expr.Arithmetic(expr.Multiply, correlation, correlation))
	return when(varies(r.x), r.must(expr.Case([]expr.When{{Condition: varies(r.y), Result: square}}, integer(1))))
}

// ratio is a division that gives NULL for a divisor of zero.
func (p place) ratio(dividend, divisor expr.Expr) expr.Expr {
	return when(p.must(expr.Compare(expr.Ne, divisor, integer(0))), p.must(expr.Arithmetic(expr.Divide, dividend, divisor)))
}
