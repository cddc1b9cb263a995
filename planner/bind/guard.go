package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// A subquery becomes a join, which runs for every row. But one in a branch of
// CASE must not fail for a row that takes another branch. So the join of a
// correlated subquery that can fail gets a guard: the condition of its branch.

// canFail reports whether an expression of a plan might fail for some row.
func canFail(node plan.Node) bool {
	found := false
	mapExprs(node, func(e expr.Expr) expr.Expr {
		found = found || expr.CanFail(e)
		return e
	})
	return found
}

// needsGuards reports whether e holds a subquery that must see only the rows that reach it.
func (p *pipeline) needsGuards(e expr.Expr) bool {
	return len(p.block.fallible) > 0 && !isVolatile(e) &&
		slices.ContainsFunc(expr.Columns(e), func(c expr.Column) bool { return p.block.fallible[c.ID] && p.isPending(c) })
}

// resolveGuarded resolves an operand that only the rows which pass guard reach.
func (p *pipeline) resolveGuarded(operand, guard expr.Expr) expr.Expr {
	around := p.guard
	defer func() { p.guard = around }()
	p.guard = expr.And(around, guard)
	return p.resolve(operand)
}

// computeDeferred returns the value that a column stands for, computing it unless it is ready.
func (p *pipeline) computeDeferred(column expr.Column, value deferred) expr.Expr {
	if ready := p.ready[column.ID]; ready != nil {
		return ready
	}
	if p.isGuarded() && p.block.fallible[column.ID] {
		return value.compute(p) // It holds for some rows only, so it cannot serve another use.
	}
	around := p.guard
	defer func() { p.guard = around }()
	p.guard = nil
	p.ready[column.ID] = value.compute(p)
	return p.ready[column.ID]
}

func (p *pipeline) isGuarded() bool { return p.guard != nil && !expr.IsTrue(p.guard) }

// join joins each row to the rows of a subquery. A row that fails the guard has no match.
func (p *pipeline) join(kind plan.JoinKind, right plan.Node, condition expr.Expr) *plan.Join {
	if p.isGuarded() {
		if condition = expr.And(p.guard, condition); kind == plan.InnerJoin {
			kind = plan.LeftJoin
		}
	}
	join := newJoin(kind, p.output(), right, condition)
	p.node = join
	return join
}
