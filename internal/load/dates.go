package load

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Each pattern of a date captures its three parts, and then the time of day.
const (
	weekday   = `(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`
	ordinal   = `(?:st|nd|rd|th|\.)?`
	timeOfDay = `(?:(?:,? +|T)(\d.*))?$`
)

var (
	yearFirst  = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?` + timeOfDay)
	compact    = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)` + timeOfDay)
	yearLast   = regexp.MustCompile(weekday + `(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})` + timeOfDay)
	dayAndName = regexp.MustCompile(weekday + `(\d\d?)` + ordinal + `[-/ ]?([a-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d)` + timeOfDay)
	nameAndDay = regexp.MustCompile(weekday + `([a-z]{3,9})\.?[- ](\d\d?)` + ordinal + `,?[- ](\d{4})` + timeOfDay)
	unclear    = regexp.MustCompile(`^(\d\d?[-/.]\d\d?[-/.]\d\d` + timeOfDay + `|\d{1,8}([.,]\d+)?$)`)
	clock      = regexp.MustCompile(`(?i)^(\d\d?)((?::\d\d){1,2}(?:\.\d+)?) ?([ap]m)?(.*)$`)
)

func hasDate(kind vector.Kind) bool { return kind == vector.Date || kind.IsTimestamp() }

// dateRespeller returns the function that rewrites the dates or timestamps of the file's i-th target in ISO 8601.
func (f *File) dateRespeller(ctx context.Context, i int) func(string) (string, error) {
	surveyed := f.survey(ctx, i, hasDate, orderShownBy)
	option, timePart := "DATE_FORMAT", ""
	if f.columns[f.targets[i]].Type.Kind != vector.Date {
		option, timePart = "TIMESTAMP_FORMAT", " HH24:MI:SS"
	}
	return func(text string) (string, error) {
		if len(text) >= 10 && text[4] == '-' && text[7] == '-' && text[9] != ' ' && text[len(text)-1]|0x20 != 'm' {
			return text, nil
		}
		parts := yearLast.FindStringSubmatch(text)
		if parts == nil {
			if iso := respellDate(text); iso != text || !unclear.MatchString(text) {
				return iso, nil
			}
			return "", sqlerr.New(sqlerr.Data, "the date is ambiguous: it has a year of two digits, or is a spreadsheet's serial number; "+
				"write the year in full, or set %s", option)
		}
		switch order, shown := surveyed(), orderShownBy(text); {
		case shown != unsettled && shown != order:
			return "", sqlerr.New(sqlerr.Data, "some dates have the day first and others the month, so their order is ambiguous; set %s", option)
		case order == monthFirst:
			return isoDate(parts[3], parts[1], parts[2], parts[4]), nil
		case order == dayFirst || number(parts[1]) == number(parts[2]) || strings.Contains(text, parts[1]+"."+parts[2]+"."):
			return isoDate(parts[3], parts[2], parts[1], parts[4]), nil
		default:
			return "", sqlerr.New(sqlerr.Data, "the date is ambiguous: the day or the month may come first; set %s = 'DD/MM/YYYY%s' or 'MM/DD/YYYY%[2]s'",
				option, timePart)
		}
	}
}

// respellDate rewrites the spellings that can be read in one way only, and returns any other as it is.
func respellDate(text string) string {
	for _, pattern := range []*regexp.Regexp{yearFirst, compact} {
		if parts := pattern.FindStringSubmatch(text); parts != nil {
			return isoDate(parts[1], parts[2], parts[3], parts[4])
		}
	}
	if parts := dayAndName.FindStringSubmatch(text); parts != nil && monthNamed(parts[2]) != "" {
		return isoDate(parts[3], monthNamed(parts[2]), parts[1], parts[4])
	}
	if parts := nameAndDay.FindStringSubmatch(text); parts != nil && monthNamed(parts[1]) != "" {
		return isoDate(parts[3], monthNamed(parts[1]), parts[2], parts[4])
	}
	return text
}

func orderShownBy(text string) convention {
	switch parts := yearLast.FindStringSubmatch(strings.TrimSpace(text)); {
	case parts == nil || number(parts[1]) > 12 == (number(parts[2]) > 12):
		return unsettled
	case number(parts[1]) > 12:
		return dayFirst
	default:
		return monthFirst
	}
}

// monthNamed returns the digits of the month whose English name starts with name, or "".
func monthNamed(name string) string {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return strconv.Itoa(int(month))
		}
	}
	return ""
}

func isoDate(year, month, day, timeOfDay string) string {
	fullYear := number(year)
	if len(year) == 2 { // 1970 to 2069, as in Snowflake
		fullYear = 1970 + (fullYear+30)%100
	}
	return strings.TrimSpace(fmt.Sprintf("%04d-%02d-%02d %s", fullYear, number(month), number(day), respellClock(timeOfDay)))
}

// respellClock rewrites a time such as 2:05 PM on the 24-hour clock.
func respellClock(text string) string {
	parts := clock.FindStringSubmatch(text)
	if parts == nil || parts[3] != "" && number(parts[1]) > 12 {
		return text
	}
	hour := number(parts[1])
	if parts[3] != "" {
		hour %= 12
	}
	if strings.EqualFold(parts[3], "pm") {
		hour += 12
	}
	return fmt.Sprintf("%02d%s%s", hour, parts[2], parts[4])
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
