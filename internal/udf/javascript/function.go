package javascript

import (
	"context"
	"errors"
	"time"

	"github.com/dop251/goja"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/udf/rowwise"
	"github.com/dyntab/dyntab/internal/vector"
)

// Runtime runs JavaScript.
var Runtime udf.Runtime = rowwise.Runtime{Language: language{}}

var methods = rowwise.Methods{Call: "body", New: "initialize", Process: "processRow", End: "finalize"}

type language struct{}

func (language) Check(ctx context.Context, f *udf.Function) (traits catalog.Traits, err error) {
	switch {
	case f.Aggregate:
		return traits, sqlerr.New(sqlerr.Unsupported, "an aggregate in LANGUAGE JAVASCRIPT is not supported; write it in Python or Go")
	case f.IsProcedure && f.ReturnsTable:
		return traits, sqlerr.New(sqlerr.Unsupported, "RETURNS TABLE is not supported for a procedure in LANGUAGE JAVASCRIPT")
	case f.Body == "":
		return traits, sqlerr.New(sqlerr.Invalid, "it needs a body, after AS")
	}
	vm, err := load(ctx, f, time.UTC)
	if err != nil {
		return traits, err
	}
	defer vm.close()
	err = vm.guard(func() error {
		_, isFunction := goja.AssertFunction(vm.loaded)
		switch {
		case !f.ReturnsTable && !isFunction:
			return sqlerr.New(sqlerr.Syntax, "the JavaScript has a } too many")
		case !f.ReturnsTable:
		case vm.method("processRow") == nil:
			return sqlerr.New(sqlerr.Invalid, "the body of a table function must be an object with the method processRow")
		case len(f.Columns) == 0 && vm.method("outputColumns") == nil:
			return sqlerr.New(sqlerr.Invalid, "with no columns declared, the body needs the method outputColumns")
		default:
			traits.EndsPartitions = vm.method("finalize") != nil
		}
		return nil
	})
	return traits, err
}

// method returns a method of a table function's object, or nil.
func (vm *interpreter) method(name string) goja.Callable {
	object, is := vm.loaded.(*goja.Object)
	if !is {
		return nil
	}
	method, _ := goja.AssertFunction(object.Get(name))
	return method
}

func (language) Columns(ctx context.Context, call *udf.Call) (columns []catalog.Parameter, err error) {
	vm, err := load(ctx, call.Function, call.Zone)
	if err != nil {
		return nil, err
	}
	defer vm.close()
	err = vm.guard(func() error {
		returned, err := vm.method("outputColumns")(vm.loaded, vm.argumentInfo(call))
		if err != nil {
			return err
		}
		types, is := returned.(*goja.Object)
		if !is || types.ClassName() != "Object" {
			return errors.New("outputColumns must return an object such as {NAME: 'VARCHAR'}")
		}
		for _, name := range types.Keys() {
			t, err := routine.ParseType(types.Get(name).String())
			if err != nil {
				return sqlerr.Explain(err, "column "+name)
			}
			columns = append(columns, catalog.Parameter{Name: name, Type: t})
		}
		return nil
	})
	return columns, err
}

func (vm *interpreter) argumentInfo(call *udf.Call) *goja.Object {
	all := vm.NewObject()
	for _, argument := range call.Arguments {
		info := vm.NewObject()
		vm.define(info, "type", argument.Type.String())
		if vm.define(info, "isConst", argument.Value != nil); argument.Value != nil {
			vm.define(info, "constValue", vm.fromSQL(*argument.Value))
		}
		vm.define(all, argument.Name, info)
	}
	return all
}

func (language) Open(ctx context.Context, call *udf.Call) (rowwise.Handler, error) {
	vm, err := load(ctx, call.Function, call.Zone)
	if err != nil {
		return rowwise.Handler{}, err
	}
	h := &handler{interpreter: vm, call: call}
	return rowwise.Handler{Scalar: h.scalar, Window: h.window, NewPartition: h.newPartition, Methods: methods, Close: vm.close}, nil
}

// handler is an interpreter at work on one call.
type handler struct {
	*interpreter
	call *udf.Call
}

