package datetime

import (
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Unit is a unit of time that can be added, counted or truncated to.
type Unit uint8

// The units, from the longest down.
const (
	Year Unit = iota
	Quarter
	Month
	Week
	Day
	Hour
	Minute
	Second
	Millisecond
	Microsecond
	Nanosecond
)

var units = [...]struct {
	names         string
	months, nanos int64
}{
	Year:        {names: "YEAR YEARS Y YY YYY YYYY YR YRS", months: 12},
	Quarter:     {names: "QUARTER QUARTERS Q QTR QTRS", months: 3},
	Month:       {names: "MONTH MONTHS MM MON MONS", months: 1},
	Week:        {names: "WEEK WEEKS W WK WEEKOFYEAR WOY WY", nanos: 7 * NanosPerDay},
	Day:         {names: "DAY DAYS D DD DAYOFMONTH", nanos: NanosPerDay},
	Hour:        {names: "HOUR HOURS H HH HR HRS", nanos: 3600e9},
	Minute:      {names: "MINUTE MINUTES M MI MIN MINS", nanos: 60e9},
	Second:      {names: "SECOND SECONDS S SEC SECS", nanos: 1e9},
	Millisecond: {names: "MILLISECOND MILLISECONDS MS MSEC MSECS", nanos: 1e6},
	Microsecond: {names: "MICROSECOND MICROSECONDS US USEC USECS", nanos: 1e3},
	Nanosecond:  {names: "NANOSECOND NANOSECONDS NS NSEC NSECS NANOSEC NANOSECS NSECOND NSECONDS", nanos: 1},
}

// ParseUnit finds a unit by its name, plural or short form, in any letter case.
func ParseUnit(name string) (Unit, bool) {
	for unit, definition := range units {
		for known := range strings.FieldsSeq(definition.names) {
			if strings.EqualFold(name, known) {
				return Unit(unit), true
			}
		}
	}
	return 0, false
}

func (u Unit) String() string {
	name, _, _ := strings.Cut(units[u].names, " ")
	return name
}

// Months returns the length of a year, quarter or month, and 0 for the other units.
func (u Unit) Months() int64 { return units[u].months }

// Nanos returns the length on a wall clock of a week or a shorter unit, and 0 for the others.
func (u Unit) Nanos() int64 { return units[u].nanos }

// Add returns t moved by n units. Days and longer units move the wall clock,
// and stop at the end of a month that is too short. Shorter units are elapsed time.
func Add(t time.Time, unit Unit, n int64) (time.Time, error) {
	days := float64(n) * (31*float64(unit.Months()) + float64(unit.Nanos())/NanosPerDay)
	if days < -2*MaxDays || days > 2*MaxDays {
		return t, sqlerr.New(sqlerr.Data, "an interval of %d %ss is out of range", n, strings.ToLower(unit.String()))
	}
	switch {
	case unit <= Month:
		t = addMonths(t, int(n*unit.Months()))
	case unit <= Day:
		t = t.AddDate(0, 0, int(n*(unit.Nanos()/NanosPerDay)))
	case unit <= Second:
		t = time.Unix(t.Unix()+n*(unit.Nanos()/1e9), int64(t.Nanosecond())).In(t.Location())
	default:
		perSecond := 1e9 / unit.Nanos()
		t = time.Unix(t.Unix()+n/perSecond, int64(t.Nanosecond())+n%perSecond*unit.Nanos()).In(t.Location())
	}
	return t, CheckRange(t)
}

func addMonths(t time.Time, months int) time.Time {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	month += time.Month(months)
	return time.Date(year, month, min(day, DaysIn(year, month)), hour, minute, second, t.Nanosecond(), t.Location())
}

// DaysIn returns the length of a month. One outside 1 to 12 falls in another year.
func DaysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
