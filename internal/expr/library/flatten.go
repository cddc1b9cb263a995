package library

import (
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

var flatten = expr.TableFunction{Name: "FLATTEN", Bind: bindFlatten, Parameters: []expr.Parameter{
	{Name: "INPUT"},
	{Name: "PATH", Default: expr.Text("")},
	{Name: "OUTER", Default: expr.False},
	{Name: "RECURSIVE", Default: expr.False},
	{Name: "MODE", Default: expr.Text("BOTH")},
}}

var flattenSchema = []expr.Column{
	{Name: "SEQ", Type: vector.IntegerType}, {Name: "KEY", Type: vector.VarcharType}, {Name: "PATH", Type: vector.VarcharType},
	{Name: "INDEX", Type: vector.IntegerType}, {Name: "VALUE", Type: vector.VariantType}, {Name: "THIS", Type: vector.VariantType},
}

type flattenOptions struct {
	path             variant.Path
	pathText         string
	outer, recursive bool
	arrays, objects  bool
}

func bindFlatten(args []expr.Expr) (*expr.TableCall, error) {
	if !isStructured(args[0]) {
		return nil, sqlerr.New(sqlerr.Invalid, "the INPUT of FLATTEN must be a VARIANT, OBJECT or ARRAY, not %s", args[0].ResultType())
	}
	args, err := castArguments("FLATTEN", args, vector.VariantType, vector.VarcharType, vector.BooleanType, vector.BooleanType, vector.VarcharType)
	if err != nil {
		return nil, err
	}
	options, err := newFlattenOptions(args[1:])
	if err != nil {
		return nil, err
	}
	return expanding("FLATTEN", args, flattenSchema, options.expand), nil
}

func newFlattenOptions(args []expr.Expr) (*flattenOptions, error) {
	values := make([]vector.Value, len(args))
	for i, arg := range args {
		var ok bool
		if values[i], ok = expr.ConstantValue(arg); !ok || values[i].Null {
			return nil, sqlerr.New(sqlerr.Invalid, "the PATH, OUTER, RECURSIVE and MODE of FLATTEN must be constants")
		}
	}
	mode := strings.ToUpper(values[3].Str)
	options := &flattenOptions{
		pathText: values[0].Str, outer: values[1].Int.Sign() != 0, recursive: values[2].Int.Sign() != 0,
		arrays: mode == "BOTH" || mode == "ARRAY", objects: mode == "BOTH" || mode == "OBJECT",
	}
	if !options.arrays && !options.objects {
		return nil, sqlerr.New(sqlerr.Invalid, "invalid MODE of FLATTEN '%s': expected 'OBJECT', 'ARRAY' or 'BOTH'", values[3].Str)
	}
	var err error
	options.path, err = variant.ParsePath(options.pathText)
	return options, err
}

func (o *flattenOptions) expand(w *rowWriter, args []*vector.Vector, row int, seq vector.Value) error {
	this := variant.FromVector(args[0], row).At(o.path)
	walk := flattening{flattenOptions: o, w: w, row: row, seq: seq}
	if err := walk.container(this, append(make([]byte, 0, 64), o.pathText...)); err != nil || walk.wrote || !o.outer {
		return err
	}
	null, path := vector.NullValue(vector.NullType), vector.VarcharValue(o.pathText)
	if kind := this.Kind(); kind != variant.KindArray && kind != variant.KindObject {
		this, path = variant.Absent, null
	}
	return w.write(row, seq, null, path, null, null, variantValue(this))
}

// flattening is the walk over the value of one input row.
type flattening struct {
	*flattenOptions
	w     *rowWriter
	row   int
	seq   vector.Value
	wrote bool
}

// container writes a row for each member of this, which lies at path.
func (f *flattening) container(this variant.Value, path []byte) error {
	if f.arrays {
		for i, value := range this.Elements() {
			if err := f.member(this, path, variant.Step{Index: i, IsIndex: true}, value); err != nil {
				return err
			}
		}
	}
	if f.objects {
		for key, value := range this.Fields() {
			if err := f.member(this, path, variant.Step{Key: key}, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *flattening) member(this variant.Value, path []byte, step variant.Step, value variant.Value) error {
	if value == variant.Absent {
		return nil
	}
	path, f.wrote = step.AppendTo(path), true
	key, index := vector.VarcharValue(step.Key), vector.IntValue(vector.IntegerType, int64(step.Index))
	key.Null, index.Null = step.IsIndex, !step.IsIndex
	err := f.w.write(f.row, f.seq, key, vector.VarcharValue(string(path)), index, variantValue(value), variantValue(this))
	if err != nil || !f.recursive {
		return err
	}
	return f.container(value, path)
}

func variantValue(v variant.Value) vector.Value {
	return vector.Value{Type: vector.VariantType, Null: v == variant.Absent, Str: string(v)}
}
