package vector

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
)

// DecodeKeys reads the leading fields of each key into a vector for each type.
// It advances the elements of keys past what it read, and changes and keeps none
// of their bytes. A key that has run out reads as NULL, so nil pads an outer join.
func DecodeKeys(keys [][]byte, types []Type, orders []Order) []*Vector {
	columns := make([]*Vector, len(types))
	for c, t := range types {
		columns[c] = decodeColumn(keys, t, flipMask(orderAt(orders, c)))
	}
	return columns
}

// KeyLength returns how many bytes the leading fields of key take, one for each type.
func KeyLength(key []byte, types []Type, orders []Order) int {
	length := 0
	for c, t := range types {
		length += fieldLength(key[length:], t.Kind.Layout(), flipMask(orderAt(orders, c)))
	}
	return length
}

// StartsWithNull reports whether the first field of key is NULL.
func StartsWithNull(key []byte) bool { return key[0] == tagNullFirst || key[0] == tagNullLast }

func flipMask(order Order) byte {
	if order.Descending {
		return 0xFF
	}
	return 0
}

func fieldLength(key []byte, layout Layout, mask byte) int {
	switch tag := key[0] ^ mask; {
	case StartsWithNull(key):
		return 1
	case layout == Strings:
		return 1 + bytes.IndexByte(key, stringEnd^mask)
	case layout == Floats:
		return 9
	case tag < tagZero:
		return 1 + int(tagZero-tag)
	case tag > tagLastSmall:
		return 1 + int(tag-tagLastSmall)
	default:
		return 1
	}
}

func decodeColumn(keys [][]byte, t Type, mask byte) *Vector {
	column, layout := New(t, len(keys)), t.Kind.Layout()
	var text strings.Builder
	var flipped []byte
	for i, key := range keys {
		if len(key) == 0 {
			column.SetNull(i)
			continue
		}
		field := key[:fieldLength(key, layout, mask)]
		keys[i] = key[len(field):]
		if mask != 0 {
			flipped = append(flipped[:0], field...)
			flip(flipped)
			field = flipped
		}
		switch {
		case StartsWithNull(field):
			column.SetNull(i)
		case layout == Strings:
			column.Strings[i] = decodeString(&text, field[1:len(field)-1], len(keys)-i)
		case layout == Floats:
			column.Floats[i] = decodeFloat(field[1:])
		case len(field) <= 9 && column.High == nil:
			column.Ints[i] = decodeInt64(field)
		default:
			column.SetInt128(i, decodeInt128(field))
		}
	}
	return column
}

func decodeInt64(field []byte) int64 {
	if len(field) == 1 {
		return int64(field[0] - tagZero)
	}
	var x int64
	if field[0] < tagZero {
		x = -1
	}
	for _, b := range field[1:] {
		x = x<<8 | int64(b)
	}
	return x
}

func decodeInt128(field []byte) Int128 {
	if len(field) <= 9 {
		return Widen(decodeInt64(field))
	}
	split := len(field) - 8
	return Int128{High: decodeInt64(field[:split]), Low: binary.BigEndian.Uint64(field[split:])}
}

func decodeFloat(body []byte) float64 {
	ordered := binary.BigEndian.Uint64(body)
	if ordered>>63 == 0 {
		return math.Float64frombits(^ordered)
	}
	return math.Float64frombits(ordered &^ (1 << 63))
}

// decodeString unescapes body into text, which it sizes for the strings still to come.
func decodeString(text *strings.Builder, body []byte, remaining int) string {
	const largestChunk = 64 << 10
	if text.Cap()-text.Len() < len(body) {
		text.Reset()
		text.Grow(max(len(body), min(len(body)*remaining, largestChunk)))
	}
	start := text.Len()
	for {
		escape := bytes.IndexByte(body, stringEscape)
		if escape < 0 {
			text.Write(body)
			return text.String()[start:]
		}
		text.Write(body[:escape])
		text.WriteByte(body[escape+1] - 1)
		body = body[escape+2:]
	}
}
