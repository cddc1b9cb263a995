package incremental

import (
	"context"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// filter keeps the changed rows that satisfy a predicate. It has no state.
type filter struct {
	input  operator
	choose expr.Filter
	kept   []int
	// volatile says that each copy of a row must be tested by itself.
	volatile bool
}

func (x *execution) buildFilter(node *plan.Filter, outputs []expr.Column) (operator, error) {
	input, layout, err := x.buildNarrow(node.Input, distinctColumns(outputs, expr.Columns(node.Predicate)))
	if err != nil {
		return nil, err
	}
	choose, err := expr.CompileFilter(node.Predicate, layout, x.Env)
	return &filter{input: x.coalescedFor(input, node.Predicate), choose: choose, kept: positions(layout, outputs), volatile: isVolatile(node.Predicate)}, err
}

func (f *filter) run(ctx context.Context, out sink) error {
	return f.input.run(ctx, out.through(eachCopyIf(f.volatile, func(batch *vector.Batch) error {
		rows, err := f.choose(batch)
		if err != nil {
			return err
		}
		return out.emit(takeRows(batch.Select(f.kept), rows))
	})))
}

// takeRows is Gather for ascending and distinct rows, which need no copy if they are all.
func takeRows(batch *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == batch.Len() {
		return batch
	}
	return batch.Gather(rows)
}

func isVolatile(e expr.Expr) bool { return expr.ClassOf(e).Has(expr.Volatile | expr.Sequence) }

// eachCopyIf makes consume see a row of weight n as n rows, so that each gets its own RANDOM().
func eachCopyIf(volatile bool, consume func(*vector.Batch) error) func(*vector.Batch) error {
	if !volatile {
		return consume
	}
	return func(batch *vector.Batch) error { return batch.Expand(consume) }
}

// distinctColumns returns the columns of all the lists, once each, in order of first mention.
func distinctColumns(lists ...[]expr.Column) []expr.Column {
	var columns []expr.Column
	seen := map[expr.ColumnID]bool{}
	for _, list := range lists {
		for _, column := range list {
			if !seen[column.ID] {
				seen[column.ID] = true
				columns = append(columns, column)
			}
		}
	}
	return columns
}
