package library

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

const (
	secondsInDay = datetime.NanosPerDay / 1e9
	// epochWeekday is how many days 1970-01-01 came after a Monday.
	epochWeekday = 3
)

func addDateArithmetic(lib *expr.Library) {
	temporal := typed.Temporal
	lib.Add(
		expr.Function{Name: "DATEADD", Aliases: []string{"TIMEADD", "TIMESTAMPADD"}, DatePart: 1, Bind: byUnit(0, adding)},
		expr.Function{Name: "DATEDIFF", Aliases: []string{"TIMEDIFF", "TIMESTAMPDIFF"}, DatePart: 1, Bind: byUnit(0, counting)},
		expr.Function{Name: "DATE_TRUNC", DatePart: 1, Bind: byUnit(0, truncating)},
		expr.Function{Name: "LAST_DAY", DatePart: 2, Bind: bindLastDay},
		expr.Function{Name: "TIME_SLICE", DatePart: 3, Bind: needsDate(byUnit(2, slicing))},
	)
	lib.Define("ADD_MONTHS", needsDate(typed.Func2(temporal, typed.Int, temporal, addMonths)))
	lib.Define("MONTHS_BETWEEN", needsDate(thenCast(typed.Pure2(temporal, temporal, typed.Float, monthsBetween), vector.NumberType(27, 6))))
	weekday := typed.Parsed(typed.Text, parseWeekday)
	lib.Define("NEXT_DAY", typed.Func2(typed.Date, weekday, typed.Date, func(t time.Time, day time.Weekday) (time.Time, error) {
		return t.AddDate(0, 0, int(day-t.Weekday()+6)%7+1), nil
	}))
	lib.Define("PREVIOUS_DAY", typed.Func2(typed.Date, weekday, typed.Date, func(t time.Time, day time.Weekday) (time.Time, error) {
		return t.AddDate(0, 0, -int(t.Weekday()-day+6)%7-1), nil
	}))
}

// byUnit chooses a binder by the unit that the argument at a position names, and gives that argument one spelling.
func byUnit(position int, declare func(datetime.Unit) expr.Binder) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		text, err := textArgument(name, args, position)
		if err != nil {
			return nil, err
		}
		unit, ok := datetime.ParseUnit(text)
		if !ok {
			return nil, sqlerr.New(sqlerr.Invalid, "'%s' is not a valid date or time part for function %s", text, name)
		}
		args = slices.Clone(args)
		args[position] = expr.Text(unit.String())
		if unit <= datetime.Day {
			return needsDate(declare(unit))(name, args)
		}
		return declare(unit)(name, args)
	}
}

func adding(unit datetime.Unit) expr.Binder {
	add := func(_ string, n int64, t time.Time) (time.Time, error) { return datetime.Add(t, unit, n) }
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		form := typed.Temporal
		if unit > datetime.Day && args[len(args)-1].ResultType().Kind == vector.Date {
			form = typed.TimestampNTZ
		}
		return typed.Func3(typed.Text, typed.Int, form, form, add)(name, args)
	}
}

func counting(unit datetime.Unit) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, 3, 3); err != nil {
			return nil, err
		}
		a, b := args[1].ResultType().Kind, args[2].ResultType().Kind
		form := typed.Temporal
		switch {
		case a == vector.Time || b == vector.Time:
			if a != b && datetime.IsTemporal(a) && datetime.IsTemporal(b) {
				return nil, expr.ArgumentError(name, args...)
			}
			form = typed.Time
		case a == vector.TimestampTZ || b == vector.TimestampTZ:
			form = typed.TimestampTZ
		case a == vector.TimestampLTZ || b == vector.TimestampLTZ:
			form = typed.TimestampLTZ
		}
		if unit > datetime.Day {
			count := func(_ string, a, b time.Time) (int64, error) { return elapsed(unit, a, b) }
			if unit < datetime.Microsecond {
				return total(typed.Func3(typed.Text, form, form, typed.Int, count))(name, args)
			}
			return typed.Func3(typed.Text, form, form, typed.Int, count)(name, args)
		}
		return typed.Pure3(typed.Text, form, form, typed.Int, func(_ string, a, b time.Time) int64 {
			return ordinal(unit, b) - ordinal(unit, a)
		})(name, args)
	}
}

// ordinal numbers the years, days, seconds, ... of the wall clock, with 0 for the one in which 1970 began.
func ordinal(unit datetime.Unit, t time.Time) int64 {
	if months := unit.Months(); months > 0 {
		year, month, _ := t.Date()
		return datetime.FloorDiv(int64(year-1970)*12+int64(month-1), months)
	}
	_, offset := t.Zone()
	seconds := t.Unix() + int64(offset)
	if unit == datetime.Week {
		seconds += epochWeekday * secondsInDay
	}
	return datetime.FloorDiv(seconds, unit.Nanos()/1e9)
}

// startOf is the inverse of ordinal.
func startOf(unit datetime.Unit, n int64, zone *time.Location) time.Time {
	if months := unit.Months(); months > 0 {
		return time.Date(1970, time.Month(1+n*months), 1, 0, 0, 0, 0, zone)
	}
	seconds := n * (unit.Nanos() / 1e9)
	if unit == datetime.Week {
		seconds -= epochWeekday * secondsInDay
	}
	return datetime.InZone(time.Unix(seconds, 0).UTC(), zone)
}

