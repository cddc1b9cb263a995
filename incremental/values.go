package incremental

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// values yields fixed rows in the initial step. After it, only those that read the clock can change.
type values struct {
	x    *execution
	node *plan.Values
}

func (v *values) run(ctx context.Context, out sink) error {
	for rows := range slices.Chunk(v.node.Rows, vector.BatchSize) {
		batch, err := v.change(rows)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := out.emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (v *values) change(rows [][]expr.Expr) (*vector.Batch, error) {
	if v.x.Initial {
		return v.evaluate(rows, v.x.Env)
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row []expr.Expr) bool {
		return !slices.ContainsFunc(row, func(e expr.Expr) bool { return expr.ClassOf(e).Has(expr.ReadsClock) })
	})
	if len(rows) == 0 {
		return &vector.Batch{}, nil
	}
	before, err := v.evaluate(rows, v.x.lastEnv())
	if err != nil {
		return nil, err
	}
	after, err := v.evaluate(rows, v.x.Env)
	if err != nil {
		return nil, err
	}
	return vector.Concat(after.Types(), []*vector.Batch{before.Negate(), after}).Consolidate(), nil
}

func (v *values) evaluate(rows [][]expr.Expr, env *expr.Env) (*vector.Batch, error) {
	batch := &vector.Batch{Weights: vector.Ones(len(rows))}
	for c, column := range v.node.Output {
		cells := vector.New(column.Type, len(rows))
		for r, row := range rows {
			value, err := expr.Evaluate(row[c], env)
			if err != nil {
				return nil, err
			}
			cells.Set(r, value)
		}
		batch.Columns = append(batch.Columns, cells)
	}
	return batch, nil
}
