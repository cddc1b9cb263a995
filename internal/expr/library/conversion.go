package library

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/numberformat"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addConversion(lib *expr.Library) {
	lib.Define("TO_CHAR TO_VARCHAR", toChar)
	for _, f := range []struct {
		names string
		to    vector.Type
		bind  func(conversion, string, []expr.Expr) (expr.Expr, error)
	}{
		{"TO_NUMBER TO_DECIMAL TO_NUMERIC", vector.IntegerType, conversion.toNumber},
		{"TO_DOUBLE", vector.FloatType, conversion.toNumeric},
		{"TO_BOOLEAN", vector.BooleanType, conversion.toBoolean},
		{"TO_BINARY", vector.BinaryType, conversion.toBinary},
		{"TO_DATE DATE", vector.DateType, conversion.toTemporal},
		{"TO_TIME TIME", vector.TimeType, conversion.toTemporal},
		{"TO_TIMESTAMP_NTZ TO_TIMESTAMP", vector.TimestampNTZType, conversion.toTemporal},
		{"TO_TIMESTAMP_LTZ", vector.TimestampLTZType, conversion.toTemporal},
		{"TO_TIMESTAMP_TZ", vector.TimestampTZType, conversion.toTemporal},
	} {
		binder := func(c conversion) expr.Binder {
			return func(name string, args []expr.Expr) (expr.Expr, error) { return f.bind(c, name, args) }
		}
		lib.Define(f.names, binder(conversion{to: f.to}))
		var tryNames []string
		for name := range strings.FieldsSeq(f.names) {
			if strings.HasPrefix(name, "TO_") {
				tryNames = append(tryNames, "TRY_"+name)
			}
		}
		lib.Define(strings.Join(tryNames, " "), binder(conversion{to: f.to, try: true}))
	}
}

// conversion is a TO_ function, or with try a TRY_TO_ one. With no format it is a cast.
type conversion struct {
	to  vector.Type
	try bool
}

func (c conversion) cast(name string, e expr.Expr) (expr.Expr, error) {
	cast := expr.Cast
	if c.try {
		cast = expr.TryCast
	}
	result, err := cast(e, c.to)
	if err != nil {
		return nil, expr.ArgumentError(name, e)
	}
	return result, nil
}

// withFormat returns a call of args, which are a value and a format. A constant format is compiled once.
func withFormat[F any](name string, args []expr.Expr, result vector.Type,
	compile func(string) (F, error), convert func(env *expr.Env, value vector.Value, format F) (vector.Value, error),
) (expr.Expr, error) {
	format, err := expr.Cast(args[1], vector.VarcharType)
	if err != nil {
		return nil, err
	}
	if constant, ok := expr.ConstantValue(format); ok && !constant.Null {
		compiled, err := compile(constant.Str)
		if err != nil {
			return nil, err
		}
		compile = func(string) (F, error) { return compiled, nil }
	}
	call := expr.Boxed(name, []expr.Expr{args[0], format}, result, expr.Immutable,
		func(env *expr.Env, row []vector.Value) (vector.Value, error) {
			if row[0].Null || row[1].Null {
				return vector.NullValue(result), nil
			}
			compiled, err := compile(row[1].Str)
			if err != nil {
				return vector.Value{}, err
			}
			return convert(env, row[0], compiled)
		})
	call.(*expr.CallExpr).Strict = true
	return call, nil
}

// textReader reads a value from text, and reports whether the text is in its format.
type textReader func(env *expr.Env, text string) (vector.Value, bool)

// read binds a conversion of one argument, or of text and its format.
func (c conversion) read(name string, args []expr.Expr, result vector.Type, compile func(format string) (textReader, error)) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 1, 2); err != nil {
		return nil, err
	}
	if len(args) == 1 || isAutoFormat(args[1]) {
		return c.cast(name, args[0])
	}
	text, err := expr.Cast(args[0], vector.VarcharType)
	if err != nil {
		return nil, err
	}
	type compiled struct {
		format string
		read   textReader
	}
	call, err := withFormat(name, []expr.Expr{text, args[1]}, result,
		func(format string) (compiled, error) {
			read, err := compile(format)
			return compiled{format, read}, err
		},
		func(env *expr.Env, text vector.Value, f compiled) (vector.Value, error) {
			value, ok := f.read(env, text.Str)
			if value.Null = !ok; !ok && !c.try {
				return value, sqlerr.New(sqlerr.Data, "cannot parse '%s' as %s with format '%s'", text.Str, c.to.Kind, f.format)
			}
			return value, nil
		})
	if err != nil {
		return nil, err
	}
	return c.cast(name, call)
}

func isAutoFormat(format expr.Expr) bool {
	constant, _ := expr.ConstantValue(format)
	return strings.EqualFold(constant.Str, "AUTO")
}

func (c conversion) toBoolean(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 1, 1); err != nil {
		return nil, err
	}
	return c.cast(name, args[0])
}

