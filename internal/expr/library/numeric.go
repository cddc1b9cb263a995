package library

import (
	"math"
	"math/big"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addNumeric(lib *expr.Library) {
	lib.Define("ABS", sameKind(math.Abs, vector.Int128.Abs, func(t vector.Type) vector.Type { return t }))
	lib.Define("SIGN", sameKind(floatSign, exactSign, func(vector.Type) vector.Type { return vector.NumberType(1, 0) }))
	lib.Define("MOD", composed(2, 2, func(args ...expr.Expr) (expr.Expr, error) {
		return expr.Arithmetic(expr.Modulo, args[0], args[1])
	}))
	lib.Define("DIV0", composed(2, 2, func(args ...expr.Expr) (expr.Expr, error) { return divideOrZero(args[0], args[1]) }))
	lib.Define("DIV0NULL", composed(2, 2, func(args ...expr.Expr) (expr.Expr, error) {
		divisor, err := zeroIfNull(args[1])
		if err != nil {
			return nil, err
		}
		return divideOrZero(args[0], divisor)
	}))

	float := typed.Float
	lib.Define("PI", typed.FromEnv(expr.Immutable, float, func(*expr.Env) (float64, error) { return math.Pi, nil }))
	lib.Define("EXP", typed.Pure1(float, float, math.Exp))
	lib.Define("CBRT", typed.Pure1(float, float, math.Cbrt))
	lib.Define("SQUARE", typed.Pure1(float, float, func(x float64) float64 { return x * x }))
	lib.Define("SQRT", typed.Func1(float, float, squareRoot))
	lib.Define("LN", typed.Func1(float, float, naturalLogarithm))
	lib.Define("LOG", typed.Func2(float, float, float, logarithm))
	lib.Define("POWER POW", typed.Func2(float, float, float, power))
	lib.Define("HAVERSINE", typed.Func4(float, float, float, float, float, haversine))
	lib.Define("WIDTH_BUCKET", widthBucket)
	lib.Define("FACTORIAL", overIntegers(1, factorial))
}

// sameKind returns the binder of a function of one NUMBER or FLOAT that gives the same kind, and cannot fail.
func sameKind(float func(float64) float64, exact func(vector.Int128) vector.Int128, result func(vector.Type) vector.Type) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, 1, 1); err != nil {
			return nil, err
		}
		number, err := expr.Numeric(args[0])
		if err != nil {
			return nil, expr.ArgumentError(name, args...)
		}
		if number.ResultType().Kind == vector.Float {
			return typed.Pure1(typed.Float, typed.Float, float)(name, []expr.Expr{number})
		}
		call := exactCall(name, result(number.ResultType()), func(args []*vector.Vector, i int) (vector.Int128, error) {
			return exact(args[0].Int128(i)), nil
		}, number)
		call.Total = true
		return call, nil
	}
}

// exactCall returns a call that computes a NUMBER for each row in which no argument is NULL.
func exactCall(name string, t vector.Type, row func(args []*vector.Vector, i int) (vector.Int128, error), args ...expr.Expr) *expr.CallExpr {
	body := expr.Body(func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		return expr.BuildInts(t, rows, expr.NullsOf(args), func(i int) (vector.Int128, error) { return row(args, i) })
	})
	return &expr.CallExpr{Name: name, Args: args, Type: t, Strict: true, Build: body.Build}
}

// overIntegers returns the binder of a function of one or two integers. With one, y is x.
func overIntegers(arity int, compute func(x, y vector.Int128) (vector.Int128, error)) expr.Binder {
	return func(name string, args []expr.Expr) (_ expr.Expr, err error) {
		if err = expr.CheckArity(name, args, arity, arity); err != nil {
			return nil, err
		}
		integers := make([]expr.Expr, arity)
		for i, arg := range args {
			if integers[i], err = expr.Cast(arg, vector.IntegerType); err != nil {
				return nil, expr.ArgumentError(name, args...)
			}
		}
		return exactCall(name, vector.IntegerType, func(args []*vector.Vector, i int) (vector.Int128, error) {
			x := args[0].Int128(i)
			result, err := compute(x, args[arity-1].Int128(i))
			if err == nil && !result.FitsDigits(vector.MaxPrecision) {
				err = sqlerr.New(sqlerr.Data, "numeric overflow: %s of %s is out of range", name, x)
			}
			return result, err
		}, integers...), nil
	}
}

func exactSign(x vector.Int128) vector.Int128 { return vector.Widen(int64(x.Sign())) }

