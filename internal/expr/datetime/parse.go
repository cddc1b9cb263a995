package datetime

import (
	"strconv"
	"strings"
	"time"
)

// Parse reads a date or a timestamp in one of the automatic formats:
//
//	2026-01-31    31-Jan-2026    1/31/2026    Sat, 31 Jan 2026
//
// each with an optional time of day and offset; Sat Jan 31 12:00:00 +0000 2026;
// or an integer, which counts from 1970 in a unit that its size chooses.
// The result is in zone, unless the text has an offset.
func Parse(text string, zone *time.Location) (time.Time, bool) {
	r := newReader(text)
	whole := r.rest
	switch first, separator := r.leadingNumber(); {
	case separator == '-' && len(first) >= 4:
		r.isoDate()
	case separator == '/':
		r.usDate()
	case first != "" && separator != 0:
		r.namedMonthDate()
	case r.acceptDayName():
		if !r.accept(',') {
			return dayNameFirst.Parse(whole, zone)
		}
		r.skipSpaces()
		r.namedMonthDate()
	default:
		t, ok := parseEpoch(whole)
		return t.In(zone), ok
	}
	if r.rest != "" {
		if !r.accept('T') {
			r.expect(' ')
			r.skipSpaces()
		}
		r.clock()
	}
	return r.time(zone)
}

var dayNameFirst = CompileFormat("DY MON DD HH24:MI:SS TZHTZM YYYY")

// ParseTime reads a time of day in one of the automatic formats, such as 13:05,
// 13:05:59.25 or 1:05 PM. An integer counts from midnight as it does in Parse.
func ParseTime(text string) (time.Time, bool) {
	r := newReader(text)
	if _, separator := r.leadingNumber(); separator != ':' {
		return parseEpoch(r.rest)
	}
	r.clock()
	return r.time(time.UTC)
}

// leadingNumber looks at the digits that come next, and at the byte after them, or 0.
func (r *reader) leadingNumber() (digits string, separator byte) {
	for i := range len(r.rest) {
		if r.rest[i]-'0' > 9 {
			return r.rest[:i], r.rest[i]
		}
	}
	return r.rest, 0
}

func (r *reader) isoDate() {
	r.year = r.number(5)
	r.expect('-')
	r.month = r.number(2)
	r.expect('-')
	r.day = r.number(2)
}

func (r *reader) usDate() {
	r.month = r.number(2)
	r.expect('/')
	r.day = r.number(2)
	r.expect('/')
	r.year = r.number(4)
}

func (r *reader) namedMonthDate() {
	r.day = r.number(2)
	separator := byte('-')
	if strings.HasPrefix(r.rest, " ") {
		separator = ' '
	}
	r.expect(separator)
	r.monthName()
	r.expect(separator)
	r.year = r.number(4)
}

// clock reads the hour, and whichever of the minute, second, fraction, AM or PM and offset follow.
func (r *reader) clock() {
	r.hour = r.number(2)
	if r.accept(':') {
		r.minute = r.number(2)
		if r.accept(':') {
			r.second = r.number(2)
			if r.accept('.') {
				r.fraction()
			}
		}
	}
	if r.rest == "" {
		return
	}
	r.skipSpaces()
	r.acceptMeridiem()
	r.skipSpaces()
	if r.acceptOffsetHours() && (r.accept(':') || r.atDigit()) {
		r.offsetMinutes = r.number(2)
	}
}

func parseEpoch(text string) (time.Time, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	// The unit is the longest in which the number stays within a thousand years of 1970.
	const thousandYears = 1000 * 365 * secondsPerDay
	perSecond := int64(1)
	for perSecond < 1e9 && max(n, -(n+1))/perSecond >= thousandYears {
		perSecond *= 1000
	}
	return time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC(), err == nil
}
