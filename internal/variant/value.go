package variant

import (
	"encoding/binary"
	"math"

	"github.com/dyntab/dyntab/internal/vector"
)

// Value is a value in the binary form. A string of a semi-structured vector converts to it directly.
type Value string

// Kind is what a Value holds. Its numbers are stored, so never reorder them.
type Kind uint8

// The kinds, in the order in which values of different kinds sort. KindNumber and KindDouble sort as one.
const (
	KindAbsent Kind = iota
	KindBoolean
	KindNumber
	KindDouble
	KindString
	KindBinary
	KindDate
	KindTime
	KindTimestampNTZ
	KindTimestampLTZ
	KindTimestampTZ
	KindObject
	KindArray
	KindNull
)

var kinds = [...]struct {
	name string
	sql  vector.Type
}{
	KindAbsent:       {"NULL", vector.NullType},
	KindBoolean:      {"BOOLEAN", vector.BooleanType},
	KindNumber:       {"DECIMAL", vector.IntegerType},
	KindDouble:       {"DOUBLE", vector.FloatType},
	KindString:       {"VARCHAR", vector.VarcharType},
	KindBinary:       {"BINARY", vector.BinaryType},
	KindDate:         {"DATE", vector.DateType},
	KindTime:         {"TIME", vector.TimeType},
	KindTimestampNTZ: {"TIMESTAMP_NTZ", vector.TimestampNTZType},
	KindTimestampLTZ: {"TIMESTAMP_LTZ", vector.TimestampLTZType},
	KindTimestampTZ:  {"TIMESTAMP_TZ", vector.TimestampTZType},
	KindObject:       {"OBJECT", vector.ObjectType},
	KindArray:        {"ARRAY", vector.ArrayType},
	KindNull:         {"NULL_VALUE", vector.NullType},
}

func (k Kind) String() string { return kinds[k].name }

// The values that have no payload to speak of.
const (
	Absent      Value = ""
	Null              = Value(rune(KindNull))
	False             = Value(rune(KindBoolean)) + "\x00"
	True              = Value(rune(KindBoolean)) + "\x01"
	EmptyArray        = Value(rune(KindArray)) + "\x01\x00"
	EmptyObject       = Value(rune(KindObject)) + "\x01\x00"
)

// Bool returns True or False.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Int returns the exact number n.
func Int(n int64) Value { return Number(vector.Widen(n), 0) }

// Number returns the exact number unscaled / 10^scale. Trailing zeros of the fraction are dropped.
func Number(unscaled vector.Int128, scale int) Value {
	var buffer [18]byte
	return Value(appendNumber(buffer[:0], unscaled, scale))
}

// Double returns the floating-point number f.
func Double(f float64) Value {
	var buffer [9]byte
	return Value(appendDouble(buffer[:0], f))
}

// String returns the text s.
func String(s string) Value { return Value(rune(KindString)) + Value(s) }

// Binary returns the bytes b.
func Binary(b string) Value { return Value(rune(KindBinary)) + Value(b) }

// Kind returns what v holds.
func (v Value) Kind() Kind {
	if v == Absent {
		return KindAbsent
	}
	return Kind(v[0])
}

// TypeName returns what TYPEOF calls v.
func (v Value) TypeName() string {
	if v.Kind() == KindNumber && v[1] == 0 {
		return "INTEGER"
	}
	return v.Kind().String()
}

// IsNull reports whether v is Absent or Null, both of which cast to SQL NULL.
func (v Value) IsNull() bool { return v == Absent || v == Null }

// Bool returns the value of a KindBoolean.
func (v Value) Bool() bool { return v == True }

// Number returns the value of a KindNumber, at the least scale that holds it.
func (v Value) Number() (unscaled vector.Int128, scale int) {
	return readInteger(string(v[2:])), int(v[1])
}

// Double returns the value of a KindDouble.
func (v Value) Double() float64 {
	return math.Float64frombits(binary.BigEndian.Uint64([]byte(v[1:9])))
}

// Text returns the contents of a KindString or KindBinary, without copying.
func (v Value) Text() string { return string(v[1:]) }

// Temporal returns a date, time or timestamp as a vector of that kind holds it.
func (v Value) Temporal() vector.Int128 { return readInteger(string(v[1:])) }

func appendNumber(dst []byte, unscaled vector.Int128, scale int) []byte {
	unscaled, scale = trimZeros(unscaled, scale)
	return appendInteger(append(dst, byte(KindNumber), byte(scale)), unscaled)
}

func appendDouble(dst []byte, f float64) []byte {
	switch {
	case f == 0:
		f = 0 // not -0
	case math.IsNaN(f):
		f = math.NaN()
	}
	return binary.BigEndian.AppendUint64(append(dst, byte(KindDouble)), math.Float64bits(f))
}

// appendInteger writes n in two's complement, big end first, in as few bytes as hold it.
func appendInteger(dst []byte, n vector.Int128) []byte {
	var full [16]byte
	binary.BigEndian.PutUint64(full[:], uint64(n.High))
	binary.BigEndian.PutUint64(full[8:], n.Low)
	start := 0
	for start < len(full)-1 && full[start] == byte(int8(full[start+1])>>7) {
		start++
	}
	return append(dst, full[start:]...)
}

func readInteger(s string) vector.Int128 {
	n := vector.Widen(int64(int8(s[0])))
	for i := 1; i < len(s); i++ {
		n = vector.Int128{High: n.High<<8 | int64(n.Low>>56), Low: n.Low<<8 | uint64(s[i])}
	}
	return n
}

var ten = vector.Widen(10)

func trimZeros(unscaled vector.Int128, scale int) (vector.Int128, int) {
	for ; scale > 0; scale-- {
		shorter, last := unscaled.QuoRem(ten)
		if last.Low != 0 {
			break
		}
		unscaled = shorter
	}
	return unscaled, scale
}
