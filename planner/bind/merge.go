package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// Merge binds a row for each pair that a clause of MERGE fires on: the columns
// of Update, and then the clause's syntax.MergeAction.
func Merge(merge *syntax.Merge, target *Relation, ctx Context) (*Result, error) {
	return statement(ctx, func(s *scope) plan.Node {
		stored, old := s.target(merge.Target, target)
		source := s.tableRef(merge.Source, nil)
		m := merger{target: target, stored: stored.fields, source: unmerged(source.fields)}
		m.matched = s.over(joinFields(at(merge.Source), stored.fields, source.fields))
		m.unmatched = m.matched.in(valuesClause)
		m.unmatched.fields = source.fields

		kind := syntax.InnerJoin
		if slices.ContainsFunc(merge.Clauses, func(c syntax.MergeClause) bool { return c.Action == syntax.MergeInsert }) {
			kind = syntax.LeftJoin
		}
		on := m.matched.in(onClause)
		p := on.pipeline(on.joinOn(kind, source.node, stored.node, on.condition(merge.On)))

		fired := p.column(p.resolve(m.firstClause(merge.Clauses, old[len(old)-1])))
		p.keep(expr.Not(expr.IsNull(fired)))
		rows := each(merge.Clauses, func(c syntax.MergeClause) []expr.Expr {
			return append(m.newRow(c), integer(int(c.Action)))
		})
		values := valuesOf(old)
		for i := range rows[0] {
			values = append(values, p.resolve(choose(fired, each(rows, func(row []expr.Expr) expr.Expr { return row[i] }))))
		}
		names := slices.Concat(target.names(), []string{rowIDName}, target.names(), []string{"ACTION"})
		return p.project(names, values).node
	})
}

// merger binds the clauses of a MERGE. Those for an unmatched row see only the source.
type merger struct {
	target             *Relation
	stored, source     []field
	matched, unmatched *scope
}

// firstClause returns the position of the first clause that fits a pair, or NULL.
func (m merger) firstClause(clauses []syntax.MergeClause, rowID expr.Column) expr.Expr {
	first := &expr.CaseExpr{Else: expr.Null(vector.IntegerType)}
	for i, c := range clauses {
		s, fits := m.matched, expr.Not(expr.IsNull(rowID))
		if c.Action == syntax.MergeInsert {
			s, fits = m.unmatched, expr.IsNull(rowID)
		}
		first.Whens = append(first.Whens, expr.When{Condition: expr.And(fits, s.in(whenClause).condition(c.Condition)), Result: integer(i)})
	}
	return first
}

// newRow returns the values of the target's columns after a clause. A delete leaves them as they were.
func (m merger) newRow(c syntax.MergeClause) []expr.Expr {
	switch {
	case c.AllByName:
		return m.byName(at(c))
	case c.Action == syntax.MergeUpdate:
		return m.matched.in(setClause).assignments(c.Set, m.target, m.stored)
	case c.Action == syntax.MergeDelete:
		return valuesOf(columnsOf(m.stored))
	}
	listed := m.target.positions(c.Columns)
	checkWidth(at(c), len(listed), len(c.Values))
	row := make([]expr.Expr, len(m.target.Columns))
	for i, position := range listed {
		row[position] = m.unmatched.newValue(c.Values[i], m.target, position)
	}
	return m.target.withDefaults(at(c), row)
}

func (m merger) byName(p place) []expr.Expr {
	if len(m.source) != len(m.stored) {
		panic(p.invalid("ALL BY NAME needs the same columns on both sides, but the source has %d and the target %d", len(m.source), len(m.stored)))
	}
	return each(m.target.Columns, func(column Column) expr.Expr {
		i := needField(syntax.Ident{Place: syntax.Place(p), Name: column.Name}, m.source, "the source of ALL BY NAME")
		return assign(p, m.source[i].read(p), column)
	})
}
