package incremental_test

import (
	"slices"
	"testing"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

func TestFilterEqualsRecomputation(t *testing.T) {
	var m maker
	scan := m.scan(0)
	predicate := must(expr.Compare(expr.Gt, scan.Output[colNumber], scan.Output[colKey]))
	checkAgainstModel(t, &plan.Filter{Input: scan, Predicate: predicate}, func(tables [][]row) []row {
		return slices.DeleteFunc(slices.Clone(tables[0]), func(r row) bool {
			return r[colNumber] == nil || compareCells(r[colNumber], r[colKey]) <= 0
		})
	})
}

func TestProjectEqualsRecomputation(t *testing.T) {
	var m maker
	scan := m.scan(0)
	product := must(expr.Arithmetic(expr.Multiply, scan.Output[colKey], scan.Output[colNumber]))
	items := []plan.Item{{Column: m.New("P", product.ResultType()), Expr: product}, {Column: scan.Output[colText], Expr: scan.Output[colText]}}
	checkAgainstModel(t, &plan.Project{Input: scan, Items: items}, func(tables [][]row) (out []row) {
		for _, r := range tables[0] {
			projected := row{nil, r[colText]}
			if r[colKey] != nil && r[colNumber] != nil {
				projected[0] = r[colKey].(int64) * r[colNumber].(int64)
			}
			out = append(out, projected)
		}
		return out
	})
}

func TestUnionEqualsRecomputation(t *testing.T) {
	var m maker
	fixed := &plan.Values{Output: m.scan(0).Output, Rows: [][]expr.Expr{{expr.Int(1), expr.Text("a"), expr.Int(2), expr.Null(vector.FloatType)}}}
	union := &plan.Union{Branches: []plan.Node{m.scan(0), fixed, m.scan(1), m.scan(0)}, Output: m.scan(0).Output}
	checkAgainstModel(t, union, func(tables [][]row) []row {
		return slices.Concat(tables[0], []row{{int64(1), "a", int64(2), nil}}, tables[1], tables[0])
	})
}
