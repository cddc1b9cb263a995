package task

import (
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

const (
	shortestInterval = time.Second
	longestInterval  = 8 * 24 * time.Hour

	cronFields = 5
	// cronHorizon covers the longest gap between two leap days.
	cronHorizon = 9
)

var cronParser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.DomL | cron.DowLast | cron.DowOrDom).WithMaxSearchYears(cronHorizon)

// Schedule is an interval, or a cron expression in a time zone.
type Schedule struct {
	interval time.Duration
	cron     cron.Schedule
	zone     *time.Location
}

// ParseSchedule reads '5 minutes' or 'USING CRON 0 6 * * MON-FRI Europe/Oslo'.
func ParseSchedule(text string) (Schedule, error) {
	words := strings.Fields(text)
	if len(words) > 1 && strings.EqualFold(words[0], "USING") && strings.EqualFold(words[1], "CRON") {
		schedule, err := parseCron(words[2:])
		if err != nil {
			return Schedule{}, sqlerr.New(sqlerr.Invalid, "invalid schedule '%s': %w", text, err)
		}
		return schedule, nil
	}
	interval, err := clock.ParseDuration(text)
	switch {
	case err != nil:
		return Schedule{}, sqlerr.New(sqlerr.Invalid, "invalid schedule '%s': write an interval such as '5 minutes', or 'USING CRON 0 6 * * * UTC'", text)
	case interval < shortestInterval || interval > longestInterval:
		return Schedule{}, sqlerr.New(sqlerr.Limit, "the schedule '%s' is outside the limits of 1 second and 8 days", text)
	default:
		return Schedule{interval: interval}, nil
	}
}

func parseCron(words []string) (s Schedule, err error) {
	if len(words) != cronFields+1 {
		return s, sqlerr.New(sqlerr.Invalid, "USING CRON takes a minute, hour, day of the month, month, day of the week and time zone")
	}
	if s.zone, err = datetime.LoadZone(words[cronFields]); err != nil {
		return s, err
	}
	// The last Friday is 5L in Snowflake, and 5#L in the library.
	weekdays := strings.Split(strings.ToUpper(words[cronFields-1]), ",")
	for i, weekday := range weekdays {
		if day, last := strings.CutSuffix(weekday, "L"); day == "" && last {
			weekdays[i] = "SAT"
		} else if last {
			weekdays[i] = day + "#L"
		}
	}
	if s.cron, err = cronParser.Parse(strings.Join(words[:cronFields-1], " ") + " " + strings.Join(weekdays, ",")); err != nil {
		return s, err
	}
	if s.cron.Next(time.Unix(0, 0).UTC()).IsZero() {
		return s, sqlerr.New(sqlerr.Invalid, "no date fits it")
	}
	return s, nil
}

// Next returns the first time of the schedule after another. An interval counts from the time of resuming.
func (s Schedule) Next(resumed, after time.Time) time.Time {
	if s.cron == nil {
		return resumed.Add((max(after.Sub(resumed), 0)/s.interval + 1) * s.interval)
	}
	// The expression is matched within each period of one offset. So as in Snowflake, a time
	// that the clocks jump over has no run, and one that they show twice has two.
	for within := after; ; {
		local := within.In(s.zone)
		_, offset := local.Zone()
		_, end := local.ZoneBounds()
		if !end.IsZero() && !end.After(within) {
			end = within.Add(time.Hour) // as ZoneBounds has it on the last day of a leap year
		}
		next := s.cron.Next(after.In(time.FixedZone("", offset)))
		if next.IsZero() || end.IsZero() || next.Before(end) {
			return next.UTC()
		}
		within, after = end, end.Add(-time.Second)
	}
}
