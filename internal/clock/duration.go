package clock

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// units lists the units of a duration from the longest, each with its spellings, the proper one first.
var units = []struct {
	length time.Duration
	names  []string
}{
	{24 * time.Hour, []string{"day", "days", "d"}},
	{time.Hour, []string{"hour", "hours", "hr", "hrs", "h"}},
	{time.Minute, []string{"minute", "minutes", "min", "mins", "m"}},
	{time.Second, []string{"second", "seconds", "sec", "secs", "s"}},
	{time.Millisecond, []string{"millisecond", "milliseconds", "ms"}},
}

// ParseDuration reads whole numbers of days, hours, minutes, seconds and
// milliseconds, such as "10 minutes" or "1 hour, 30 minutes".
func ParseDuration(text string) (time.Duration, error) {
	var total time.Duration
	rest := strings.ToLower(strings.TrimSpace(text))
	for {
		var digits, name string
		digits, rest = cutWhile(rest, unicode.IsDigit)
		name, rest = cutWhile(rest, unicode.IsLetter)
		length := unitLength(name)
		if digits == "" || length == 0 {
			return 0, sqlerr.New(sqlerr.Invalid, "'%s' is not a duration: write a whole number and one of milliseconds, seconds, minutes, hours or days", text)
		}
		count, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || count > int64((math.MaxInt64-total)/length) {
			return 0, sqlerr.New(sqlerr.Limit, "the duration '%s' is past the limit of 292 years", text)
		}
		total += time.Duration(count) * length
		if rest == "" {
			return total, nil
		}
		rest = strings.TrimSpace(strings.TrimPrefix(rest, ","))
	}
}

// cutWhile splits off the leading characters that fit, and drops the spaces after them.
func cutWhile(text string, fits func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, fits)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

func unitLength(name string) time.Duration {
	for _, unit := range units {
		if slices.Contains(unit.names, name) {
			return unit.length
		}
	}
	return 0
}

// FormatDuration spells d in the longest unit that divides it: "1 hour", "90 seconds".
func FormatDuration(d time.Duration) string {
	for _, unit := range units {
		switch {
		case d == unit.length:
			return "1 " + unit.names[0]
		case d%unit.length == 0:
			return fmt.Sprintf("%d %s", d/unit.length, unit.names[1])
		}
	}
	return d.String()
}