func floatSign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// divideOrZero is division in which each x / 0 is first turned into 0 / 1.
func divideOrZero(dividend, divisor expr.Expr) (expr.Expr, error) {
	quotient, err := expr.Arithmetic(expr.Divide, dividend, divisor)
	if err != nil {
		return nil, expr.ArgumentError("DIV0", dividend, divisor)
	}
	division := quotient.(*expr.CallExpr)
	call := *division
	call.Name, call.Total = "DIV0", call.Type.Precision < vector.MaxPrecision
	call.Build = func(env *expr.Env) expr.Body {
		divide := division.Build(env)
		return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
			a, b := vector.New(args[0].Type, 0), vector.New(args[1].Type, 0)
			a.AppendVector(args[0])
			b.AppendVector(args[1])
			for i := range rows {
				if y := b.Value(i); !y.Null && !a.IsNull(i) && y.Float == 0 && y.Int.Sign() == 0 {
					a.Set(i, vector.Value{})
					b.Set(i, vector.Value{Int: vector.Widen(1), Float: 1})
				}
			}
			return divide([]*vector.Vector{a, b}, rows)
		}
	}
	return &call, nil
}

func outsideDomain(call string, args ...any) error {
	return sqlerr.New(sqlerr.Data, "invalid floating point operation: "+call, args...)
}

func squareRoot(x float64) (float64, error) {
	if x < 0 {
		return 0, outsideDomain("SQRT(%v)", x)
	}
	return math.Sqrt(x), nil
}

func naturalLogarithm(x float64) (float64, error) {
	if x <= 0 {
		return 0, outsideDomain("LN(%v)", x)
	}
	return math.Log(x), nil
}

func logarithm(base, x float64) (float64, error) {
	if base <= 0 || base == 1 || x <= 0 {
		return 0, outsideDomain("LOG(%v, %v)", base, x)
	}
	result := math.Log(x) / math.Log(base)
	// The quotient of two rounded logarithms can miss a whole power, as in LOG(10, 1000).
	if whole := math.Round(result); math.Abs(result-whole) < 1e-9 && math.Pow(base, whole) == x {
		return whole, nil
	}
	return result, nil
}

func power(x, y float64) (float64, error) {
	result := math.Pow(x, y)
	if math.IsNaN(result) && !math.IsNaN(x) && !math.IsNaN(y) {
		return 0, outsideDomain("POWER(%v, %v)", x, y)
	}
	return result, nil
}

// haversine returns the kilometres between two points that are given in degrees.
func haversine(latitude1, longitude1, latitude2, longitude2 float64) (float64, error) {
	const earthRadius, radians = 6371, math.Pi / 180
	north, east := math.Sin((latitude2-latitude1)*radians/2), math.Sin((longitude2-longitude1)*radians/2)
	h := north*north + math.Cos(latitude1*radians)*math.Cos(latitude2*radians)*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(h, 1))), nil
}

func factorial(n, _ vector.Int128) (vector.Int128, error) {
	const largest = 33 // 34! has 39 digits.
	if !n.IsInt64() || n.Int64() < 0 || n.Int64() > largest {
		return n, sqlerr.New(sqlerr.Data, "FACTORIAL(%s) is out of range: the argument must be from 0 to %d", n, largest)
	}
	product := vector.Widen(1)
	for factor := range n.Int64() {
		product, _ = product.Mul(vector.Widen(factor + 1))
	}
	return product, nil
}

// widthBucket binds WIDTH_BUCKET(x, low, high, buckets). It is exact unless one of the first three is a FLOAT.
func widthBucket(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 4, 4); err != nil {
		return nil, err
	}
	bounds, err := expr.Unify(args[:3]...)
	buckets, bucketsErr := expr.Cast(args[3], vector.NumberType(18, 0))
	if err != nil || bucketsErr != nil || bounds[0].ResultType().Kind.Layout() == vector.Strings {
		return nil, expr.ArgumentError(name, args...)
	}
	return exactCall(name, vector.IntegerType, func(args []*vector.Vector, i int) (vector.Int128, error) {
		x, low, high, count := args[0].Value(i), args[1].Value(i), args[2].Value(i), args[3].Ints[i]
		switch width := high.Float - low.Float; {
		case count <= 0 || low.Compare(high) >= 0 || math.IsInf(width, 0) || math.IsNaN(width):
			return x.Int, sqlerr.New(sqlerr.Data, "WIDTH_BUCKET cannot make %d buckets from %s to %s",
				count, expr.Display(low, nil), expr.Display(high, nil))
		case x.Compare(low) < 0:
			return vector.Widen(0), nil
		case x.Compare(high) >= 0:
			return vector.Widen(count + 1), nil
		case x.Type.Kind == vector.Float:
			return vector.Widen(min(int64((x.Float-low.Float)*float64(count)/width)+1, count)), nil
		}
		offset, width := x.Int.Big(), high.Int.Big()
		offset.Sub(offset, low.Int.Big()).Mul(offset, big.NewInt(count))
		return vector.Widen(offset.Quo(offset, width.Sub(width, low.Int.Big())).Int64() + 1), nil
	}, append(bounds, buckets)...), nil
}
