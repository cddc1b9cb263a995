package rowwise

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Table implements udf.Runtime.
func (r Runtime) Table(ctx context.Context, call *udf.Call) (udf.TableRun, error) {
	w, err := r.open(ctx, call)
	if err != nil {
		return nil, err
	}
	return &tableRun{work: w}, nil
}

type tableRun struct {
	*work
	// partition is nil between partitions.
	partition Partition

	output udf.Output
	emit   func(udf.Output) error
	// source and atEnd say what the handler is making rows for.
	source int32
	atEnd  bool
	// failed stays set even if the handler goes on after an error of Emit.
	failed error
}

func (t *tableRun) Process(_ context.Context, rows udf.Rows, ends []int32, emit func(udf.Output) error) error {
	t.emit = emit
	for t.source = 0; int(t.source) < rows.Len; t.source++ {
		isLast := len(ends) > 0 && ends[0] == t.source
		if err := t.step(t.row(rows, int(t.source)), isLast); t.failed != nil || err != nil {
			return cmp.Or(t.failed, err)
		}
		if isLast {
			t.partition, ends = nil, ends[1:]
		}
	}
	return t.flush()
}

func (t *tableRun) step(args []vector.Value, isLast bool) (err error) {
	if t.partition == nil {
		err = t.once(t.Methods.New, func() (err error) {
			t.partition, err = t.NewPartition()
			return err
		})
	}
	if t.atEnd = false; err == nil {
		err = t.once(t.Methods.Process, func() error { return t.partition.Process(args, t.add) })
	}
	if t.atEnd = true; err == nil && isLast && t.call.Traits.EndsPartitions {
		err = t.once(t.Methods.End, func() error { return t.partition.End(t.add) })
	}
	return err
}

func (t *tableRun) add(row []vector.Value) error {
	if t.failed == nil {
		t.failed = t.addRow(row)
	}
	return t.failed
}

func (t *tableRun) addRow(row []vector.Value) error {
	if len(row) != len(t.call.Output) {
		return fmt.Errorf("the handler made a row of %d values, but the function has %d columns", len(row), len(t.call.Output))
	}
	for i, column := range t.call.Output {
		if i == len(t.output.Columns) {
			t.output.Columns = append(t.output.Columns, vector.New(column.Type, 0))
		}
		if err := t.store(t.output.Columns[i], row[i]); err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	t.output.Source, t.output.AtEnd = append(t.output.Source, t.source), append(t.output.AtEnd, t.atEnd)
	if len(t.output.Source) < vector.BatchSize {
		return nil
	}
	// The rest of the plan runs inside the handler's method, and is not to count as its time.
	method, start := t.Methods.Process, time.Now()
	if t.atEnd {
		method = t.Methods.End
	}
	err := cmp.Or(t.ctx.Err(), t.flush())
	t.statsOf(method).Time -= time.Since(start)
	return err
}

func (t *tableRun) flush() error {
	output := t.output
	if t.output = (udf.Output{}); output.Source == nil {
		return nil
	}
	return t.emit(output)
}

func (t *tableRun) Close() { t.close() }
