package datetime

import (
	"strings"
	"time"
)

// reader takes the fields of a date and time off the front of some text. Once
// a step has failed the outcome is a failure, whatever the later steps do.
type reader struct {
	rest   string
	failed bool

	year, month, day            int
	hour, minute, second, nanos int
	meridiem                    string // "AM", "PM" or none

	hasOffset, west            bool
	offsetHours, offsetMinutes int
}

func newReader(text string) reader {
	return reader{rest: strings.TrimSpace(text), year: 1970, month: 1, day: 1}
}

// time returns what has been read, in zone unless that included an offset.
// It fails if text is left over, or if a field is out of range.
func (r *reader) time(zone *time.Location) (time.Time, bool) {
	validDate := r.month >= 1 && r.month <= 12 && r.day >= 1 && (r.day <= 28 || r.day <= DaysIn(r.year, time.Month(r.month)))
	validClock := r.hour < 24 && r.minute < 60 && r.second < 60 && (r.meridiem == "" || r.hour <= 12)
	if r.failed || r.rest != "" || !validDate || !validClock || r.offsetHours >= 24 || r.offsetMinutes >= 60 {
		return time.Time{}, false
	}
	hour := r.hour
	switch r.meridiem {
	case "AM":
		hour %= 12
	case "PM":
		hour = hour%12 + 12
	}
	if offset := r.offsetHours*60 + r.offsetMinutes; r.west {
		zone = FixedZone(-offset)
	} else if r.hasOffset {
		zone = FixedZone(offset)
	}
	return time.Date(r.year, time.Month(r.month), r.day, hour, r.minute, r.second, r.nanos, zone), true
}

func (r *reader) atDigit() bool { return r.rest != "" && r.rest[0]-'0' <= 9 }

// number reads from one digit up to the given number of them.
func (r *reader) number(most int) int {
	r.failed = r.failed || !r.atDigit()
	n := 0
	for ; most > 0 && r.atDigit(); most-- {
		n, r.rest = n*10+int(r.rest[0]-'0'), r.rest[1:]
	}
	return n
}

// accept reads c if it comes next.
func (r *reader) accept(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reader) expect(c byte) { r.failed = !r.accept(c) || r.failed }

// acceptWord reads word, in any letter case, if it comes next.
func (r *reader) acceptWord(word string) bool {
	if len(r.rest) < len(word) || !strings.EqualFold(r.rest[:len(word)], word) {
		return false
	}
	r.rest = r.rest[len(word):]
	return true
}

func (r *reader) skipSpaces() { r.rest = strings.TrimLeft(r.rest, " \t") }

func (r *reader) monthName() {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); r.acceptWord(name) || r.acceptWord(name[:3]) {
			r.month = int(month)
			return
		}
	}
	r.failed = true
}

func (r *reader) acceptDayName() bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if name := day.String(); r.acceptWord(name) || r.acceptWord(name[:3]) {
			return true
		}
	}
	return false
}

// fraction reads the digits after a second's point, and drops those past the ninth.
func (r *reader) fraction() {
	before := len(r.rest)
	r.nanos = r.number(9)
	for range 9 - (before - len(r.rest)) {
		r.nanos *= 10
	}
	for r.atDigit() {
		r.rest = r.rest[1:]
	}
}

func (r *reader) acceptMeridiem() bool {
	for _, word := range [...]string{"AM", "PM"} {
		if r.acceptWord(word) {
			r.meridiem = word
			return true
		}
	}
	return false
}

// acceptOffsetHours reads Z, UTC, GMT or signed hours, if one comes next.
func (r *reader) acceptOffsetHours() bool {
	r.west = r.accept('-')
	if r.hasOffset = r.west || r.accept('+'); r.hasOffset {
		r.offsetHours = r.number(2)
	} else {
		r.hasOffset = r.acceptWord("Z") || r.acceptWord("UTC") || r.acceptWord("GMT")
	}
	return r.hasOffset
}