// toNumber binds TO_NUMBER(x [, format] [, precision [, scale]]).
func (c conversion) toNumber(name string, args []expr.Expr) (_ expr.Expr, err error) {
	leading := 1
	if len(args) > 1 && args[1].ResultType().Kind != vector.Number {
		leading = 2
	}
	if err = expr.CheckArity(name, args, 1, leading+2); err != nil {
		return nil, err
	}
	sizes := []int{vector.MaxPrecision, 0}
	for i, arg := range args[leading:] {
		if sizes[i], err = constantSize(name, arg); err != nil {
			return nil, err
		}
	}
	if c.to, err = expr.SizedNumber(sizes[0], sizes[1]); err != nil {
		return nil, err
	}
	return c.toNumeric(name, args[:leading])
}

func constantSize(name string, e expr.Expr) (int, error) {
	size, ok := expr.ConstantValue(e)
	if !ok || size.Null || size.Type.Kind != vector.Number || size.Type.Scale != 0 || !size.Int.FitsDigits(9) {
		return 0, sqlerr.New(sqlerr.Invalid, "a precision or scale of function %s must be a constant integer", name)
	}
	return int(size.Int.Int64()), nil
}

func (c conversion) toNumeric(name string, args []expr.Expr) (expr.Expr, error) {
	return c.read(name, args, vector.VarcharType, func(model string) (textReader, error) {
		format, err := numberformat.Compile(model)
		return func(_ *expr.Env, text string) (vector.Value, bool) {
			number, ok := format.Read(text)
			return vector.VarcharValue(number), ok
		}, err
	})
}

func (c conversion) toBinary(name string, args []expr.Expr) (expr.Expr, error) {
	return c.read(name, args, c.to, func(format string) (textReader, error) {
		encoding, err := findBinaryFormat(format)
		return func(_ *expr.Env, text string) (vector.Value, bool) {
			decoded, err := encoding.decode(text)
			return vector.Value{Str: string(decoded)}, err == nil
		}, err
	})
}

func (c conversion) toTemporal(name string, args []expr.Expr) (expr.Expr, error) {
	isNumber := func(i int) bool { return args[i].ResultType().Kind == vector.Number }
	switch {
	case len(args) == 2 && isNumber(1) && c.to.Kind.IsTimestamp():
		return c.fromEpoch(name, args[0], args[1])
	case len(args) == 2 && datetime.IsTemporal(args[0].ResultType().Kind):
		return c.cast(name, args[0]) // A format says how to read text, and there is none to read.
	case len(args) == 1 && isNumber(0) && !c.to.Kind.IsTimestamp():
		text, err := expr.Cast(args[0], vector.VarcharType)
		if err != nil {
			return nil, err
		}
		return c.cast(name, text)
	}
	return c.read(name, args, c.to, func(text string) (textReader, error) {
		format := datetime.CompileFormat(text)
		return func(env *expr.Env, text string) (vector.Value, bool) {
			zone := time.UTC
			if c.to.Kind == vector.TimestampLTZ || c.to.Kind == vector.TimestampTZ {
				zone = env.Location()
			}
			t, ok := format.Parse(text, zone)
			if !ok {
				return vector.Value{}, false
			}
			return vector.Value{Int: datetime.FromTime(c.to.Kind, t)}, true
		}, nil
	})
}

// fromEpoch converts a count of 10^-scale seconds since 1970.
func (c conversion) fromEpoch(name string, count, scale expr.Expr) (expr.Expr, error) {
	digits, err := constantSize(name, scale)
	if err != nil || digits < 0 || digits > 9 {
		return nil, sqlerr.New(sqlerr.Invalid, "the scale of function %s must be a constant from 0 to 9", name)
	}
	nanos, err := conversion{to: vector.NumberType(vector.MaxPrecision, 9-digits), try: c.try}.cast(name, count)
	if err != nil {
		return nil, err
	}
	// The same digits, with the point moved.
	seconds := exactCall("EPOCH_SECONDS", vector.NumberType(vector.MaxPrecision, 9),
		func(args []*vector.Vector, i int) (vector.Int128, error) { return args[0].Int128(i), nil }, nanos)
	return c.cast(name, seconds)
}

type binaryFormat struct {
	encode func([]byte) string
	decode func(string) ([]byte, error)
}

func findBinaryFormat(name string) (binaryFormat, error) {
	switch strings.ToUpper(name) {
	case "HEX":
		return binaryFormat{func(b []byte) string { return strings.ToUpper(hex.EncodeToString(b)) }, hex.DecodeString}, nil
	case "BASE64":
		return binaryFormat{base64.StdEncoding.EncodeToString, base64.StdEncoding.DecodeString}, nil
	case "UTF-8", "UTF8":
		return binaryFormat{func(b []byte) string { return string(b) }, func(s string) ([]byte, error) { return []byte(s), nil }}, nil
	default:
		return binaryFormat{}, sqlerr.New(sqlerr.Data, "invalid binary format '%s': use 'HEX', 'BASE64' or 'UTF-8'", name)
	}
}
