package variant

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// JSON returns v as compact JSON text, with keys in order. As in Snowflake, a hole
// is undefined, a double has an exponent, and binary, dates and times are strings.
// A TIMESTAMP_LTZ is shown in UTC.
func (v Value) JSON() string { return string(v.AppendJSON(nil)) }

// AppendJSON appends v.JSON() to dst.
func (v Value) AppendJSON(dst []byte) []byte { return v.appendJSON(dst, "") }

// Indented is JSON with each member on a line of its own, indented by two spaces a level.
func (v Value) Indented() string { return string(v.appendJSON(nil, "\n")) }

// Unquoted returns v as a cast to VARCHAR gives it: a scalar bare, and an array or object as compact JSON.
func (v Value) Unquoted() string {
	switch kind := v.Kind(); {
	case kind == KindString:
		return v.Text()
	case kind == KindDouble:
		return shortDouble(v.Double())
	case kind >= KindBinary && kind <= KindTimestampTZ:
		return string(v.appendTyped(nil))
	default:
		return v.JSON()
	}
}

// appendJSON is compact when margin is empty. Otherwise margin is what starts a line at v's level.
func (v Value) appendJSON(dst []byte, margin string) []byte {
	switch v.Kind() {
	case KindAbsent:
		return append(dst, "undefined"...)
	case KindNull:
		return append(dst, "null"...)
	case KindBoolean:
		return strconv.AppendBool(dst, v.Bool())
	case KindNumber:
		return v.appendDecimal(dst)
	case KindDouble:
		return appendScientific(dst, v.Double())
	case KindString:
		return appendQuoted(dst, v.Text())
	case KindArray:
		return v.appendMembers(dst, "[]", margin)
	case KindObject:
		return v.appendMembers(dst, "{}", margin)
	default:
		return append(v.appendTyped(append(dst, '"')), '"')
	}
}

func (v Value) appendMembers(dst []byte, brackets, margin string) []byte {
	members := v.slots()
	if members.count == 0 {
		return append(dst, brackets...)
	}
	inner, colon := "", ":"
	if margin != "" {
		inner, colon = margin+"  ", ": "
	}
	dst = append(dst, brackets[0])
	for i := 0; i < members.count; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, inner...)
		if v.Kind() == KindObject {
			dst = append(appendQuoted(dst, members.at(i)), colon...)
			i++
		}
		dst = Value(members.at(i)).appendJSON(dst, inner)
	}
	return append(append(dst, margin...), brackets[1])
}

func (v Value) appendDecimal(dst []byte) []byte {
	unscaled, scale := v.Number()
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if negative {
		dst = append(dst, '-')
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// appendScientific writes Snowflake's sixteen digits, or seventeen when those would read back as another number.
func appendScientific(dst []byte, f float64) []byte {
	if math.IsInf(f, 0) {
		return append(dst, strings.Replace(shortDouble(f), "inf", "Infinity", 1)...)
	}
	text := strconv.AppendFloat(dst, f, 'e', 15, 64)
	if back, err := strconv.ParseFloat(string(text[len(dst):]), 64); err == nil && back == f {
		return text
	}
	return strconv.AppendFloat(dst, f, 'e', 16, 64)
}

func shortDouble(f float64) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e15):
		return strconv.FormatFloat(f, 'e', -1, 64)
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}

// appendTyped writes the kinds that JSON lacks, in Snowflake's default output formats.
func (v Value) appendTyped(dst []byte) []byte {
	const timestamp = "2006-01-02 15:04:05.000"
	switch v.Kind() {
	case KindBinary:
		return append(dst, bytes.ToUpper(fmt.Appendf(nil, "%x", v.Text()))...)
	case KindDate:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Temporal().Low)).AppendFormat(dst, time.DateOnly)
	case KindTime:
		return timeAt(v.Temporal()).AppendFormat(dst, time.TimeOnly)
	case KindTimestampNTZ:
		return timeAt(v.Temporal()).AppendFormat(dst, timestamp)
	case KindTimestampLTZ:
		return timeAt(v.Temporal()).AppendFormat(dst, timestamp+" Z0700")
	default:
		instant, offset := splitZone(v.Temporal())
		return timeAt(instant).In(time.FixedZone("", offset*60)).AppendFormat(dst, timestamp+" Z0700")
	}
}
