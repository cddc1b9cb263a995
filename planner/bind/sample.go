package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// sample draws a 64-bit number for each row, and keeps the rows with the lowest.
// With a seed the number is a hash of the row, so the same rows give the same sample.
func (s *scope) sample(ref *syntax.Sample, input relation) relation {
	p := at(ref)
	s.use(matrix.Sample, "", p)
	s = s.over(nil).in(clause{name: "SAMPLE"})
	steps := s.pipeline(input.node)
	var draw expr.Expr
	if ref.Seed == nil {
		draw = p.must(s.Library.Call("RANDOM"))
	} else {
		seed := s.count(at(ref.Seed), s.expr(ref.Seed), "the seed of SAMPLE", 0)
		row := append(valuesOf(columnsOf(input.fields)), expr.Int(seed), steps.numberDuplicates(columnsOf(input.fields)))
		draw = p.must(s.Library.Call("HASH", row...))
	}
	drawn := steps.column(draw)
	if ref.Rows {
		count := s.count(at(ref.Size), s.expr(ref.Size), "the size of SAMPLE", 0)
		input.node = &plan.TopK{Input: steps.output(), Order: []plan.SortKey{{Column: drawn}}, Ranking: plan.RowNumber, Count: count}
		return input
	}
	const what = "the percentage of SAMPLE"
	percent := expr.Constant(s.within(at(ref.Size), s.expr(ref.Size), what, 100))
	if share := s.constant(p, p.must(expr.Cast(percent, vector.FloatType)), what).Float / 100; share < 1 {
		threshold := expr.Int(int64((2*share - 1) * (1 << 63)))
		steps.keep(p.must(expr.Compare(expr.Lt, drawn, threshold)))
	}
	input.node = steps.output()
	return input
}

// numberDuplicates returns a column that tells apart the rows that are equal in the given ones.
func (p *pipeline) numberDuplicates(columns []expr.Column) expr.Column {
	number := p.maker.New("DUPLICATE", countType)
	p.node = &plan.Window{Input: p.output(), Partition: columns, Calls: []plan.WindowCall{{Function: plan.RowNumber, Result: number}}}
	return number
}
