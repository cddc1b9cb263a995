package udf

import (
	"context"
	"fmt"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// StartTable starts a run of a table function, whose output is checked. Rows that STRICT leaves out must not reach it.
func (c *Call) StartTable(ctx context.Context) (TableRun, error) {
	run, err := c.Runtime.Table(ctx, c)
	if err != nil {
		return nil, c.Blame(ctx, err)
	}
	return checkedRun{TableRun: run, call: c}, nil
}

type checkedRun struct {
	TableRun
	call *Call
}

func (r checkedRun) Process(ctx context.Context, rows Rows, ends []int32, emit func(Output) error) error {
	// What fails further up the plan is no fault of the handler's, which must not hide it either.
	var refused error
	err := r.TableRun.Process(ctx, rows, ends, func(output Output) error {
		if refused == nil {
			refused = r.call.Blame(ctx, r.conform(&output))
		}
		if refused == nil {
			refused = emit(output)
		}
		return refused
	})
	if refused != nil {
		return refused
	}
	return r.call.Blame(ctx, err)
}

func (r checkedRun) conform(output *Output) (err error) {
	if len(output.Columns) != len(r.call.Output) {
		return fmt.Errorf("the handler made %d columns, but the function has %d", len(output.Columns), len(r.call.Output))
	}
	columns := make([]*vector.Vector, len(output.Columns))
	for i, column := range r.call.Output {
		if columns[i], err = r.call.conform(output.Columns[i], column.Type, len(output.Source)); err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	output.Columns = columns
	return nil
}

// OutputColumns returns Output as columns that have no IDs yet.
func (c *Call) OutputColumns() []expr.Column {
	columns := make([]expr.Column, len(c.Output))
	for i, column := range c.Output {
		columns[i] = expr.Column{Name: column.Name, Type: column.Type}
	}
	return columns
}

// RowByRow returns the call of a table function that needs no partitions. Each batch is taken for one.
func (c *Call) RowByRow(args []expr.Expr) *expr.TableCall {
	build := func(env *expr.Env) expr.Expander {
		return func(columns []*vector.Vector, rows int, emit func([]int32, []*vector.Vector) error) error {
			if rows == 0 {
				return nil
			}
			run, err := c.StartTable(env.Running())
			if err != nil {
				return err
			}
			defer run.Close()
			return run.Process(env.Running(), Rows{Args: columns, Len: rows}, []int32{int32(rows - 1)},
				func(output Output) error { return emit(output.Source, output.Columns) })
		}
	}
	return &expr.TableCall{Name: c.Label(), Args: args, Columns: c.OutputColumns(), Class: c.Class(), Build: build}
}
