package library

import (
	"math"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addRounding(lib *expr.Library) {
	toNearest := roundingBy(decimal.HalfAwayFromZero)
	lib.Add(expr.Function{
		Name:       "ROUND",
		Parameters: []string{"EXPR", "SCALE", "ROUNDING_MODE"},
		Bind:       typed.ByArity(1, toNearest, toNearest, roundByMode),
	})
	lib.Define("FLOOR", roundingBy(decimal.Floor))
	lib.Define("CEIL CEILING", roundingBy(decimal.Ceiling))
	lib.Add(expr.Function{Name: "TRUNC", Aliases: []string{"TRUNCATE"}, DatePart: 2, AlsoNumeric: true, Bind: truncateDateOrNumber})
}

func truncateDateOrNumber(name string, args []expr.Expr) (expr.Expr, error) {
	if len(args) > 0 && datetime.IsTemporal(args[0].ResultType().Kind) {
		return truncateDate(name, args)
	}
	return roundingBy(decimal.TowardZero)(name, args)
}

var roundingModes = map[string]decimal.Rounding{
	"HALF_AWAY_FROM_ZERO": decimal.HalfAwayFromZero,
	"HALF_TO_EVEN":        decimal.HalfToEven,
}

var floatRoundings = [...]func(float64) float64{
	decimal.HalfAwayFromZero: math.Round,
	decimal.HalfToEven:       math.RoundToEven,
	decimal.TowardZero:       math.Trunc,
	decimal.Floor:            math.Floor,
	decimal.Ceiling:          math.Ceil,
}

func roundByMode(name string, args []expr.Expr) (expr.Expr, error) {
	value, _ := expr.ConstantValue(args[2])
	mode := strings.ToUpper(value.Str)
	rounding, ok := roundingModes[mode]
	if !ok {
		return nil, sqlerr.New(sqlerr.Invalid, "the mode of %s must be 'HALF_AWAY_FROM_ZERO' or 'HALF_TO_EVEN', not %s",
			name, expr.String(args[2]))
	}
	return roundingBy(rounding)(name+"_"+mode, args[:2])
}

// roundingBy returns the binder of f(x [, scale]).
func roundingBy(rounding decimal.Rounding) expr.Binder {
	overFloats := typed.Pure2(typed.Float, typed.Int, typed.Float, func(x float64, scale int64) float64 {
		return roundFloat(x, scale, floatRoundings[rounding])
	})
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, 1, 2); err != nil {
			return nil, err
		}
		number, err := expr.Numeric(args[0])
		scale := exactZero
		if err == nil && len(args) == 2 {
			scale, err = expr.Cast(args[1], vector.NumberType(9, 0))
		}
		switch {
		case err != nil:
			return nil, expr.ArgumentError(name, args...)
		case number.ResultType().Kind == vector.Float:
			return overFloats(name, []expr.Expr{number, scale})
		default:
			return roundExact(name, number, scale, rounding), nil
		}
	}
}

func roundFloat(x float64, scale int64, round func(float64) float64) float64 {
	const largestPower, allWhole = 308, 1 << 53
	unit := math.Pow10(int(min(max(scale, -scale), largestPower)))
	switch {
	case scale < 0:
		return round(x/unit) * unit
	case math.Abs(x*unit) >= allWhole, math.Round(x*unit)/unit == x:
		// It has no more digits than the scale keeps, though 0.29 * 100 is a little under 29.
		return x
	default:
		return round(x*unit) / unit
	}
}

// roundExact gives its result the scale that is asked for if that is a constant, and else that of the number.
func roundExact(name string, number, scale expr.Expr, rounding decimal.Rounding) expr.Expr {
	t := number.ResultType()
	from, to := int(t.Scale), int(t.Scale)
	digits, total := vector.MaxPrecision, false
	if constant, ok := expr.ConstantValue(scale); ok {
		wanted := int(constant.Int.Int64())
		to = min(from, max(wanted, 0))
		digits = max(int(t.Precision)-from, -wanted) + 1
		total = digits+to <= vector.MaxPrecision
	}
	result := vector.NumberType(digits+to, to)
	call := exactCall(name, result, func(args []*vector.Vector, i int) (vector.Int128, error) {
		x, kept := args[0].Int128(i), int(min(max(args[1].Ints[i], -vector.MaxPrecision-1), int64(from)))
		rounded, fits := decimal.Rescale(x, from, kept, rounding)
		if fits && kept != to {
			rounded, fits = decimal.Rescale(rounded, kept, to, rounding)
		}
		if !fits {
			return x, sqlerr.New(sqlerr.Data, "numeric overflow: %s of %s is out of range for %s", name, decimal.String(x, from), result)
		}
		return rounded, nil
	}, number, scale)
	call.Total = total
	return call
}
