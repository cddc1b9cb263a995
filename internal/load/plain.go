package load

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/vector"
)

// plainReader converts a column of fields in one pass, if all are in the plainest spelling of
// its type. Otherwise it returns nil, and the fields take the general path, which it must agree with.
type plainReader func(fields *vector.Vector) *vector.Vector

// plainReaderOf returns the reader for a type, or nil if the format leaves it no plain spelling.
func (f *Format) plainReaderOf(t vector.Type) plainReader {
	switch {
	case t.Kind == vector.Varchar:
		return func(fields *vector.Vector) *vector.Vector { return plainText(fields, t) }
	case t.Kind == vector.Number && f.decimalSeparator != ",":
		return plainInts(t, func(text string) (int64, bool) { return plainNumber(text, t, f.detect) })
	case t.Kind == vector.Date && f.dateFormat == "":
		return plainInts(t, plainDate)
	default:
		return nil
	}
}

func plainInts(t vector.Type, read func(string) (int64, bool)) plainReader {
	return func(fields *vector.Vector) *vector.Vector {
		values := &vector.Vector{Type: t, Nulls: fields.Nulls, Ints: make([]int64, fields.Len())}
		for i, text := range fields.Strings {
			var ok bool
			if values.Ints[i], ok = read(text); !ok && !fields.IsNull(i) {
				return nil
			}
		}
		return values
	}
}

// plainNumber reads digits that need no rounding and fit an int64. With
// wary it leaves alone those such as 1.234, whose point may mark thousands.
func plainNumber(text string, t vector.Type, wary bool) (n int64, ok bool) {
	const int64Digits = 18
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction := len(digits), 0
	for i := range len(digits) {
		switch digit := digits[i] - '0'; {
		case digit <= 9:
			n = n*10 + int64(digit)
		case digits[i] == '.' && whole == len(digits):
			whole, fraction = i, len(digits)-i-1
		default:
			return 0, false
		}
	}
	scale := int(t.Scale)
	if whole == 0 || fraction > scale || whole+scale > min(int64Digits, int(t.Precision)) || wary && fraction == 3 && !isPlainNumber(text) {
		return 0, false
	}
	for range scale - fraction {
		n *= 10
	}
	if negative {
		n = -n
	}
	return n, true
}

// plainDate reads YYYY-MM-DD.
func plainDate(text string) (days int64, ok bool) {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	number := 0
	for _, i := range [...]int{0, 1, 2, 3, 5, 6, 8, 9} {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		number = number*10 + int(digit)
	}
	year, month, day := number/10000, number/100%100, number%100
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix() / (24 * 60 * 60), year >= 1 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date.Day() == day)
}

// plainText takes valid UTF-8 whose length in bytes already shows that it fits.
func plainText(fields *vector.Vector, t vector.Type) *vector.Vector {
	for _, text := range fields.Strings {
		if len(text) > int(t.Length) || text != "" && !utf8.RuneStart(text[0]) {
			return nil
		}
	}
	if !utf8.ValidString(detach(fields.Strings)) {
		return nil
	}
	return fields.As(t)
}

// detach moves the strings into one of their own, which it returns, so that keeping them does not keep the file's text.
func detach(values []string) string {
	all := strings.Join(values, "")
	rest := all
	for i, value := range values {
		values[i], rest = rest[:len(value)], rest[len(value):]
	}
	return all
}
