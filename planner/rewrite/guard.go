package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// guardSubqueries keeps a subquery that can fail from running for the rows that
// never read its result, as in CASE WHEN x <> 0 THEN (SELECT y / x ...) END. The
// test for reaching it becomes its join's condition, which decorrelation respects.
//
// The join must output each left row once, and lie below the Project that ends
// its columns with only filters and other joins' left sides between.
func guardSubqueries(node plan.Node) plan.Node {
	project, ok := node.(*plan.Project)
	if !ok {
		return node
	}
	var guard func(node plan.Node, readers []expr.Expr) plan.Node
	guard = func(node plan.Node, readers []expr.Expr) plan.Node {
		switch n := node.(type) {
		case *plan.Filter:
			return &plan.Filter{Input: guard(n.Input, append(readers, n.Predicate)), Predicate: n.Predicate}
		case *plan.Join:
			join := guardJoin(n, readers)
			readers = append(readers, exprsOf(join)...)
			if join.Dependent {
				readers = append(readers, mapped(columnsReadIn(join.Right), func(c expr.Column) expr.Expr { return c })...)
			}
			return join.WithInputs([]plan.Node{guard(join.Left, readers), join.Right})
		default:
			return node
		}
	}
	return &plan.Project{Input: guard(project.Input, exprsOf(project)), Items: project.Items}
}

func guardJoin(n *plan.Join, readers []expr.Expr) *plan.Join {
	keepsLeftRows := n.Kind == plan.MarkJoin || n.Kind == plan.InnerJoin && n.Condition == nil && hasOneRow(n.Right) ||
		n.Kind == plan.LeftJoin && plan.HoldsKey(nil, plan.UniqueKeys(n.Right))
	if !keepsLeftRows || isSafeTree(n.Right) {
		return n
	}
	results, isUsable := setOf(n.Right.Columns(), []expr.Column{n.Mark}), safeOver(n.Left.Columns())
	reached := expr.Or(mapped(readers, func(e expr.Expr) expr.Expr { return whenReached(e, results, isUsable) })...)
	if isLiteral(reached) {
		return n
	}
	join := withCondition(n, slices.Concat(expr.Conjuncts(reached), expr.Conjuncts(n.Condition)))
	if join.Dependent = true; join.Kind == plan.InnerJoin {
		join.Kind = plan.LeftJoin
	}
	return join
}

// whenReached returns a predicate that is true for every row in which evaluating e
// reads one of the results. It is built from the conditions that isUsable accepts.
func whenReached(e expr.Expr, results columnSet, isUsable func(expr.Expr) bool) expr.Expr {
	if !results.feeds(e) {
		return expr.False
	}
	reached, open := expr.False, expr.True
	visit := func(operand, provided expr.Expr) {
		if !isUsable(provided) {
			provided = expr.True
		}
		reached = expr.Or(reached, expr.And(open, provided, whenReached(operand, results, isUsable)))
	}
	goOnIf := func(condition expr.Expr) {
		if isUsable(condition) {
			open = expr.And(open, condition)
		}
	}
	switch e := e.(type) {
	case expr.Column:
		return expr.True
	case *expr.CaseExpr:
		for _, when := range e.Whens {
			visit(when.Condition, expr.True)
			visit(when.Result, when.Condition)
			goOnIf(isNotTrue(when.Condition))
		}
		visit(e.Else, expr.True)
	default:
		for _, operand := range expr.Children(e) {
			visit(operand, expr.True)
			goOnIf(leavesOpen(e, operand))
		}
	}
	return reached
}

// leavesOpen returns the predicate under which e goes on to evaluate the operands after this one.
func leavesOpen(e, operand expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.CoalesceExpr:
		return expr.IsNull(operand)
	case *expr.LogicExpr:
		if e.Op == expr.AndOp {
			return isNotTrue(expr.Not(operand))
		}
		return isNotTrue(operand)
	default:
		return expr.True
	}
}

func isNotTrue(p expr.Expr) expr.Expr {
	return &expr.CompareExpr{Op: expr.IsDistinct, Left: p, Right: expr.True}
}
