package temporal

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/vector"
)

// Trend is the set of directions in which a value may move as time passes. FALSE is below TRUE.
//
// It takes calendars to be regular, which they are not quite: clocks go back an
// hour, and a month before 29 March at dawn is earlier than a month before the 28th at night.
type Trend uint8

// The trends.
const (
	Steady Trend = iota
	Rises
	Falls
	Wanders = Rises | Falls
)

func (t Trend) reversed() Trend { return t&Rises<<1 | t&Falls>>1 }

// keepsOrder lists the functions that rise with a time among their arguments.
var keepsOrder = strings.Fields(`ADD_INTERVAL DATEADD ADD_MONTHS DATE_TRUNC TRUNC TIME_SLICE LAST_DAY NEXT_DAY PREVIOUS_DAY
	CONVERT_TIMEZONE YEAR EPOCH_SECOND EPOCH_MILLISECOND EPOCH_MICROSECOND EPOCH_NANOSECOND`)

// TrendOf returns the trend of e for any one row.
func TrendOf(e expr.Expr) Trend {
	if !ReadsClock(e) {
		return Steady
	}
	if e.ResultType().Kind == vector.Time {
		return Wanders
	}
	switch e := e.(type) {
	case *expr.LogicExpr:
		return combinedTrend(e.Args)
	case *expr.NotExpr:
		return TrendOf(e.Arg).reversed()
	case *expr.CompareExpr:
		return comparisonTrend(e)
	case *expr.CastExpr:
		from, to := e.Arg.ResultType().Kind, e.Type.Kind
		if datetime.IsTemporal(from) && datetime.IsTemporal(to) || from == vector.Number && (to == vector.Number || to == vector.Float) {
			return TrendOf(e.Arg)
		}
	case *expr.CallExpr:
		return callTrend(e)
	}
	return Wanders
}

func combinedTrend(exprs []expr.Expr) (trend Trend) {
	for _, e := range exprs {
		trend |= TrendOf(e)
	}
	return trend
}

func comparisonTrend(e *expr.CompareExpr) Trend {
	gap := TrendOf(e.Left) | TrendOf(e.Right).reversed()
	switch e.Op {
	case expr.Gt, expr.Ge:
		return gap
	case expr.Lt, expr.Le:
		return gap.reversed()
	default:
		return Wanders
	}
}

func callTrend(call *expr.CallExpr) Trend {
	args := call.Args
	switch {
	case call.Class.Has(expr.ReadsClock):
		return Rises
	case call.Name == "+" || call.Name == "RESCALE" || call.Name == "FLOOR" || slices.Contains(keepsOrder, call.Name):
		if slices.ContainsFunc(args, func(arg expr.Expr) bool { return ReadsClock(arg) && arg.ResultType().Kind == vector.Varchar }) {
			return Wanders
		}
		return combinedTrend(args)
	case call.Name == "-":
		return combinedTrend(args[:len(args)-1]) | TrendOf(args[len(args)-1]).reversed()
	case call.Name == "DATEDIFF":
		return TrendOf(args[2]) | TrendOf(args[1]).reversed()
	case (call.Name == "*" || call.Name == "/") && isPositive(args[1]):
		return TrendOf(args[0])
	default:
		return Wanders
	}
}

func isPositive(e expr.Expr) bool {
	value, ok := expr.ConstantValue(e)
	return ok && !value.Null && (value.Int.Sign() > 0 || value.Float > 0)
}