func (vm *interpreter) arguments(values []vector.Value) (args []goja.Value, err error) {
	args = make([]goja.Value, len(values))
	for i, value := range values {
		if args[i], err = vm.argument(value); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// byName returns an object of the arguments from a position on.
func (h *handler) byName(args []goja.Value, from int) *goja.Object {
	object := h.NewObject()
	for i := from; i < len(args); i++ {
		h.define(object, h.call.Arguments[i].Name, args[i])
	}
	return object
}

// invoke calls the body with a value for each of the call's arguments, and then with more.
func (h *handler) invoke(args []goja.Value, more ...goja.Value) (vector.Value, error) {
	if declared := len(h.call.Parameters); h.call.Variadic {
		args = append(args[:declared:declared], h.byName(args, declared))
	}
	body, _ := goja.AssertFunction(h.loaded) // Check has seen to that.
	returned, err := body(goja.Undefined(), append(args, more...)...)
	if err != nil {
		return vector.Value{}, err
	}
	return h.result(returned, h.call.Returns)
}

func (h *handler) scalar(values []vector.Value) (result vector.Value, err error) {
	err = h.guard(func() error {
		args, err := h.arguments(values)
		if err == nil {
			result, err = h.invoke(args)
		}
		return err
	})
	return result, err
}

func (h *handler) window(rows udf.Rows) (func(udf.Frame) (vector.Value, error), error) {
	return func(frame udf.Frame) (result vector.Value, err error) {
		err = h.guard(func() (err error) {
			args := make([]goja.Value, len(rows.Args))
			for i, column := range rows.Args {
				if argument := h.call.Arguments[i]; argument.Constant {
					args[i], err = h.argument(*argument.Value)
				} else {
					args[i], err = h.array(column, frame)
				}
				if err != nil {
					return err
				}
			}
			result, err = h.invoke(args, h.ToValue(frame.Current-frame.Start))
			return err
		})
		return result, err
	}, nil
}

// array converts a frame anew for each call, since the handler may change it, as by sorting.
func (h *handler) array(column *vector.Vector, frame udf.Frame) (_ goja.Value, err error) {
	elements := make([]any, frame.End-frame.Start)
	for i := range elements {
		if elements[i], err = h.argument(column.Value(frame.Start + i)); err != nil {
			return nil, err
		}
	}
	return h.NewArray(elements...), nil
}

// partition is a table function's object, made anew so that nothing on it outlasts a partition.
type partition struct {
	*handler
	writer, context *goja.Object
	emit            rowwise.Emit
}

func (h *handler) newPartition() (rowwise.Partition, error) {
	p := &partition{handler: h, writer: h.NewObject(), context: h.NewObject()}
	return p, h.guard(func() error {
		program, err := compile(h.call.Function)
		if err == nil {
			h.loaded, err = h.RunProgram(program)
		}
		if err != nil {
			return err
		}
		h.define(p.writer, "writeRow", p.writeRow)
		return p.send("initialize", h.argumentInfo(h.call), p.context)
	})
}

// send calls a method, if the object has it.
func (p *partition) send(name string, args ...goja.Value) (err error) {
	if method := p.method(name); method != nil {
		_, err = method(p.loaded, args...)
	}
	return err
}

func (p *partition) Process(values []vector.Value, emit rowwise.Emit) error {
	p.emit = emit
	return p.guard(func() error {
		args, err := p.arguments(values)
		if err != nil {
			return err
		}
		return p.send("processRow", p.byName(args, 0), p.writer, p.context)
	})
}

func (p *partition) End(emit rowwise.Emit) error {
	p.emit = emit
	return p.guard(func() error { return p.send("finalize", p.writer, p.context) })
}

func (p *partition) writeRow(call goja.FunctionCall) goja.Value {
	written, is := call.Argument(0).(*goja.Object)
	if !is {
		panic(p.NewTypeError("writeRow takes an object, with a property for each column"))
	}
	row := make([]vector.Value, len(p.call.Output))
	for i, column := range p.call.Output {
		var err error
		if row[i], err = p.result(written.Get(column.Name), column.Type); err != nil {
			panic(p.NewTypeError("column %s: %s", column.Name, err))
		}
	}
	if err := p.emit(row); err != nil {
		p.Interrupt(err) // Unlike an exception, this cannot be caught.
	}
	return goja.Undefined()
}
