package incremental

import (
	"context"
	"maps"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// scan yields what the step's Source has for a stored table.
type scan struct {
	x    *execution
	node *plan.Scan
}

func (s *scan) run(ctx context.Context, out sink) error {
	read := Read{Table: s.node.Table.ID, Fields: s.node.Fields, Constraints: map[uint32]vector.Constraint{}, Workers: 1}
	if out.concurrent {
		read.Workers = s.x.Workers
	}
	maps.Copy(read.Constraints, s.node.Constraints)
	for i, column := range s.node.Output {
		if constraint, ok := out.wanted[column.ID]; ok && s.node.Fields[i] != plan.RowID {
			addConstraint(read.Constraints, s.node.Fields[i], constraint)
		}
	}
	return s.x.Source.Read(ctx, read, func(batch *vector.Batch) error {
		s.x.rowsRead.Add(int64(batch.Len()))
		if err := ctx.Err(); err != nil {
			return err
		}
		return out.emit(batch)
	})
}

// external yields all the rows of a source that has no change log, so it serves one-off queries only.
type external struct {
	node *plan.External
}

func (e *external) run(ctx context.Context, out sink) error {
	return e.node.Read(ctx, func(batch *vector.Batch) error { return out.emit(batch.Select(e.node.Fields)) })
}

// values yields fixed rows in the initial step, and no change after it.
type values struct {
	x    *execution
	node *plan.Values
}

func (v *values) run(ctx context.Context, out sink) error {
	if !v.x.Initial {
		return nil
	}
	for rows := v.node.Rows; len(rows) > 0; rows = rows[min(len(rows), vector.BatchSize):] {
		batch, err := v.evaluate(rows[:min(len(rows), vector.BatchSize)])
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

func (v *values) evaluate(rows [][]expr.Expr) (*vector.Batch, error) {
	batch := &vector.Batch{Weights: vector.Ones(len(rows))}
	for c, column := range v.node.Output {
		cells := vector.New(column.Type, len(rows))
		for r, row := range rows {
			value, err := v.constant(row[c])
			if err != nil {
				return nil, err
			}
			cells.Set(r, value)
		}
		batch.Columns = append(batch.Columns, cells)
	}
	return batch, nil
}

func (v *values) constant(e expr.Expr) (vector.Value, error) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, nil
	}
	kernel, err := expr.Compile(e, nil, v.x.Env)
	if err != nil {
		return vector.Value{}, err
	}
	result, err := kernel(&vector.Batch{Weights: vector.Ones(1)})
	if err != nil {
		return vector.Value{}, err
	}
	return result.Value(0), nil
}
