package python

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Columns implements udf.Runtime, by the handler's output_schema.
func (r *Runtime) Columns(ctx context.Context, call *udf.Call) ([]catalog.Parameter, error) {
	var known udf.Rows
	for _, a := range call.Arguments {
		value := vector.New(a.Type, 0)
		if a.Value != nil {
			value = vector.Of(a.Type, *a.Value)
		}
		known.Args = append(known.Args, value)
	}
	replies, err := r.collect(ctx, newTask("columns", call, known))
	if err != nil {
		return nil, err
	}
	names, types := replies[0].Names, replies[0].Types
	if len(names) != len(types) {
		return nil, errProtocol
	}
	columns := make([]catalog.Parameter, len(names))
	for i, name := range names {
		// A name is an identifier as in SQL, unless it is an argument's.
		isArgument := slices.ContainsFunc(call.Arguments, func(a udf.Argument) bool { return a.Name == name })
		if parsed, err := syntax.ParseName(name); err == nil && len(parsed.Parts) == 1 && !isArgument {
			name = parsed.Parts[0]
		}
		t, ok := parseType(types[i])
		if !ok {
			return nil, sqlerr.New(sqlerr.Invalid, "output_schema gave column %s the type '%s', which is not a SQL type", name, types[i])
		}
		columns[i] = catalog.Parameter{Name: name, Type: t}
	}
	return columns, nil
}

func parseType(text string) (vector.Type, bool) {
	if text == vector.NullType.String() { // That of an argument which is a bare NULL.
		return vector.VarcharType, true
	}
	parsed, _ := syntax.ParseExpr("NULL::" + text)
	cast, ok := parsed.(*syntax.Cast)
	if !ok {
		return vector.Type{}, false
	}
	t, err := expr.ParseType(cast.Type.Name, cast.Type.Args)
	return t, err == nil
}

// Table implements udf.Runtime.
func (r *Runtime) Table(_ context.Context, call *udf.Call) (udf.TableRun, error) {
	return &tableRun{runtime: r, call: call}, nil
}

// tableRun keeps a worker for as long as it has a partition open there.
type tableRun struct {
	runtime *Runtime
	call    *udf.Call
	worker  *worker
}

// Process implements udf.TableRun.
func (t *tableRun) Process(ctx context.Context, rows udf.Rows, ends []int32, emit func(udf.Output) error) (err error) {
	if rows.Len == 0 {
		return nil
	}
	work := newTask("table", t.call, rows, integers(ends))
	if work.Resume = t.worker != nil; !work.Resume {
		if t.worker, err = t.runtime.workerFor(t.call.Function); err != nil {
			return err
		}
	}
	err = work.runOn(ctx, t.worker, func(message *reply) error { return t.pass(message, rows.Len, emit) })
	if err != nil || len(ends) > 0 && int(ends[len(ends)-1]) == rows.Len-1 {
		t.Close()
	}
	return err
}

// pass emits the rows of a reply, whose last column has their sources: a row of the input, or the complement of a partition's last.
func (t *tableRun) pass(message *reply, inputRows int, emit func(udf.Output) error) error {
	sources, err := message.result(len(t.call.Output), vector.IntegerType, t.call.Zone)
	if err != nil {
		return err
	}
	whole := &vector.Batch{Weights: sources.Ints}
	for i, column := range t.call.Output {
		values, err := message.result(i, column.Type, t.call.Zone)
		if err != nil {
			return sqlerr.Explain(err, "column "+column.Name)
		}
		if values.Len() != sources.Len() {
			return errProtocol
		}
		whole.Columns = append(whole.Columns, values)
	}
	for start := 0; start < whole.Len(); start += vector.BatchSize {
		piece := whole.Slice(start, min(start+vector.BatchSize, whole.Len()))
		output := udf.Output{Columns: piece.Columns, Source: make([]int32, piece.Len()), AtEnd: make([]bool, piece.Len())}
		for i, source := range piece.Weights {
			row := max(source, ^source)
			if row >= int64(inputRows) {
				return errProtocol
			}
			output.Source[i], output.AtEnd[i] = int32(row), source < 0
		}
		if err := emit(output); err != nil {
			return err
		}
	}
	return nil
}

// Close implements udf.TableRun.
func (t *tableRun) Close() {
	if t.worker != nil {
		t.runtime.release(t.worker)
		t.worker = nil
	}
}
