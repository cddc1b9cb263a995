package vector

import "fmt"

// Kind is a family of SQL types. Its numbers are stored, so never reorder them.
type Kind uint8

// The kinds, with how a Vector holds each.
const (
	Null         Kind = iota // the type of a bare NULL; Ints, all null
	Boolean                  // Ints: 0 or 1
	Number                   // Ints: the value times 10^Scale
	Float                    // Floats
	Varchar                  // Strings: UTF-8
	Binary                   // Strings: any bytes
	Date                     // Ints: days since 1970-01-01
	Time                     // Ints: nanoseconds since midnight
	TimestampNTZ             // Ints: wall-clock nanoseconds since 1970-01-01
	TimestampLTZ             // Ints: nanoseconds since 1970-01-01 UTC
	TimestampTZ              // Ints: as TimestampLTZ, times 4096, plus 2048 and the offset in minutes
	Variant                  // Strings: the binary form of package variant
	Object                   // as Variant
	Array                    // as Variant
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "NUMBER", "FLOAT", "VARCHAR", "BINARY", "DATE", "TIME",
	"TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "VARIANT", "OBJECT", "ARRAY",
}

func (k Kind) String() string { return kindNames[k] }

// IsTimestamp reports whether k is one of the three timestamp kinds.
func (k Kind) IsTimestamp() bool { return k >= TimestampNTZ && k <= TimestampTZ }

// IsSemiStructured reports whether k is Variant, Object or Array.
func (k Kind) IsSemiStructured() bool { return k >= Variant }

// Layout says which slice of a Vector holds the values.
type Layout uint8

// The layouts.
const (
	Ints Layout = iota
	Floats
	Strings
)

// Layout returns how values of kind k are held.
func (k Kind) Layout() Layout {
	switch k {
	case Float:
		return Floats
	case Varchar, Binary, Variant, Object, Array:
		return Strings
	default:
		return Ints
	}
}

// The largest sizes of a type, which are also the defaults.
const (
	MaxPrecision     = 38
	MaxVarcharLength = 16 << 20
	MaxBinaryLength  = 8 << 20
)

// Type is a SQL type. Fields that its kind has no use for are zero, so types compare with ==.
type Type struct {
	Kind Kind
	// Precision is the number of digits of a Number.
	Precision uint8
	// Scale is the number of fraction digits of a Number, a Time or a timestamp.
	// Times and timestamps are held in nanoseconds whatever their scale.
	Scale uint8
	// Length is the most characters of a Varchar, or bytes of a Binary.
	Length int32
}

// Each kind at its default size.
var (
	NullType         = Type{Kind: Null}
	BooleanType      = Type{Kind: Boolean}
	IntegerType      = NumberType(MaxPrecision, 0)
	FloatType        = Type{Kind: Float}
	VarcharType      = Type{Kind: Varchar, Length: MaxVarcharLength}
	BinaryType       = Type{Kind: Binary, Length: MaxBinaryLength}
	DateType         = Type{Kind: Date}
	TimeType         = Type{Kind: Time, Scale: 9}
	TimestampNTZType = Type{Kind: TimestampNTZ, Scale: 9}
	TimestampLTZType = Type{Kind: TimestampLTZ, Scale: 9}
	TimestampTZType  = Type{Kind: TimestampTZ, Scale: 9}
	VariantType      = Type{Kind: Variant}
	ObjectType       = Type{Kind: Object}
	ArrayType        = Type{Kind: Array}
)

// NumberType returns NUMBER(precision, scale), with the precision capped at MaxPrecision.
func NumberType(precision, scale int) Type {
	return Type{Kind: Number, Precision: uint8(min(precision, MaxPrecision)), Scale: uint8(scale)}
}

// String spells the type as DESCRIBE does.
func (t Type) String() string {
	switch {
	case t.Kind == Number:
		return fmt.Sprintf("%s(%d,%d)", t.Kind, t.Precision, t.Scale)
	case t.Kind == Varchar || t.Kind == Binary:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case t.Kind == Time || t.Kind.IsTimestamp():
		return fmt.Sprintf("%s(%d)", t.Kind, t.Scale)
	default:
		return t.Kind.String()
	}
}
