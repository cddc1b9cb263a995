package rewrite

import (
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// ConstrainScan tells the scan below a filter which values can pass, so that it
// seeks and skips blocks. Constraints are hints, so the filter stays.
func ConstrainScan(n *plan.Filter) plan.Node {
	scan, ok := n.Input.(*plan.Scan)
	if !ok {
		return n
	}
	constraints := map[uint32]vector.Constraint{}
	maps.Copy(constraints, scan.Constraints)
	for i, column := range scan.Output {
		if constraint, ok := constraintOn(column, n.Predicate); ok && scan.Fields[i] != plan.RowID {
			if earlier, has := constraints[scan.Fields[i]]; has {
				constraint = constraint.Intersect(earlier)
			}
			constraints[scan.Fields[i]] = constraint
		}
	}
	return &plan.Filter{Input: edited(scan, func(c *plan.Scan) { c.Constraints = constraints }), Predicate: n.Predicate}
}

// constraintOn returns the values that a column may have where p is true, if p limits them.
func constraintOn(column expr.Column, p expr.Expr) (constraint vector.Constraint, ok bool) {
	switch p := p.(type) {
	case *expr.InExpr:
		if expr.Equal(p.Arg, column) {
			return vector.OneOf(slices.Clone(p.Values)), true
		}
	case *expr.IsNullExpr:
		if _, near := driftFrom(column, nullSource(p.Arg)); near {
			return vector.Constraint{Points: []vector.Value{}, Null: true}, true
		}
	case *expr.LogicExpr:
		return constraintOfLogic(column, p)
	case *expr.CompareExpr:
		if literal, isLiteral := p.Right.(*expr.Literal); isLiteral && !literal.Value.Null {
			return constraintOfComparison(column, p, literal.Value)
		}
	}
	return constraint, false
}

// nullSource returns x for a comparison of x that is NULL just when x is, and otherwise e.
func nullSource(e expr.Expr) expr.Expr {
	if c, ok := e.(*expr.CompareExpr); ok && c.Op < expr.IsNotDistinct && isLiteral(c.Right) && !c.Right.(*expr.Literal).Value.Null {
		return c.Left
	}
	return e
}

func constraintOfLogic(column expr.Column, p *expr.LogicExpr) (constraint vector.Constraint, ok bool) {
	var parts []vector.Constraint
	for _, arg := range p.Args {
		if part, limits := constraintOn(column, arg); limits {
			parts = append(parts, part)
		}
	}
	if p.Op == expr.OrOp {
		return vector.Union(parts), len(parts) == len(p.Args)
	}
	constraint.Null = true
	for _, part := range parts {
		constraint = constraint.Intersect(part)
	}
	return constraint, len(parts) > 0
}

func constraintOfComparison(column expr.Column, p *expr.CompareExpr, value vector.Value) (constraint vector.Constraint, ok bool) {
	days, ok := driftFrom(column, p.Left)
	if !ok {
		return constraint, false
	}
	low, high := value, value
	if days > 0 {
		low, high = movedByDays(value, -days, column.Type), movedByDays(value, days, column.Type)
	}
	switch p.Op {
	case expr.Eq, expr.IsNotDistinct:
		if days == 0 {
			return vector.OneOf([]vector.Value{value}), true
		}
		return vector.Constraint{Low: &low, High: &high}, true
	case expr.Lt, expr.Le:
		return vector.Constraint{High: &high}, true
	case expr.Gt, expr.Ge:
		return vector.Constraint{Low: &low}, true
	default:
		return constraint, false
	}
}

// driftFrom returns by how many days e can differ from a column, if e is that
// column or a cast or truncation of it that is NULL only where it is.
func driftFrom(column expr.Column, e expr.Expr) (days int64, ok bool) {
	const zoneOrTimeOfDay, longestMonth = 2, 31
	var inner expr.Expr
	switch e := e.(type) {
	case expr.Column:
		return 0, e.ID == column.ID
	case *expr.CastExpr:
		inner = e.Arg
	case *expr.CallExpr:
		if e.Name != "DATE_TRUNC" {
			return 0, false
		}
		unit, _ := datetime.ParseUnit(e.Args[0].(*expr.Literal).Value.Str)
		inner, days = e.Args[1], unit.Months()*longestMonth+unit.Nanos()/datetime.NanosPerDay
	default:
		return 0, false
	}
	below, ok := driftFrom(column, inner)
	return below + days + zoneOrTimeOfDay, ok && countsFromEpoch(inner.ResultType()) && countsFromEpoch(e.ResultType())
}

func countsFromEpoch(t vector.Type) bool {
	return t.Kind == vector.Date || t.Kind == vector.TimestampNTZ || t.Kind == vector.TimestampLTZ
}

// movedByDays returns the start of a day near a time, held as type t.
func movedByDays(time vector.Value, days int64, t vector.Type) vector.Value {
	day := vector.Widen(datetime.NanosPerDay)
	if time.Type.Kind != vector.Date {
		time.Int, _ = time.Int.QuoRem(day)
	}
	// One more, for the part of a day that the division dropped.
	moved := vector.IntValue(t, time.Int.Int64()+days+days/max(days, -days))
	if t.Kind != vector.Date {
		moved.Int, _ = moved.Int.Mul(day)
	}
	return moved
}
