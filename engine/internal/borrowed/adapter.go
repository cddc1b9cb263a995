package borrowed

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

var extended = sync.OnceValue(func() *expr.Library {
	lib := library.Standard().Clone()
	for _, builtIn := range function.BuiltIns {
		name := strings.ToUpper(builtIn.FunctionName())
		signatures := slices.DeleteFunc(slices.Clone(allowed), func(s signature) bool { return s.name != name })
		if len(signatures) > 0 {
			lib.Define(name, func(_ string, args []expr.Expr) (expr.Expr, error) {
				return choose(signatures, args).bind(builtIn, args)
			})
		}
	}
	return lib
})

// Library returns the standard functions and the borrowed ones. It is shared: clone it before adding to it.
func Library() *expr.Library { return extended() }

// contexts keeps go-mysql-server's contexts, which collect warnings, each to one goroutine at a time.
var contexts = sync.Pool{New: func() any { return sql.NewEmptyContext() }}

var mysqlTypes = map[vector.Kind]sql.Type{
	vector.Boolean: types.Int64, vector.Number: types.Int64, vector.Float: types.Float64,
	vector.Varchar: types.LongText, vector.Binary: types.LongBlob,
	vector.Date: types.Date, vector.Time: types.Time, vector.TimestampNTZ: types.DatetimeMaxPrecision,
}

func choose(signatures []signature, args []expr.Expr) signature {
	for _, s := range signatures {
		if len(args) > 0 && s.parameters[0].Kind == args[0].ResultType().Kind {
			return s
		}
	}
	return signatures[0]
}

func (s signature) bind(builtIn sql.Function, args []expr.Expr) (expr.Expr, error) {
	most := len(s.parameters)
	if s.variadic {
		most = expr.Unbounded
	}
	if err := expr.CheckArity(s.name, args, len(s.parameters)-s.optional, most); err != nil {
		return nil, err
	}
	cast, fields := make([]expr.Expr, len(args)), make([]sql.Expression, len(args))
	for i, arg := range args {
		t := s.parameters[min(i, len(s.parameters)-1)]
		var err error
		if cast[i], err = expr.Cast(arg, t); err != nil {
			return nil, expr.ArgumentError(s.name, args...)
		}
		fields[i] = expression.NewGetField(i, mysqlTypes[t.Kind], "argument", true)
	}
	call, err := builtIn.NewInstance(sql.NewEmptyContext(), fields)
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "function %s: %w", s.name, err)
	}
	return expr.Boxed(s.name, cast, s.result, expr.Immutable, func(_ *expr.Env, values []vector.Value) (vector.Value, error) {
		result, err := s.compute(call, values)
		if err != nil {
			return result, sqlerr.New(sqlerr.Data, "%s(%s): %w", s.name, display(values), err)
		}
		return result, nil
	}), nil
}

func (s signature) compute(call sql.Expression, values []vector.Value) (vector.Value, error) {
	null := vector.NullValue(s.result)
	row := make(sql.Row, len(values))
	for i, value := range values {
		if value.Null && !s.seesNulls {
			return null, nil
		}
		if !value.Int.IsInt64() && value.Type.Kind == vector.Number {
			return null, errOutOfRange
		}
		row[i] = toMySQL(value)
	}
	ctx := contexts.Get().(*sql.Context)
	defer contexts.Put(ctx)
	defer ctx.ClearWarnings()
	result, err := s.eval(ctx, call, row)
	switch {
	case err != nil:
		return null, err
	case result != nil:
		return fromMySQL(ctx, result, s.result)
	case s.partial:
		return null, errOutOfRange
	default:
		return null, nil
	}
}

func (s signature) eval(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	if s.mend != nil {
		return s.mend(ctx, call, row)
	}
	return call.Eval(ctx, row)
}

var (
	errOutOfRange = errors.New("an argument is out of range")
	errNotText    = errors.New("the result is not valid UTF-8")
)

func toMySQL(v vector.Value) any {
	switch kind := v.Type.Kind; {
	case v.Null:
		return nil
	case kind == vector.Float:
		return v.Float
	case kind == vector.Varchar:
		return v.Str
	case kind == vector.Binary:
		return []byte(v.Str)
	case kind == vector.Time:
		return types.Time.MicrosecondsToTimespan(v.Int.Int64() / 1000)
	case datetime.IsTemporal(kind):
		// Left to itself the library would round, and so perhaps into the next day.
		return datetime.ToTime(kind, v.Int, time.UTC).Truncate(time.Microsecond)
	default:
		return v.Int.Int64()
	}
}

func fromMySQL(ctx *sql.Context, result any, t vector.Type) (vector.Value, error) {
	converted, _, err := mysqlTypes[t.Kind].Convert(ctx, result)
	value := vector.Value{Type: t}
	switch converted := converted.(type) {
	case int64:
		value.Int = vector.Widen(converted)
	case float64:
		value.Float = converted
	case []byte:
		value.Str = string(converted)
	case string:
		if value.Str = converted; !utf8.ValidString(converted) {
			err = errNotText
		}
	case time.Time:
		// MySQL's zero date is no date.
		value.Int, value.Null = datetime.FromTime(t.Kind, converted), converted.Equal(types.ZeroTime)
	default:
		value.Null = true
	}
	return value, err
}

func display(values []vector.Value) string {
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = expr.Display(value, time.UTC)
	}
	return strings.Join(shown, ", ")
}
