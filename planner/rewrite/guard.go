package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// guardSubqueries keeps a subquery that can fail from running for the rows that
// never read its result, as in CASE WHEN x <> 0 THEN (SELECT y / x ...) END. The
// test for reaching it becomes its join's condition, which decorrelation respects.
// It is valid for a join that outputs each left row once, matched or not.
func guardSubqueries(root plan.Node) plan.Node { return guardTree(root, nil) }

// guardTree guards a tree whose whole output is used. It may read the outer columns, and so may its guards.
func guardTree(root plan.Node, outer []expr.Column) plan.Node {
	return guardBelow(root, usesOf(root.Columns()), outer)
}

// use is an expression further up that reads the output of a node.
type use struct {
	expr.Expr
	// everyRow says that no row is dropped on the way to it.
	everyRow bool
}

func usesOf[E expr.Expr](exprs []E) []use {
	return mapped(exprs, func(e E) use { return use{e, true} })
}

func guardBelow(node plan.Node, uses []use, outer []expr.Column) plan.Node {
	dropsRows := true
	switch n := node.(type) {
	case *plan.Project:
		originals, computed := map[expr.ColumnID]expr.Expr{}, []expr.Expr(nil)
		for _, item := range n.Items {
			if isColumn(item.Expr) {
				originals[item.Column.ID] = item.Expr
			} else {
				computed = append(computed, item.Expr)
			}
		}
		uses = mapped(uses, func(u use) use { return use{expr.Substitute(u.Expr, originals), u.everyRow} })
		return &plan.Project{Input: guardBelow(n.Input, append(uses, usesOf(computed)...), outer), Items: n.Items}
	case *plan.Union, *plan.Recursive:
		return mapInputs(node, func(input plan.Node) plan.Node { return guardTree(input, outer) })
	case *plan.Aggregate:
		uses = nil
	case *plan.Sort, *plan.Window, *plan.Limit, *plan.TopK:
		dropsRows = false // In SQL the select list comes before LIMIT, so it may fail for a row past it.
	case *plan.Join:
		if dropsRows = !keepsLeftRows(n); !dropsRows && !isSafeTree(n.Right) {
			node = guardJoin(n, uses, outer)
		}
	}
	own := usesOf(exprsOf(node))
	join, isJoin := node.(*plan.Join)
	if isJoin {
		for i := range own {
			own[i].everyRow = false
		}
	}
	inputs := slices.Clone(node.Inputs())
	for i, input := range inputs {
		passed := mapped(uses, func(u use) use { return use{u.Expr, u.everyRow && !dropsRows && i == 0} })
		switch dependent := isJoin && join.Dependent; {
		case dependent && i == 0:
			passed = append(passed, usesOf(columnsReadIn(join.Right))...)
		case dependent:
			outer = slices.Concat(outer, join.Left.Columns())
		}
		inputs[i] = guardBelow(input, append(passed, own...), outer)
	}
	return node.WithInputs(inputs)
}

func keepsLeftRows(n *plan.Join) bool {
	return n.Kind == plan.MarkJoin || n.Kind == plan.InnerJoin && n.Condition == nil && hasOneRow(n.Right) ||
		n.Kind == plan.LeftJoin && plan.HoldsKey(nil, plan.UniqueKeys(n.Right))
}

func guardJoin(n *plan.Join, uses []use, outer []expr.Column) *plan.Join {
	r := reach{results: setOf(n.Right.Columns(), []expr.Column{n.Mark}), known: setOf(n.Left.Columns(), outer)}
	reached := expr.Or(mapped(uses, func(u use) expr.Expr { return r.predicate(u.Expr, u.everyRow) })...)
	if isLiteral(reached) {
		return n
	}
	join := withCondition(n, slices.Concat(expr.Conjuncts(reached), expr.Conjuncts(n.Condition)))
	if join.Dependent = true; join.Kind == plan.InnerJoin {
		join.Kind = plan.LeftJoin
	}
	return join
}

// reach works out from the known columns whether an expression reads one of the results.
type reach struct {
	results, known columnSet
}

// predicate is true for every row in which evaluating e reads a result. It uses a
// condition that can fail only while it is certain that e would evaluate it too.
func (r reach) predicate(e expr.Expr, certain bool) expr.Expr {
	if !r.results.feeds(e) {
		return expr.False
	}
	// given returns a condition if it can be tested, and whether what lies behind it is still certain.
	given := func(condition expr.Expr) (expr.Expr, bool) {
		if r.known.covers(condition) && !isVolatile(condition) && (certain || !canFail(condition)) {
			return condition, certain
		}
		return expr.True, false
	}
	reached, open := expr.False, expr.True
	visit := func(operand, provided, goesOn expr.Expr) {
		provided, stillCertain := given(provided)
		reached = expr.Or(reached, expr.And(open, provided, r.predicate(operand, stillCertain)))
		goesOn, certain = given(goesOn)
		open = expr.And(open, goesOn)
	}
	switch e := expr.InlineLet(e).(type) {
	case expr.Column:
		return expr.True
	case *expr.CaseExpr:
		for _, when := range e.Whens {
			visit(when.Condition, expr.True, expr.True)
			visit(when.Result, expr.Not(isNotTrue(when.Condition)), isNotTrue(when.Condition))
		}
		visit(e.Else, expr.True, expr.True)
	default:
		for _, operand := range expr.Children(e) {
			visit(operand, expr.True, leavesOpen(e, operand))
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
