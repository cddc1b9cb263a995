package datetime

import (
	"strconv"
	"strings"
	"time"
)

// Format is a compiled format such as YYYY-MM-DD HH24:MI:SS.FF3 TZH:TZM.
type Format []element

// element is one field of a format, or a piece of literal text.
type element struct {
	name  string
	write func(dst []byte, t time.Time) []byte
	read  func(r *reader)
}

// fields lists each name before those that are a prefix of it.
var fields = append([]element{
	numeric("YYYY", 4, time.Time.Year, func(r *reader, n int) { r.year = n }),
	numeric("UUUU", 4, time.Time.Year, func(r *reader, n int) { r.year = n }),
	numeric("YY", 2, func(t time.Time) int { return t.Year() % 100 }, func(r *reader, n int) { r.year = 1970 + (n+30)%100 }),
	word("MMMM", "January", (*reader).monthName),
	word("MON", "Jan", (*reader).monthName),
	numeric("MM", 2, func(t time.Time) int { return int(t.Month()) }, func(r *reader, n int) { r.month = n }),
	numeric("DD", 2, time.Time.Day, func(r *reader, n int) { r.day = n }),
	word("DY", "Mon", required((*reader).acceptDayName)),
	numeric("HH24", 2, time.Time.Hour, setHour),
	numeric("HH12", 2, func(t time.Time) int { return (t.Hour()+11)%12 + 1 }, setHour),
	numeric("HH", 2, time.Time.Hour, setHour),
	word("AM", "PM", required((*reader).acceptMeridiem)),
	word("PM", "PM", required((*reader).acceptMeridiem)),
	numeric("MI", 2, time.Time.Minute, func(r *reader, n int) { r.minute = n }),
	numeric("SS", 2, time.Time.Second, func(r *reader, n int) { r.second = n }),
	word("TZH:TZM", "Z07:00", readOffset(":")),
	word("TZHTZM", "Z0700", readOffset("")),
	word("TZH", "Z07", required((*reader).acceptOffsetHours)),
	numeric("TZM", 2, offsetMinutes, func(r *reader, n int) { r.offsetMinutes = n }),
	word("TZD", "MST", required((*reader).acceptOffsetHours)),
}, fractions()...)

// CompileFormat compiles a format. Field names may be in any letter case. Text in
// double quotes, and anything that is not a field, stands for itself.
func CompileFormat(text string) Format {
	var format Format
	for r := (reader{rest: text}); r.rest != ""; {
		format = append(format, r.element())
	}
	return format
}

func (r *reader) element() element {
	for _, field := range fields {
		if r.acceptWord(field.name) {
			return field
		}
	}
	text, rest := r.rest[:1], r.rest[1:]
	if text == `"` {
		text, rest, _ = strings.Cut(rest, `"`)
	}
	r.rest = rest
	return literal(text)
}

// Append appends t as the format spells it.
func (f Format) Append(dst []byte, t time.Time) []byte {
	for _, e := range f {
		dst = e.write(dst, t)
	}
	return dst
}

// Parse reads text that is in the format. The result is in zone, unless the text has an offset.
func (f Format) Parse(text string, zone *time.Location) (time.Time, bool) {
	r := newReader(text)
	for i, e := range f {
		// A whole second may be written without its point and fraction.
		startsFraction := e.name == "." && i+1 < len(f) && strings.HasPrefix(f[i+1].name, "FF")
		if !startsFraction || strings.HasPrefix(r.rest, ".") {
			e.read(&r)
		}
	}
	return r.time(zone)
}

func literal(text string) element {
	read := required(func(r *reader) bool { return r.acceptWord(text) })
	if text == " " {
		read = (*reader).skipSpaces
	}
	return element{name: text, read: read, write: func(dst []byte, _ time.Time) []byte { return append(dst, text...) }}
}

func numeric(name string, width int, get func(time.Time) int, set func(*reader, int)) element {
	return element{
		name:  name,
		write: func(dst []byte, t time.Time) []byte { return appendPadded(dst, get(t), width) },
		read:  func(r *reader) { set(r, r.number(width)) },
	}
}

// word is a field that is written as package time's layout is.
func word(name, layout string, read func(*reader)) element {
	return element{name: name, read: read, write: func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, layout) }}
}

// fractions returns FF0 to FF9, and FF, which is FF9.
func fractions() []element {
	var elements []element
	for _, suffix := range strings.Split("0,1,2,3,4,5,6,7,8,9,", ",") {
		digits, err := strconv.Atoi(suffix)
		if err != nil {
			digits = 9
		}
		elements = append(elements, element{
			name:  "FF" + suffix,
			write: func(dst []byte, t time.Time) []byte { return appendPadded(dst, t.Nanosecond(), 9)[:len(dst)+digits] },
			read: func(r *reader) {
				if r.atDigit() {
					r.fraction()
				}
			},
		})
	}
	return elements
}

func required(accept func(*reader) bool) func(*reader) {
	return func(r *reader) { r.failed = !accept(r) || r.failed }
}

func readOffset(separator string) func(*reader) {
	return required(func(r *reader) bool {
		found := r.acceptOffsetHours()
		if found && r.acceptWord(separator) && r.atDigit() {
			r.offsetMinutes = r.number(2)
		}
		return found
	})
}

func setHour(r *reader, n int) { r.hour = n }

func offsetMinutes(t time.Time) int {
	_, seconds := t.Zone()
	return max(seconds, -seconds) / 60 % 60
}

func appendPadded(dst []byte, n, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for limit := 10; width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
