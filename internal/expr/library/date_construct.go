package library

import (
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/vector"
)

func addDateConstructors(lib *expr.Library) {
	integer, nanos := typed.Int, typed.Int.Or(expr.Int(0))
	ntz, tz := typed.TimestampNTZ, typed.TimestampTZ
	zone := typed.Parsed(typed.Text, datetime.LoadZone)

	lib.Define("DATE_FROM_PARTS DATEFROMPARTS", typed.Func3(integer, integer, integer, typed.Date, func(year, month, day int64) (time.Time, error) {
		return fromParts(year, month, day, 0, 0, 0, 0)
	}))
	lib.Define("TIME_FROM_PARTS TIMEFROMPARTS", typed.Func4(integer, integer, integer, nanos, typed.Time, func(h, m, s, ns int64) (time.Time, error) {
		return fromParts(1970, 1, 1, h, m, s, ns)
	}))
	fromNumbers := typed.Func7(integer, integer, integer, integer, integer, integer, nanos, ntz, fromParts)
	fromDateAndTime := typed.Pure2(typed.Date, typed.Time, ntz, func(date, clock time.Time) time.Time {
		return date.Add(time.Duration(clock.UnixNano()))
	})
	lib.Define("TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS TIMESTAMP_NTZ_FROM_PARTS TIMESTAMPNTZFROMPARTS", ifArity(2, fromDateAndTime, fromNumbers))
	lib.Define("TIMESTAMP_LTZ_FROM_PARTS TIMESTAMPLTZFROMPARTS", thenCast(fromNumbers, vector.TimestampLTZType))
	placeInZone := typed.Pure2(ntz, zone, tz, datetime.InZone)
	inGivenZone := func(name string, args []expr.Expr) (expr.Expr, error) {
		wall, err := fromNumbers("TIMESTAMP_FROM_PARTS", args[:7])
		if err != nil {
			return nil, err
		}
		return placeInZone(name, []expr.Expr{wall, args[7]})
	}
	lib.Define("TIMESTAMP_TZ_FROM_PARTS TIMESTAMPTZFROMPARTS", ifArity(8, inGivenZone, thenCast(fromNumbers, vector.TimestampTZType)))

	lib.Define("CONVERT_TIMEZONE", typed.ByArity(2,
		typed.Pure2(zone, tz, tz, func(to *time.Location, t time.Time) time.Time { return t.In(to) }),
		typed.Pure3(zone, zone, ntz, ntz, func(from, to *time.Location, t time.Time) time.Time { return datetime.InZone(t, from).In(to) }),
	))
}

// ifArity uses then for a call with n arguments, and otherwise the other binder.
func ifArity(n int, then, otherwise expr.Binder) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if len(args) == n {
			return then(name, args)
		}
		return otherwise(name, args)
	}
}

// fromParts rolls a part that is out of its range over into the next larger one.
func fromParts(year, month, day, hour, minute, second, nanosecond int64) (t time.Time, err error) {
	t = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)
	units := [...]datetime.Unit{datetime.Year, datetime.Month, datetime.Day, datetime.Hour, datetime.Minute, datetime.Second, datetime.Nanosecond}
	for i, n := range [...]int64{year, month - 1, day - 1, hour, minute, second, nanosecond} {
		if n != 0 && err == nil {
			t, err = datetime.Add(t, units[i], n)
		}
	}
	return t, err
}
