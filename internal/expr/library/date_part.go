package library

import (
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// datePart is a number that can be read from a date, time or timestamp.
type datePart struct {
	// names starts with the function that reads the part, and goes on with its spellings that are no datetime.Unit.
	names string
	// ofClock says that a TIME has the part.
	ofClock bool
	read    func(time.Time) int
}

var dateParts = []datePart{
	{names: "YEAR", read: time.Time.Year},
	{names: "QUARTER", read: func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
	{names: "MONTH", read: func(t time.Time) int { return int(t.Month()) }},
	{names: "WEEK WEEKISO WEEK_ISO WEEKOFYEARISO WEEKOFYEAR_ISO", read: func(t time.Time) int { _, week := t.ISOWeek(); return week }},
	{names: "YEAROFWEEK YEAROFWEEKISO", read: func(t time.Time) int { year, _ := t.ISOWeek(); return year }},
	{names: "DAY", read: time.Time.Day},
	{names: "DAYOFWEEK WEEKDAY DOW DW", read: func(t time.Time) int { return int(t.Weekday()) }},
	{names: "DAYOFWEEKISO DAYOFWEEK_ISO WEEKDAY_ISO DOW_ISO DW_ISO ISODOW", read: func(t time.Time) int { return daysSinceMonday(t) + 1 }},
	{names: "DAYOFYEAR YEARDAY DOY DY", read: time.Time.YearDay},
	{names: "HOUR", ofClock: true, read: time.Time.Hour},
	{names: "MINUTE", ofClock: true, read: time.Time.Minute},
	{names: "SECOND", ofClock: true, read: time.Time.Second},
	{names: "NANOSECOND", ofClock: true, read: time.Time.Nanosecond},
	{names: "EPOCH_SECOND EPOCH_SECONDS EPOCH", read: func(t time.Time) int { return int(t.Unix()) }},
	{names: "EPOCH_MILLISECOND EPOCH_MILLISECONDS", read: func(t time.Time) int { return int(t.UnixMilli()) }},
	{names: "EPOCH_MICROSECOND EPOCH_MICROSECONDS", read: func(t time.Time) int { return int(t.UnixMicro()) }},
	{names: "TIMEZONE_HOUR TZH", read: func(t time.Time) int { _, offset := t.Zone(); return offset / 3600 }},
	{names: "TIMEZONE_MINUTE TZM", read: func(t time.Time) int { _, offset := t.Zone(); return offset / 60 % 60 }},
}

func addDateParts(lib *expr.Library) {
	lib.Add(expr.Function{Name: "DATE_PART", Aliases: []string{"EXTRACT"}, DatePart: 1, Bind: bindDatePart})
	for _, names := range []string{
		"YEAR", "QUARTER", "MONTH", "WEEK WEEKOFYEAR WEEKISO", "YEAROFWEEK YEAROFWEEKISO", "DAY DAYOFMONTH",
		"DAYOFWEEK", "DAYOFWEEKISO", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND",
	} {
		lib.Define(names, bindNamedPart)
	}
	lib.Define("DAYNAME", needsDate(typed.Pure1(typed.Temporal, typed.Text, func(t time.Time) string { return t.Weekday().String()[:3] })))
	lib.Define("MONTHNAME", needsDate(typed.Pure1(typed.Temporal, typed.Text, func(t time.Time) string { return t.Month().String()[:3] })))
}

func bindDatePart(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 2, 2); err != nil {
		return nil, err
	}
	part, err := textArgument(name, args, 0)
	if err != nil {
		return nil, err
	}
	if unit, ok := datetime.ParseUnit(part); ok {
		part = unit.String()
	}
	return bindNamedPart(strings.ToUpper(part), args[1:])
}

// bindNamedPart binds the reading of one part, so that YEAR(t) and DATE_PART(yy, t) are the same expression.
func bindNamedPart(name string, args []expr.Expr) (expr.Expr, error) {
	// A number would be cast as seconds since 1970, and YEAR(20260304) be 1970.
	if len(args) == 1 && args[0].ResultType().Kind == vector.Number {
		return nil, expr.ArgumentError(name, args...)
	}
	if name == "EPOCH_NANOSECOND" || name == "EPOCH_NANOSECONDS" {
		return needsDate(typed.Func1(typed.Temporal, typed.Int, func(t time.Time) (int64, error) {
			return elapsed(datetime.Nanosecond, time.Unix(0, 0).UTC(), t)
		}))("EPOCH_NANOSECOND", args)
	}
	for _, part := range dateParts {
		if !strings.Contains(" "+part.names+" ", " "+name+" ") {
			continue
		}
		bind := typed.Pure1(typed.Temporal, typed.Int, func(t time.Time) int64 { return int64(part.read(t)) })
		if !part.ofClock {
			bind = needsDate(bind)
		}
		return bind(strings.Fields(part.names)[0], args)
	}
	return nil, sqlerr.New(sqlerr.Invalid, "'%s' is not a valid date or time part for function DATE_PART", name)
}

// needsDate refuses a TIME among the arguments.
func needsDate(bind expr.Binder) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		for _, arg := range args {
			if arg.ResultType().Kind == vector.Time {
				return nil, expr.ArgumentError(name, args...)
			}
		}
		return bind(name, args)
	}
}

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }
