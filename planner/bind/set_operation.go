package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// branch is one input of a set operation, with the value that it gives each output column.
type branch struct {
	place
	node   plan.Node
	values []expr.Expr
}

func (s *scope) setOperation(op *syntax.SetOperation) relation {
	if op.Op != syntax.Union && op.All {
		panic(at(op).unsupported(string(op.Op) + " ALL"))
	}
	inputs := each(op.Inputs, s.body)
	names := namesOf(inputs[0].fields)
	if op.ByName {
		names = allNames(inputs)
	}
	branches := make([]branch, len(inputs))
	for i, input := range inputs {
		if op.ByName {
			branches[i] = branchByName(at(op.Inputs[i]), input, names)
		} else {
			branches[i] = branchByPosition(at(op.Inputs[i]), input, len(names))
		}
	}
	switch {
	case op.Op == syntax.Except:
		s.use(matrix.Except, "", at(op))
	case op.Op == syntax.Intersect:
		s.use(matrix.Intersect, "", at(op))
	case op.All:
		s.use(matrix.UnionAll, "", at(op))
		return relationOf(s.union(names, commonTypes(branches), branches))
	default:
		s.use(matrix.Union, "", at(op))
	}
	return s.distinctRows(op.Op, names, branches)
}

func allNames(inputs []relation) []string {
	var names []string
	for _, input := range inputs {
		for _, f := range input.fields {
			if !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	return names
}

func branchByPosition(p place, input relation, width int) branch {
	if len(input.fields) != width {
		panic(p.invalid("each input of a set operation must have the same number of columns: expected %d, got %d", width, len(input.fields)))
	}
	return branch{p, input.node, valuesOf(columnsOf(input.fields))}
}

func branchByName(p place, input relation, names []string) branch {
	return branch{p, input.node, each(names, func(name string) expr.Expr {
		if i := findField(p, input.fields, name); i >= 0 {
			return input.fields[i].column
		}
		return expr.Null(vector.NullType)
	})}
}

func commonTypes(branches []branch) []vector.Type {
	types := each(branches[0].values, expr.Expr.ResultType)
	for _, b := range branches[1:] {
		b.widen(types, b.values)
	}
	return types
}

// widen changes each of types to one that also holds the value at its position.
func (p place) widen(types []vector.Type, values []expr.Expr) {
	for i, value := range values {
		if value.ResultType() != types[i] {
			var err error
			types[i], err = expr.CommonType(types[i], value.ResultType())
			p.check(err)
		}
	}
}

// union is UNION ALL of the branches, cast to the given types.
func (b *binder) union(names []string, types []vector.Type, branches []branch) plan.Node {
	nodes := each(branches, func(input branch) plan.Node {
		items := make([]plan.Item, len(names))
		for i, value := range input.values {
			items[i] = b.item(names[i], input.must(expr.Cast(value, types[i])))
		}
		return &plan.Project{Input: input.node, Items: items}
	})
	if len(nodes) == 1 {
		return nodes[0]
	}
	return &plan.Union{Branches: nodes, Output: b.fresh(nodes[0].Columns())}
}

// distinctRows groups the rows of all the branches. For EXCEPT and INTERSECT it
// counts those of each branch, and keeps the groups that have the right counts.
func (s *scope) distinctRows(op syntax.SetOperator, names []string, branches []branch) relation {
	for i := range branches {
		branches[i].values = append(branches[i].values, integer(i))
	}
	union := s.union(append(slices.Clip(names), "BRANCH"), commonTypes(branches), branches)
	columns := union.Columns()
	keys, origin := columns[:len(names)], columns[len(names)]

	p := s.over(nil).pipeline(union)
	var counts []plan.AggregateCall
	var conditions []expr.Expr
	require := func(rows expr.Expr, comparison expr.CompareOp) {
		count := s.call(plan.Count, p.column(when(rows, expr.True)))
		counts = append(counts, count)
		conditions = append(conditions, branches[0].must(expr.Compare(comparison, count.Result, integer(0))))
	}
	switch op {
	case syntax.Except:
		require(expr.Not(isNumber(origin, 0)), expr.Eq)
	case syntax.Intersect:
		for i := range branches {
			require(isNumber(origin, i), expr.Gt)
		}
	}
	values := p.aggregate(keys, counts)
	p.keep(expr.And(conditions...))
	return p.project(names, values)
}
