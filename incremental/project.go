package incremental

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// project computes expressions for each changed row. It has no state.
type project struct {
	input    operator
	kernels  []expr.Kernel
	volatile bool
	// Each column of copies is the one of originals at the same position.
	copies, originals []expr.Column
}

func (x *execution) buildProject(node *plan.Project) (operator, error) {
	p := &project{}
	exprs := make([]expr.Expr, len(node.Items))
	for i, item := range node.Items {
		exprs[i] = item.Expr
		if original, ok := item.Expr.(expr.Column); ok {
			p.copies, p.originals = append(p.copies, item.Column), append(p.originals, original)
		}
	}
	input, layout, err := x.buildNarrow(node.Input, expr.Columns(exprs...))
	if err != nil {
		return nil, err
	}
	p.input, p.volatile = x.coalescedFor(input, exprs...), slices.ContainsFunc(exprs, isVolatile)
	p.kernels, err = x.compileAll(exprs, layout)
	return p, err
}

func (p *project) run(ctx context.Context, out sink) error {
	in := out.through(eachCopyIf(p.volatile, func(batch *vector.Batch) error {
		columns, err := evaluateAll(p.kernels, batch)
		if err != nil {
			return err
		}
		return out.emit(&vector.Batch{Columns: columns, Weights: batch.Weights})
	}))
	in.wanted = out.wanted.renamed(p.copies, p.originals)
	if p.volatile {
		// Sequence numbers follow the order of the rows, and do not depend on which are wanted.
		in.concurrent, in.wanted = false, nil
	}
	return p.input.run(ctx, in)
}

func (x *execution) compileAll(exprs []expr.Expr, layout []expr.Column) (kernels []expr.Kernel, err error) {
	kernels = make([]expr.Kernel, len(exprs))
	for i, e := range exprs {
		if kernels[i], err = expr.Compile(e, layout, x.Env); err != nil {
			return nil, err
		}
	}
	return kernels, nil
}

func evaluateAll(kernels []expr.Kernel, batch *vector.Batch) (columns []*vector.Vector, err error) {
	columns = make([]*vector.Vector, len(kernels))
	for i, kernel := range kernels {
		if columns[i], err = kernel(batch); err != nil {
			return nil, err
		}
	}
	return columns, nil
}
