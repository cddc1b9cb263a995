package rewrite

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// extractKeys moves the equalities between a join's two sides from its condition
// to its keys. A key is computed for every row of its side. So one that can fail
// is wrapped in the predicates before it that are about that side alone.
func (o *optimizer) extractKeys(n *plan.Join) *plan.Join {
	join, left, right := *n, setOf(n.Left.Columns()), setOf(n.Right.Columns())
	var before, rest []expr.Expr
	for _, p := range expr.Conjuncts(n.Condition) {
		equality, ok := equalityBetween(p, left, right)
		if ok && canGuard(equality.Left, before, left) && canGuard(equality.Right, before, right) {
			key := plan.JoinKey{NullsMatch: equality.Op == expr.IsNotDistinct}
			join.Left, key.Left = o.asColumn(join.Left, guarded(equality.Left, selected(before, left.covers)))
			join.Right, key.Right = o.asColumn(join.Right, guarded(equality.Right, selected(before, right.covers)))
			join.Keys = append(join.Keys, key)
		} else {
			rest = append(rest, p)
		}
		before = append(before, p)
	}
	return withCondition(&join, rest)
}

// canGuard reports whether an operand over one side can be computed ahead of the
// join. A test of both sides is taken for its guard only if it is about a column
// that the operand reads, as in a.x > b.x AND 1 / a.x = b.y. Otherwise the order of
// two conjuncts would decide whether a join takes quadratic time.
func canGuard(operand expr.Expr, before []expr.Expr, side columnSet) bool {
	read := setOf(expr.Columns(operand))
	return !canFail(operand) || every(before, func(p expr.Expr) bool {
		if isVolatile(p) || side.covers(p) {
			return !isVolatile(p)
		}
		if _, ok := p.(*expr.CompareExpr); ok {
			return !slices.ContainsFunc(selected(expr.Children(p), isColumn), read.feeds)
		}
		return !read.feeds(p)
	})
}

// guarded returns e where the guards hold, and elsewhere NULL if it could fail there.
func guarded(e expr.Expr, guards []expr.Expr) expr.Expr {
	if len(guards) == 0 || !canFail(e) {
		return e
	}
	return &expr.CaseExpr{Whens: []expr.When{{Condition: expr.And(guards...), Result: e}}, Else: expr.Null(e.ResultType())}
}

// limitRightSide stops the right side of a semi, anti or mark join at its first
// row. That is enough where the join reads none of its columns.
func limitRightSide(n *plan.Join) *plan.Join {
	if n.Kind.OutputsPairs() || slices.ContainsFunc(exprsOf(n), setOf(n.Right.Columns()).feeds) {
		return n
	}
	return edited(n, func(c *plan.Join) { c.Right = &plan.Limit{Input: n.Right, Count: 1} })
}

// pushSemiJoin moves a semi join onto the one table that it tests, below inner
// joins, if it promises to drop much of that table. Its condition must be safe.
func pushSemiJoin(node plan.Node) plan.Node {
	semi, ok := node.(*plan.Join)
	if !ok || semi.Kind != plan.SemiJoin || !isSafeNode(semi) {
		return node
	}
	tested := selected(columnsReadBy(semi), setOf(semi.Left.Columns()).has)
	var sink func(plan.Node) plan.Node
	sink = func(target plan.Node) plan.Node {
		if project, ok := target.(*plan.Project); ok && slices.Equal(project.Items, plan.PassThrough(project.Columns())) {
			if input := sink(project.Input); input != nil {
				return project.WithInputs([]plan.Node{input})
			}
			return nil
		}
		if join, ok := target.(*plan.Join); ok && join.Kind == plan.InnerJoin {
			inputs := join.Inputs()
			for i, input := range inputs {
				if !every(tested, setOf(input.Columns()).has) {
					continue
				}
				if pushed := sink(input); pushed != nil {
					inputs[i] = pushed
					return join.WithInputs(inputs)
				}
			}
			return nil
		}
		if 2*estimateOf(semi.Right).rows > estimateOf(target).rows {
			return nil
		}
		return semi.WithInputs([]plan.Node{target, semi.Right})
	}
	if pushed := sink(semi.Left); pushed != nil {
		return pushed
	}
	return node
}
