package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// constrainScan tells the scan below a filter which values can pass, so that it
// seeks and skips blocks. Constraints are hints, so the filter stays.
func constrainScan(n *plan.Filter) plan.Node {
	scan, ok := n.Input.(*plan.Scan)
	if !ok {
		return n
	}
	constraints := map[uint32]vector.Constraint{}
	for i, column := range scan.Output {
		if constraint, ok := constraintOn(column, n.Predicate); ok && scan.Fields[i] != plan.RowID {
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
	case *expr.LogicExpr:
		if p.Op == expr.OrOp {
			return constraintOfAny(column, p.Args)
		}
		for _, arg := range p.Args {
			if part, limits := constraintOn(column, arg); limits {
				constraint, ok = constraint.Intersect(part), true
			}
		}
		return constraint, ok
	}
	compared, op, literal, ok := comparedWithLiteral(p)
	if !ok || compared.ID != column.ID {
		return constraint, false
	}
	switch op {
	case expr.Eq, expr.IsNotDistinct:
		return vector.OneOf([]vector.Value{literal.Value}), true
	case expr.Lt, expr.Le:
		return vector.Constraint{High: &literal.Value}, true
	case expr.Gt, expr.Ge:
		return vector.Constraint{Low: &literal.Value}, true
	default:
		return constraint, false
	}
}

// constraintOfAny returns a constraint that takes in those of all the branches of an OR.
func constraintOfAny(column expr.Column, branches []expr.Expr) (hull vector.Constraint, ok bool) {
	var points []vector.Value
	onlyPoints := true
	for i, branch := range branches {
		part, ok := constraintOn(column, branch)
		if !ok {
			return hull, false
		}
		points, onlyPoints = append(points, part.Points...), onlyPoints && part.Points != nil
		if i == 0 || hull.Low != nil && (part.Low == nil || part.Low.Compare(*hull.Low) < 0) {
			hull.Low = part.Low
		}
		if i == 0 || hull.High != nil && (part.High == nil || part.High.Compare(*hull.High) > 0) {
			hull.High = part.High
		}
	}
	if onlyPoints {
		return vector.OneOf(points), true
	}
	return hull, true
}
