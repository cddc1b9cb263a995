package variant

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
)

// AppendKey appends bytes that compare as v does in SQL. Values of different
// kinds sort in the order of Kind, except that an exact number and a double
// compare as numbers. Timestamps with a zone compare as instants. Arrays and
// objects compare member by member. No key is a prefix of another.
func (v Value) AppendKey(dst []byte) []byte {
	// 0 ends a container, and so sorts before any member.
	dst = append(dst, byte(v.sortKind())+1)
	switch v.Kind() {
	case KindBoolean:
		return append(dst, v[1])
	case KindNumber:
		unscaled, scale := v.Number()
		digits, negative := strings.CutPrefix(unscaled.String(), "-")
		return appendDigitsKey(dst, negative, digits, len(digits)-scale)
	case KindDouble:
		return appendDoubleKey(dst, v.Double())
	case KindString, KindBinary:
		return appendTextKey(dst, v.Text())
	case KindDate, KindTime, KindTimestampNTZ, KindTimestampLTZ:
		return appendIntegerKey(dst, v.Temporal())
	case KindTimestampTZ:
		instant, _ := splitZone(v.Temporal())
		return appendIntegerKey(dst, instant)
	case KindArray:
		for _, element := range v.Elements() {
			dst = element.AppendKey(dst)
		}
		return append(dst, 0)
	case KindObject:
		for key, value := range v.Fields() {
			dst = value.AppendKey(appendTextKey(append(dst, 1), key))
		}
		return append(dst, 0)
	default:
		return dst
	}
}

// Compare returns -1, 0 or 1 as a sorts before, with or after b.
func Compare(a, b Value) int {
	if a == b {
		return 0
	}
	var left, right [64]byte
	return bytes.Compare(a.AppendKey(left[:0]), b.AppendKey(right[:0]))
}

func (v Value) sortKind() Kind {
	if v.Kind() == KindDouble {
		return KindNumber
	}
	return v.Kind()
}

// The first byte of a number's key.
const (
	rankMinusInfinity = iota
	rankNegative
	rankZero
	rankPositive
	rankInfinity
	rankNaN
)

// appendDoubleKey keys a double by its shortest decimal spelling, so 0.1 equals 1e-1.
func appendDoubleKey(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, rankNaN)
	case math.IsInf(f, 1):
		return append(dst, rankInfinity)
	case math.IsInf(f, -1):
		return append(dst, rankMinusInfinity)
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power) // FormatFloat wrote it
	return appendDigitsKey(dst, f < 0, strings.Replace(mantissa, ".", "", 1), exponent+1)
}

// appendDigitsKey keys the number 0.digits times 10^exponent.
func appendDigitsKey(dst []byte, negative bool, digits string, exponent int) []byte {
	if digits = strings.TrimRight(digits, "0"); digits == "" {
		return append(dst, rankZero)
	}
	rank := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, rankPositive), uint16(exponent+1<<15))
	dst = append(append(dst, digits...), 0)
	if negative {
		dst[rank] = rankNegative
		for i := rank + 1; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendTextKey(dst []byte, text string) []byte {
	return append(append(dst, strings.ReplaceAll(text, "\x00", "\x00\xff")...), 0, 0)
}

func appendIntegerKey(dst []byte, n vector.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.High)^1<<63), n.Low)
}