// elapsed counts the boundaries of an hour or a shorter unit from a to b, as a clock in a's zone would cross them.
func elapsed(unit datetime.Unit, a, b time.Time) (int64, error) {
	if seconds := unit.Nanos() / 1e9; seconds > 0 {
		// Within one zone each time has its own number, so that counts add up even where the zone's minutes have changed.
		number := func(t time.Time) int64 {
			_, offset := t.In(a.Location()).Zone()
			return datetime.FloorDiv(t.Unix()+(int64(offset)%seconds+seconds)%seconds, seconds)
		}
		return number(b) - number(a), nil
	}
	seconds, perSecond := b.Unix()-a.Unix(), 1e9/unit.Nanos()
	if max(seconds, -seconds) >= math.MaxInt64/perSecond {
		return 0, sqlerr.New(sqlerr.Data, "the number of %ss in %d seconds is out of range", strings.ToLower(unit.String()), seconds)
	}
	return seconds*perSecond + int64(b.Nanosecond())/unit.Nanos() - int64(a.Nanosecond())/unit.Nanos(), nil
}

func truncating(unit datetime.Unit) expr.Binder {
	return typed.Pure2(typed.Text, typed.Temporal, typed.Temporal, func(_ string, t time.Time) time.Time {
		if unit <= datetime.Day {
			return startOf(unit, ordinal(unit, t), t.Location())
		}
		// Stepping back keeps apart the two hours that share a name when the clocks change.
		_, minute, second := t.Clock()
		return t.Add(-time.Duration((int64(minute*60+second)*1e9 + int64(t.Nanosecond())) % unit.Nanos()))
	})
}

// truncateDate binds TRUNC(t, part).
func truncateDate(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 2, 2); err != nil {
		return nil, err
	}
	return byUnit(0, truncating)("DATE_TRUNC", []expr.Expr{args[1], args[0]})
}

func bindLastDay(name string, args []expr.Expr) (expr.Expr, error) {
	if len(args) == 1 {
		args = []expr.Expr{args[0], expr.Text("MONTH")}
	}
	return byUnit(1, func(unit datetime.Unit) expr.Binder {
		if unit > datetime.Week {
			return refusing(unit)
		}
		return typed.Pure2(typed.Date, typed.Text, typed.Date, func(t time.Time, _ string) time.Time {
			return startOf(unit, ordinal(unit, t)+1, time.UTC).AddDate(0, 0, -1)
		})
	})(name, args)
}

func refusing(unit datetime.Unit) expr.Binder {
	return func(name string, _ []expr.Expr) (expr.Expr, error) {
		return nil, sqlerr.New(sqlerr.Invalid, "'%s' is not a valid date or time part for function %s", unit, name)
	}
}

func slicing(unit datetime.Unit) expr.Binder {
	if unit > datetime.Second {
		return refusing(unit)
	}
	edge := typed.Parsed(typed.Text.Or(expr.Text("START")), func(word string) (int64, error) {
		if i := slices.Index([]string{"START", "END"}, strings.ToUpper(word)); i >= 0 {
			return int64(i), nil
		}
		return 0, sqlerr.New(sqlerr.Data, "invalid edge of a time slice '%s': expected 'START' or 'END'", word)
	})
	slice := func(t time.Time, length int64, _ string, edge int64) (time.Time, error) {
		if length < 1 || length > math.MaxInt32 {
			return t, sqlerr.New(sqlerr.Data, "invalid length of a time slice %d: it must be from 1 to %d", length, math.MaxInt32)
		}
		return startOf(unit, (datetime.FloorDiv(ordinal(unit, t), length)+edge)*length, t.Location()), nil
	}
	return typed.Func4(typed.Temporal, typed.Int, typed.Text, edge, typed.Temporal, slice)
}

func isMonthEnd(t time.Time) bool { return t.Day() == datetime.DaysIn(t.Year(), t.Month()) }

func addMonths(t time.Time, n int64) (time.Time, error) {
	moved, err := datetime.Add(t, datetime.Month, n)
	if err == nil && isMonthEnd(t) {
		moved = moved.AddDate(0, 0, datetime.DaysIn(moved.Year(), moved.Month())-moved.Day())
	}
	return moved, err
}

// monthsBetween counts what is left over from whole months in months of 31 days.
func monthsBetween(a, b time.Time) float64 {
	months := float64(ordinal(datetime.Month, a) - ordinal(datetime.Month, b))
	if a.Day() == b.Day() || isMonthEnd(a) && isMonthEnd(b) {
		return months
	}
	intoMonth := func(t time.Time) int {
		hour, minute, second := t.Clock()
		return ((t.Day()*24+hour)*60+minute)*60 + second
	}
	return months + float64(intoMonth(a)-intoMonth(b))/(31*secondsInDay)
}

// parseWeekday knows a day by its first two letters.
func parseWeekday(text string) (time.Weekday, error) {
	for day := range time.Weekday(7) {
		if strings.EqualFold(inCharacters.left(strings.TrimSpace(text), 2), day.String()[:2]) {
			return day, nil
		}
	}
	return 0, sqlerr.New(sqlerr.Data, "'%s' is not a day of the week", text)
}
