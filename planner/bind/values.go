package bind

import (
	"slices"
	"strconv"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// values binds VALUES as a query. Each column has the common type of its values.
func (s *scope) values(values *syntax.Values) relation {
	s = s.over(nil).in(valuesClause)
	rows := each(values.Rows, func(row []syntax.Expr) []expr.Expr { return each(row, s.expr) })
	types := each(rows[0], expr.Expr.ResultType)
	for r, row := range rows {
		at(values.Rows[r][0]).widen(types, row)
	}
	for r, row := range rows {
		for c, value := range row {
			row[c] = at(values.Rows[r][c]).must(expr.Cast(value, types[c]))
		}
	}
	names := each(positions(len(types)), func(i int) string { return "COLUMN" + strconv.Itoa(i+1) })
	return s.rows(at(values), names, types, rows)
}

// rows yields rows that were bound in s and have the given types. One that has
// a subquery or an outer column becomes a SELECT of its own.
func (s *scope) rows(p place, names []string, types []vector.Type, rows [][]expr.Expr) relation {
	s.use(matrix.Values, "", p)
	var branches []branch
	var run *plan.Values
	for _, row := range rows {
		if slices.ContainsFunc(row, readsColumns) {
			steps := s.pipeline(oneRow())
			resolved := each(row, steps.resolve)
			branches, run = append(branches, branch{p, steps.output(), resolved}), nil
			continue
		}
		if run == nil {
			run = &plan.Values{}
			for i, name := range names {
				run.Output = append(run.Output, s.maker.New(name, types[i]))
			}
			branches = append(branches, branch{p, run, valuesOf(run.Output)})
		}
		run.Rows = append(run.Rows, row)
	}
	if len(branches) == 1 && run != nil {
		return relationOf(run)
	}
	return relationOf(s.union(names, types, branches))
}
