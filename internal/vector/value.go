package vector

import (
	"cmp"
	"math"
	"strings"
)

// Value is one SQL value, for constants, parameters and single results. Hot
// paths work on a Vector's slices instead. The field that counts is the one for
// the type's Layout, and the others are zero.
type Value struct {
	Type  Type
	Null  bool
	Int   Int128
	Float float64
	Str   string
}

// NullValue returns the NULL of type t.
func NullValue(t Type) Value { return Value{Type: t, Null: true} }

// IntValue returns the value of type t that is held as x.
func IntValue(t Type, x int64) Value { return Value{Type: t, Int: Widen(x)} }

// FloatValue returns x as a FLOAT.
func FloatValue(x float64) Value { return Value{Type: FloatType, Float: x} }

// VarcharValue returns s as a VARCHAR.
func VarcharValue(s string) Value { return Value{Type: VarcharType, Str: s} }

// BooleanValue returns b as a BOOLEAN.
func BooleanValue(b bool) Value {
	if b {
		return IntValue(BooleanType, 1)
	}
	return IntValue(BooleanType, 0)
}

// Compare orders two values of one kind and scale as their keys do: NULL is
// highest and equals itself.
func (v Value) Compare(other Value) int {
	if v.Null || other.Null {
		return compareFlags(v.Null, other.Null)
	}
	switch v.Type.Kind.Layout() {
	case Floats:
		return CompareFloats(v.Float, other.Float)
	case Strings:
		return strings.Compare(v.Str, other.Str)
	default:
		return v.Int.Compare(other.Int)
	}
}

// CompareFloats orders floats as SQL does: NaN is highest and equals itself.
func CompareFloats(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return compareFlags(math.IsNaN(a), math.IsNaN(b))
	}
	return cmp.Compare(a, b)
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
