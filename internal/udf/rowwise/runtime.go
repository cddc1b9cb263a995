package rowwise

import (
	"context"
	"fmt"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Language is the part of a udf.Runtime that is left to do.
type Language interface {
	Check(ctx context.Context, f *udf.Function) (catalog.Traits, error)
	Columns(ctx context.Context, call *udf.Call) ([]catalog.Parameter, error)
	Procedure(ctx context.Context, call *udf.Call, args []vector.Value, session udf.Session) (udf.Outcome, error)
	// Open returns the handler of a call, for one goroutine.
	Open(ctx context.Context, call *udf.Call) (Handler, error)
}

// Handler has the member for its function's kind. The slices that it is given are reused.
type Handler struct {
	Scalar func(args []vector.Value) (vector.Value, error)
	// Window takes some rows, and returns the function of their frames.
	Window       func(rows udf.Rows) (func(udf.Frame) (vector.Value, error), error)
	NewPartition func() (Partition, error)
	NewGroup     func() (Group, error)
	// Methods names, for statistics, the handler's methods.
	Methods Methods
	// Close may be nil.
	Close func()
}

// Methods are the names that a language gives to the methods of handlers.
type Methods struct {
	Call, New, Process, End, Accumulate, Retract, State, Merge, Finish string
}

// Emit takes a row of a table function's output, which it does not keep.
type Emit func(row []vector.Value) error

// Partition is a table function at work on one partition. End is called only if the function has that trait.
type Partition interface {
	Process(args []vector.Value, emit Emit) error
	End(emit Emit) error
}

// Group is an aggregate at work on one group. Retract is called only if the function has that trait.
type Group interface {
	Accumulate(args []vector.Value) error
	Retract(args []vector.Value) error
	State() ([]byte, error)
	Merge(state []byte) error
	Finish() (vector.Value, error)
}

// Runtime implements udf.Runtime.
type Runtime struct{ Language }

// work is an open handler, with the counts of its calls.
type work struct {
	Handler
	ctx   context.Context
	call  *udf.Call
	args  []vector.Value
	stats []udf.MethodStats
}

func (r Runtime) open(ctx context.Context, call *udf.Call) (*work, error) {
	handler, err := r.Open(ctx, call)
	return &work{Handler: handler, ctx: ctx, call: call, args: make([]vector.Value, len(call.Arguments))}, err
}

func (w *work) close() {
	for _, method := range w.stats {
		w.call.Record(w.ctx, method.Method, method.Calls, method.Time)
	}
	if w.Close != nil {
		w.Close()
	}
}

// repeat calls a method n times. A panic in it is the handler's error, and not the engine's.
func (w *work) repeat(method string, n int, call func(i int) error) (err error) {
	start, calls := time.Now(), 0
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
		stats := w.statsOf(method)
		stats.Calls, stats.Time = stats.Calls+int64(calls), stats.Time+time.Since(start)
	}()
	for done := w.ctx.Done(); calls < n && err == nil; {
		select {
		case <-done:
			return w.ctx.Err()
		default:
			calls++
			err = call(calls - 1)
		}
	}
	return err
}

func (w *work) once(method string, call func() error) error {
	return w.repeat(method, 1, func(int) error { return call() })
}

func (w *work) statsOf(method string) *udf.MethodStats {
	for i := range w.stats {
		if w.stats[i].Method == method {
			return &w.stats[i]
		}
	}
	w.stats = append(w.stats, udf.MethodStats{Method: method})
	return &w.stats[len(w.stats)-1]
}

func (w *work) row(rows udf.Rows, i int) []vector.Value {
	for a, arg := range rows.Args {
		w.args[a] = arg.Value(i)
	}
	return w.args
}

// store casts a value to the type of a vector, and adds it at the end.
func (w *work) store(values *vector.Vector, value vector.Value) error {
	if !value.Null && value.Type != values.Type {
		cast, err := expr.CastVector(vector.Of(value.Type, value), values.Type, &expr.Env{Zone: w.call.Zone})
		if err != nil {
			return fmt.Errorf("the handler's result is no %s: %w", values.Type, err)
		}
		value = cast.Value(0)
	}
	values.Append(value)
	return nil
}

// results calls the handler n times, for a value each.
func (w *work) results(n int, compute func(i int) (vector.Value, error)) (*vector.Vector, error) {
	results := vector.New(w.call.Returns, 0)
	return results, w.repeat(w.Methods.Call, n, func(i int) error {
		value, err := compute(i)
		if err != nil {
			return err
		}
		return w.store(results, value)
	})
}

// Scalar implements udf.Runtime.
func (r Runtime) Scalar(ctx context.Context, call *udf.Call, rows udf.Rows) (*vector.Vector, error) {
	w, err := r.open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer w.close()
	return w.results(rows.Len, func(i int) (vector.Value, error) { return w.Scalar(w.row(rows, i)) })
}

// Window implements udf.Runtime.
func (r Runtime) Window(ctx context.Context, call *udf.Call, rows udf.Rows, frames []udf.Frame) (*vector.Vector, error) {
	w, err := r.open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer w.close()
	compute, err := w.Window(rows)
	if err != nil {
		return nil, err
	}
	return w.results(len(frames), func(i int) (vector.Value, error) { return compute(frames[i]) })
}
