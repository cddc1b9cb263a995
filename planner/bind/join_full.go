package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner/plan"
)

// spansSides reports whether a subquery of a condition that was bound in s reads both inputs of its join.
func (s *scope) spansSides(condition expr.Expr, left, right plan.Node) bool {
	return condition != nil && slices.ContainsFunc(expr.Columns(condition), func(column expr.Column) bool {
		read := s.block.inputsOf(column)
		return overlaps(read, left) && overlaps(read, right)
	})
}

// fullJoinInHalves binds a FULL JOIN whose ON has a subquery that reads both sides. A dependent join
// keeps the rows of one side only, so this is the LEFT JOIN, and then the right rows that have no match.
func (s *scope) fullJoinInHalves(ref *syntax.Join, left, right relation) plan.Node {
	lefts := s.repeatable(left, func() relation { return s.extend(relation{}, ref.Left) })
	rights := s.repeatable(right, func() relation { return s.tableRef(ref.Right, nil) })
	half := func() (on *scope, left, right plan.Node, condition expr.Expr) {
		l, r := lefts(), rights()
		on = s.over(slices.Concat(l.fields, r.fields)).in(onClause)
		return on, l.node, r.node, on.condition(ref.On)
	}

	on, l, r, condition := half()
	paired := s.padded(on.outerJoin(plan.LeftJoin, l, r, condition), nil, slices.Concat(l.Columns(), r.Columns()))

	on, l, r, condition = half()
	matches := on.pipeline(l)
	matches.filter(condition)
	alone := s.padded(newJoin(plan.AntiJoin, r, matches.output(), nil), l.Columns(), r.Columns())

	return &plan.Union{Branches: []plan.Node{paired, alone}, Output: slices.Concat(left.node.Columns(), right.node.Columns())}
}

// padded outputs a NULL for each missing column, and then the kept columns of input.
func (b *binder) padded(input plan.Node, missing, kept []expr.Column) plan.Node {
	nulls := each(missing, func(c expr.Column) plan.Item { return b.item(c.Name, expr.Null(c.Type)) })
	return &plan.Project{Input: input, Items: append(nulls, plan.PassThrough(kept)...)}
}

// repeatable returns a maker of further uses of a FROM item, each with new columns. They share its
// plan, unless that depends on a query around it: then each is bound anew.
func (b *binder) repeatable(item relation, bind func() relation) func() relation {
	if !standsAlone(item.node) {
		return bind
	}
	subplan, columns := &plan.Subplan{Root: item.node}, item.node.Columns()
	return func() relation {
		use := &plan.Shared{Subplan: subplan, Output: b.fresh(columns)}
		return relation{node: use, fields: movedFields(item.fields, columns, use.Output)}
	}
}

// movedFields returns fields that read the columns to in place of the columns from.
func movedFields(fields []field, from, to []expr.Column) []field {
	return each(fields, func(f field) field {
		f.column, f.pseudo = to[plan.Position(from, f.column.ID)], movedFields(f.pseudo, from, to)
		return f
	})
}
