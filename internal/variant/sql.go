package variant

import (
	"time"

	"github.com/dyntab/dyntab/internal/vector"
)

// FromVector returns the value at a row of any type of vector. SQL NULL gives Absent.
func FromVector(column *vector.Vector, row int) Value { return FromValue(column.Value(row)) }

// FromValue returns a SQL value of any type. SQL NULL gives Absent.
func FromValue(value vector.Value) Value {
	if value.Null {
		return Absent
	}
	switch kind := value.Type.Kind; kind {
	case vector.Boolean:
		return Bool(value.Int.Low != 0)
	case vector.Number:
		return Number(value.Int, int(value.Type.Scale))
	case vector.Float:
		return Double(value.Float)
	case vector.Varchar:
		return String(value.Str)
	case vector.Binary:
		return Binary(value.Str)
	case vector.Date, vector.Time, vector.TimestampNTZ, vector.TimestampLTZ, vector.TimestampTZ:
		buffer := [17]byte{byte(KindDate + Kind(kind-vector.Date))}
		return Value(appendInteger(buffer[:1], value.Int))
	default:
		return Value(value.Str)
	}
}

// Scalar returns v as a value of the SQL type that matches its kind, for a cast
// to start from. Absent and Null both give an untyped NULL.
func (v Value) Scalar() vector.Value {
	value := vector.Value{Type: kinds[v.Kind()].sql}
	switch v.Kind() {
	case KindAbsent, KindNull:
		value.Null = true
	case KindBoolean:
		return vector.BooleanValue(v.Bool())
	case KindNumber:
		unscaled, scale := v.Number()
		value.Int, value.Type.Scale = unscaled, uint8(scale)
	case KindDouble:
		value.Float = v.Double()
	case KindString, KindBinary:
		value.Str = v.Text()
	case KindArray, KindObject:
		value.Str = string(v)
	default:
		value.Int = v.Temporal()
	}
	return value
}

func timeAt(nanoseconds vector.Int128) time.Time {
	seconds, rest := nanoseconds.QuoRem(vector.Pow10(9))
	return time.Unix(seconds.Int64(), rest.Int64()).UTC()
}

// splitZone takes apart a TIMESTAMP_TZ as a vector holds it.
func splitZone(packed vector.Int128) (instant vector.Int128, offsetMinutes int) {
	instant = vector.Int128{High: packed.High >> 12, Low: packed.Low>>12 | uint64(packed.High)<<52}
	return instant, int(packed.Low&4095) - 2048
}
