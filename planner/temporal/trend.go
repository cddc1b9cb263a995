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
	CONVERT_TIMEZONE YEAR EPOCH_SECOND EPOCH_MILLISECOND EPOCH_MICROSECOND EPOCH_NANOSECOND
	LEAST GREATEST LEAST_IGNORE_NULLS GREATEST_IGNORE_NULLS`)

// sortableFormats write a date so that text and digits are in its order.
var sortableFormats = strings.Fields("YYYY YYYYMM YYYYMMDD YYYYMMDDHH24 YYYY-MM YYYY-MM-DD")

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
	case *expr.CoalesceExpr:
		return combinedTrend(e.Args)
	case *expr.CaseExpr:
		return caseTrend(e)
	case *expr.CastExpr:
		if castKeepsOrder(e) {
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

// caseTrend follows the branches, if a row always takes the same one.
func caseTrend(e *expr.CaseExpr) Trend {
	if slices.ContainsFunc(e.Whens, func(when expr.When) bool { return ReadsClock(when.Condition) }) {
		return Wanders
	}
	return combinedTrend(expr.Children(e))
}

func castKeepsOrder(e *expr.CastExpr) bool {
	switch from, to := e.Arg.ResultType().Kind, e.Type.Kind; {
	case datetime.IsTemporal(from):
		return datetime.IsTemporal(to) || from == vector.Date && to == vector.Varchar
	case e.Try:
		return false // A number that outgrows the type turns NULL.
	default:
		return (from == vector.Number || isSortableText(e.Arg)) && (to == vector.Number || to == vector.Float)
	}
}

// isSortableText reports whether e is like TO_CHAR(day, 'YYYYMMDD').
func isSortableText(e expr.Expr) bool {
	call, ok := e.(*expr.CallExpr)
	if !ok || call.Name != "TO_CHAR" || len(call.Args) != 2 || !datetime.IsTemporal(call.Args[0].ResultType().Kind) {
		return false
	}
	format, ok := expr.ConstantValue(call.Args[1])
	return ok && slices.Contains(sortableFormats, strings.ToUpper(format.Str))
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
	case (call.Name == "*" || call.Name == "/") && isPositive(args[1]), isSortableText(call):
		return TrendOf(args[0])
	case call.Name == "*" && isPositive(args[0]):
		return TrendOf(args[1])
	default:
		return Wanders
	}
}

func isPositive(e expr.Expr) bool {
	value, ok := expr.ConstantValue(e)
	return ok && !value.Null && (value.Int.Sign() > 0 || value.Float > 0)
}
