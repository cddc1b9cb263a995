package library

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addGenerators(lib *expr.Library) {
	integer, text := typed.Int, typed.Text
	unseeded := total(typed.Func0(integer, func() (int64, error) { return int64(rand.Uint64()), nil }))
	seeded := counted(expr.Volatile, typed.Pure2(integer, integer, integer, func(row, seed int64) int64 {
		return int64(scramble(int64(scramble(seed)) + row))
	}))
	lib.Define("RANDOM", typed.ByArity(0, typed.WithClass(expr.Volatile, unseeded), seeded))
	for name, width := range map[string]int{"SEQ1": 8, "SEQ2": 16, "SEQ4": 32, "SEQ8": 64} {
		wrap := func(row int64, signed bool) int64 {
			if signed {
				return row << (64 - width) >> (64 - width)
			}
			return int64(uint64(row) << (64 - width) >> (64 - width))
		}
		lib.Define(name, counted(expr.Sequence, typed.Pure2(integer, typed.Bool.Or(expr.False), integer, wrap)))
	}
	lib.Define("UUID_STRING", ifArity(0,
		typed.WithClass(expr.Volatile, total(typed.Func0(text, func() (string, error) { return uuid.NewString(), nil }))),
		typed.Func2(text, text, text, namedUUID)))
	lib.Define("UNIFORM", bindUniform)
	lib.Define("NORMAL", typed.Pure3(typed.Float, typed.Float, integer, typed.Float, func(mean, deviation float64, source int64) float64 {
		return mean + deviation*math.Sqrt2*math.Erfinv(2*fraction(source)-1)
	}))
	lib.Define("RANDSTR", typed.Func2(integer, integer, text, randomText))
}

// counted puts the number of the row, from 0 in each statement, before the arguments of a function.
func counted(class expr.Class, bind expr.Binder) expr.Binder {
	counter := &expr.CallExpr{Name: "ROW_COUNTER", Type: vector.IntegerType, Class: class, Total: true, Build: func(*expr.Env) expr.Body {
		var taken atomic.Int64
		return func(_ []*vector.Vector, rows int) (*vector.Vector, error) {
			numbers, first := vector.New(vector.IntegerType, rows), taken.Add(int64(rows))-int64(rows)
			for i := range numbers.Ints {
				numbers.Ints[i] = first + int64(i)
			}
			return numbers, nil
		}
	}}
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, 0, 1); err != nil {
			return nil, err
		}
		return typed.WithClass(class, bind)(name, append([]expr.Expr{counter}, args...))
	}
}

// scramble is the output function of SplitMix64: neighbouring inputs give unrelated bits.
func scramble(source int64) uint64 {
	x := uint64(source+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// fraction returns a number strictly between 0 and 1.
func fraction(source int64) float64 { return (float64(scramble(source)>>12) + 0.5) / (1 << 52) }

// bindUniform gives a FLOAT if either bound is one, and else a NUMBER of the bounds' larger scale.
func bindUniform(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 3, 3); err != nil {
		return nil, err
	}
	low, high := args[0].ResultType(), args[1].ResultType()
	if low.Kind == vector.Float || high.Kind == vector.Float {
		return typed.Func3(typed.Float, typed.Float, typed.Int, typed.Float, func(low, high float64, source int64) (float64, error) {
			return low + (high-low)*fraction(source), checkBounds(low <= high)
		})(name, args)
	}
	t := vector.NumberType(vector.MaxPrecision, int(max(low.Scale, high.Scale)))
	call := &expr.CallExpr{Name: name, Type: t, Strict: true, Build: expr.Body(uniformExact).Build}
	for i, to := range []vector.Type{t, t, vector.IntegerType} {
		arg, err := expr.Cast(args[i], to)
		if err != nil {
			return nil, expr.ArgumentError(name, args...)
		}
		call.Args = append(call.Args, arg)
	}
	return call, nil
}

func uniformExact(args []*vector.Vector, rows int) (*vector.Vector, error) {
	out := vector.New(args[0].Type, rows)
	out.Nulls = expr.UnionNulls(expr.UnionNulls(args[0].Nulls, args[1].Nulls), args[2].Nulls)
	for _, bound := range args[:2] {
		if _, err := expr.Int64s(bound, out.Nulls); err != nil {
			return nil, err
		}
	}
	for i := range rows {
		low, high, random := args[0].Ints[i], args[1].Ints[i], scramble(args[2].Ints[i])
		if err := checkBounds(low <= high || out.IsNull(i)); err != nil {
			return nil, err
		}
		if choices := uint64(high-low) + 1; choices != 0 {
			random, _ = bits.Mul64(random, choices)
		}
		out.Ints[i] = low + int64(random)
	}
	return out, nil
}

func checkBounds(inOrder bool) error {
	if inOrder {
		return nil
	}
	return sqlerr.New(sqlerr.Data, "the minimum of UNIFORM is greater than its maximum")
}

func randomText(length, source int64) (string, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if err := checkLength(length); err != nil {
		return "", err
	}
	text, start := make([]byte, max(length, 0)), int64(scramble(source))
	for i := range text {
		text[i] = alphabet[scramble(start+int64(i))%uint64(len(alphabet))]
	}
	return string(text), nil
}

func namedUUID(space, name string) (string, error) {
	parsed, err := uuid.Parse(space)
	if err != nil {
		return "", sqlerr.New(sqlerr.Data, "'%s' is not a valid UUID", space)
	}
	return uuid.NewSHA1(parsed, []byte(name)).String(), nil
}
