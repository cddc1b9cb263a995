package library

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/expr/numberformat"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// toChar binds TO_CHAR(x [, format]). The type of x says what kind of format it is.
func toChar(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 1, 2); err != nil {
		return nil, err
	}
	switch kind := args[0].ResultType().Kind; {
	case len(args) == 1 || kind == vector.Null || isAutoFormat(args[1]):
		return expr.Cast(args[0], vector.VarcharType)
	case kind == vector.Number || kind == vector.Float:
		return withFormat(name, args, vector.VarcharType, numberformat.Compile, writeNumber)
	case kind == vector.Binary:
		return withFormat(name, args, vector.VarcharType, findBinaryFormat, writeBinary)
	case datetime.IsTemporal(kind):
		compile := func(text string) (datetime.Format, error) { return datetime.CompileFormat(text), nil }
		return withFormat(name, args, vector.VarcharType, compile, writeTemporal)
	default:
		return nil, expr.ArgumentError(name, args...)
	}
}

func writeNumber(_ *expr.Env, v vector.Value, format *numberformat.Format) (vector.Value, error) {
	switch {
	case v.Type.Kind == vector.Number:
		return vector.VarcharValue(format.Write(decimal.String(v.Int, int(v.Type.Scale)))), nil
	case math.IsNaN(v.Float) || math.IsInf(v.Float, 0):
		return vector.VarcharValue(expr.Display(v, nil)), nil
	default:
		return vector.VarcharValue(format.Write(strconv.FormatFloat(v.Float, 'f', -1, 64))), nil
	}
}

func writeBinary(_ *expr.Env, v vector.Value, format binaryFormat) (vector.Value, error) {
	text := format.encode([]byte(v.Str))
	if !utf8.ValidString(text) {
		return v, sqlerr.New(sqlerr.Data, "binary value %s is not valid UTF-8", expr.Display(v, nil))
	}
	return vector.VarcharValue(text), nil
}

func writeTemporal(env *expr.Env, v vector.Value, format datetime.Format) (vector.Value, error) {
	return vector.VarcharValue(string(format.Append(nil, datetime.ToTime(v.Type.Kind, v.Int, env.Location())))), nil
}
