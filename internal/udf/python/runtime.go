package python

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// InterpreterVariable is the environment variable that picks the interpreter when no option does.
const InterpreterVariable = "DYNTAB_PYTHON"

// Interpreter returns the program to run for a setting, which may be "".
func Interpreter(setting string) string {
	return cmp.Or(setting, os.Getenv(InterpreterVariable), "python3")
}

// Options say how to run workers.
type Options struct {
	// Interpreter is a path, or a name to look for on PATH, or "" for the default.
	Interpreter string
	// CopyImport writes the content of a routine's imported file.
	CopyImport func(to io.Writer, file catalog.ImportedFile) error
	// Logger gets what handlers print. It must not be nil.
	Logger *slog.Logger
}

// Runtime is the udf.Runtime of Python. It starts no process until it has a handler to run.
type Runtime struct {
	pool
	// bans counts the callers of Forbid that have not yet lifted their ban.
	bans atomic.Int32
}

// New returns a runtime, which the caller closes.
func New(options Options) *Runtime {
	options.Interpreter = Interpreter(options.Interpreter)
	r := &Runtime{pool: pool{options: options, all: map[*worker]bool{}}}
	r.reaper = time.AfterFunc(idleLimit, r.trim)
	return r
}

// Forbid makes every request fail until lift is called.
func (r *Runtime) Forbid() (lift func()) {
	r.bans.Add(1)
	return func() { r.bans.Add(-1) }
}

// Allowed returns the error that a request would fail with because of Forbid, or nil.
func (r *Runtime) Allowed() error {
	if r.bans.Load() > 0 {
		return sqlerr.New(sqlerr.Denied, "this server does not allow Python, which is not sandboxed; start it with --allow-python")
	}
	return nil
}

func (r *Runtime) workerFor(f *udf.Function) (*worker, error) {
	if err := r.Allowed(); err != nil {
		return nil, err
	}
	return r.acquire(f)
}

// task is a request in the making.
type task struct {
	request
	call    *udf.Call
	columns []column
}

func newTask(operation string, call *udf.Call, rows udf.Rows, details ...column) task {
	t := task{call: call, columns: append(encodeAll(rows.Args, call.Zone), details...), request: request{
		Operation: operation, Digest: call.Digest, Zone: call.Zone.String(), Rows: rows.Len, Arguments: []argument{}, Output: []wireType{},
	}}
	for _, a := range call.Arguments {
		t.Arguments = append(t.Arguments, argument{Name: a.Name, Type: a.Type.String(), Constant: a.Constant})
	}
	if !call.ReturnsTable {
		t.Output = append(t.Output, wireTypeOf(call.Returns))
	} else if !call.IsProcedure {
		for _, column := range call.Output {
			t.Output = append(t.Output, wireTypeOf(column.Type))
		}
	}
	return t
}

func definitionOf(f *udf.Function) *definition {
	d := &definition{
		Kind: "scalar", Body: f.Body, Handler: f.Handler, Packages: append([]string{}, f.Packages...),
		Parameters: len(f.Parameters), Variadic: f.Variadic, ComputesColumns: len(f.Columns) == 0,
	}
	for _, parameter := range f.Parameters {
		if parameter.Constant {
			d.Constants++
		}
	}
	switch {
	case f.IsProcedure:
		d.Kind = "procedure"
	case f.Aggregate:
		d.Kind = "aggregate"
	case f.Window:
		d.Kind = "window"
	case f.ReturnsTable:
		d.Kind = "table"
	}
	return d
}

// runOn has a worker do the task, and passes its replies to handle.
func (t task) runOn(ctx context.Context, w *worker, handle func(*reply) error) error {
	// A function that is being created has no digest worth trusting, and what its check finds may change.
	if t.Operation == "check" {
		t.Digest = ""
	}
	if t.Digest == "" || !w.known[t.Digest] {
		t.Definition, w.known[t.Digest] = definitionOf(t.call.Function), true
	}
	last, err := w.exchange(ctx, t.request, t.columns, handle)
	if err != nil {
		return err
	}
	for method, totals := range last.Profile {
		t.call.Record(ctx, method, totals[0], time.Duration(totals[1]))
	}
	if last.Error != "" {
		return sqlerr.New(sqlerr.Data, "%s", last.Error)
	}
	return nil
}

// collect has any worker do a task, and returns its replies, of which there is at least one.
func (r *Runtime) collect(ctx context.Context, t task) (replies []*reply, err error) {
	w, err := r.workerFor(t.call.Function)
	if err != nil {
		return nil, err
	}
	defer r.release(w)
	err = t.runOn(ctx, w, func(message *reply) error {
		replies = append(replies, message)
		return nil
	})
	if err == nil && replies == nil {
		err = errProtocol
	}
	return replies, err
}

// result returns a column of a reply as a vector of the declared type.
func (m *reply) result(i int, to vector.Type, zone *time.Location) (*vector.Vector, error) {
	if i >= len(m.columns) {
		return nil, errProtocol
	}
	v, err := m.columns[i].decode(zone)
	if err != nil {
		return nil, err
	}
	if int(v.Type.Length) > 0 && slices.ContainsFunc(v.Strings, func(s string) bool { return len(s) > int(v.Type.Length) }) {
		return nil, sqlerr.New(sqlerr.Limit, "a Python value is past the limit of %d bytes for %s", v.Type.Length, v.Type.Kind)
	}
	if v.Type == to {
		return v, nil
	}
	return expr.CastVector(v, to, &expr.Env{Zone: zone})
}

// Check implements udf.Runtime. It runs the body, as every worker will before its first call.
func (r *Runtime) Check(ctx context.Context, f *udf.Function) (catalog.Traits, error) {
	if strings.TrimSpace(f.Handler) == "" {
		return catalog.Traits{}, sqlerr.New(sqlerr.Invalid, "LANGUAGE PYTHON needs a HANDLER, the name of the function or class to call")
	}
	replies, err := r.collect(ctx, newTask("check", &udf.Call{Function: f, Zone: time.UTC}, udf.Rows{}))
	if err != nil {
		return catalog.Traits{}, err
	}
	return catalog.Traits{EndsPartitions: f.ReturnsTable && replies[0].EndsPartitions, Retracts: f.Aggregate && replies[0].Retracts}, nil
}
