package library

import (
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addContext(lib *expr.Library) {
	local := func(env *expr.Env) (time.Time, error) { return orZero(env).Now.In(env.Location()), nil }
	universal := func(env *expr.Env) (time.Time, error) { return orZero(env).Now.UTC(), nil }
	lib.Define("CURRENT_TIMESTAMP LOCALTIMESTAMP NOW GETDATE SYSTIMESTAMP",
		withPrecision(vector.TimestampLTZ, typed.FromEnv(expr.ReadsClock, typed.TimestampLTZ, local)))
	lib.Define("CURRENT_TIME LOCALTIME CURTIME", withPrecision(vector.Time, typed.FromEnv(expr.ReadsClock, typed.Time, local)))
	lib.Define("CURRENT_DATE CURDATE", typed.FromEnv(expr.ReadsClock, typed.Date, local))
	lib.Define("SYSDATE UTC_TIMESTAMP", typed.FromEnv(expr.ReadsClock, typed.TimestampNTZ, universal))

	setting := func(names string, read func(*expr.Env) string) {
		lib.Define(names, typed.FromEnv(expr.ReadsSession, typed.Text, func(env *expr.Env) (string, error) {
			if value := read(orZero(env)); value != "" {
				return value, nil
			}
			return "", typed.ErrNull
		}))
	}
	setting("CURRENT_DATABASE", func(env *expr.Env) string { return env.Database })
	setting("CURRENT_SCHEMA", func(env *expr.Env) string { return env.Schema })
	setting("CURRENT_USER", func(env *expr.Env) string { return env.User })
	setting("CURRENT_ROLE", func(env *expr.Env) string { return env.Role })
	setting("CURRENT_WAREHOUSE", func(env *expr.Env) string { return env.Warehouse })
	setting("CURRENT_SESSION", func(env *expr.Env) string { return env.Session })
}

func orZero(env *expr.Env) *expr.Env {
	if env == nil {
		return &expr.Env{}
	}
	return env
}

// withPrecision lets a clock take the number of fraction digits to keep.
func withPrecision(kind vector.Kind, clock expr.Binder) expr.Binder {
	return typed.ByArity(0, clock, func(name string, args []expr.Expr) (expr.Expr, error) {
		digits, ok := expr.ConstantValue(args[0])
		t := datetime.FullType(kind)
		if !ok || digits.Null || digits.Type.Kind != vector.Number || digits.Type.Scale != 0 || digits.Int.High != 0 || digits.Int.Low > uint64(t.Scale) {
			return nil, sqlerr.New(sqlerr.Invalid, "the precision of %s must be a constant from 0 to %d", name, t.Scale)
		}
		t.Scale = uint8(digits.Int.Low)
		return thenCast(clock, t)(name, nil)
	})
}
