package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// typeNames maps each spelling of a type to what it means when no size is given.
var typeNames = func() map[string]vector.Type {
	names := map[string]vector.Type{}
	for t, spellings := range map[vector.Type]string{
		vector.BooleanType: "BOOLEAN,BOOL",
		vector.IntegerType: "NUMBER,DECIMAL,DEC,NUMERIC,INT,INTEGER,BIGINT,SMALLINT,TINYINT,BYTEINT,MEDIUMINT,SIGNED",
		vector.FloatType:   "FLOAT,FLOAT4,FLOAT8,DOUBLE,DOUBLE PRECISION,REAL",
		vector.VarcharType: "VARCHAR,STRING,TEXT,VARCHAR2,NVARCHAR,NVARCHAR2,CHAR VARYING,CHARACTER VARYING,NCHAR VARYING," +
			"TINYTEXT,MEDIUMTEXT,LONGTEXT",
		{Kind: vector.Varchar, Length: 1}: "CHAR,CHARACTER,NCHAR",
		vector.BinaryType:                 "BINARY,VARBINARY,BLOB",
		vector.DateType:                   "DATE",
		vector.TimeType:                   "TIME",
		vector.TimestampNTZType:           "TIMESTAMP_NTZ,TIMESTAMPNTZ,TIMESTAMP,DATETIME,TIMESTAMP WITHOUT TIME ZONE",
		vector.TimestampLTZType:           "TIMESTAMP_LTZ,TIMESTAMPLTZ,TIMESTAMP WITH LOCAL TIME ZONE",
		vector.TimestampTZType:            "TIMESTAMP_TZ,TIMESTAMPTZ,TIMESTAMP WITH TIME ZONE",
		vector.VariantType:                "VARIANT",
		vector.ObjectType:                 "OBJECT",
		vector.ArrayType:                  "ARRAY",
	} {
		for name := range strings.SplitSeq(spellings, ",") {
			names[name] = t
		}
	}
	return names
}()

// longestDeclaredLength is the largest size that Snowflake lets VARCHAR or BINARY declare.
const longestDeclaredLength = 128 << 20

// ParseType returns the type of a name, whose words have one space between them, and its sizes.
func ParseType(name string, args []int) (vector.Type, error) {
	name = strings.ToUpper(name)
	t, ok := typeNames[name]
	if !ok {
		suggestion := sqlerr.Suggest(name, slices.Sorted(maps.Keys(typeNames)))
		return t, sqlerr.New(sqlerr.Unsupported, "data type %s is not supported%s", name, suggestion)
	}
	switch {
	case len(args) == 0:
		return t, nil
	case t.Kind == vector.Number && len(args) == 1 && strings.Contains(name, "INT"):
		return t, nil // The 11 of MySQL's INT(11) is a display width.
	case t.Kind == vector.Number && len(args) == 1:
		return SizedNumber(args[0], 0)
	case t.Kind == vector.Number && len(args) == 2:
		return SizedNumber(args[0], args[1])
	case (t.Kind == vector.Varchar || t.Kind == vector.Binary) && len(args) == 1:
		t.Length = int32(args[0])
		return t, checkSize("length", t.Kind, args[0], 1, longestDeclaredLength)
	case (t.Kind == vector.Time || t.Kind.IsTimestamp()) && len(args) == 1:
		t.Scale = uint8(args[0])
		return t, checkSize("precision", t.Kind, args[0], 0, 9)
	case t.Kind == vector.Float && len(args) == 1:
		return t, checkSize("precision", t.Kind, args[0], 1, 126)
	default:
		return t, sqlerr.New(sqlerr.Invalid, "too many sizes for data type %s", name)
	}
}

// SizedNumber returns NUMBER(precision, scale), or an error if there is no such type.
func SizedNumber(precision, scale int) (vector.Type, error) {
	if err := checkSize("precision", vector.Number, precision, 1, vector.MaxPrecision); err != nil {
		return vector.Type{}, err
	}
	return vector.NumberType(precision, scale), checkSize("scale", vector.Number, scale, 0, min(precision, vector.MaxPrecision-1))
}

func checkSize(what string, kind vector.Kind, size, least, most int) error {
	if size < least || size > most {
		return sqlerr.New(sqlerr.Invalid, "invalid %s %d for %s: it must be from %d to %d", what, size, kind, least, most)
	}
	return nil
}

// textScale is the least scale at which text is read where it meets a NUMBER.
const textScale = 5

// CommonType returns the type to which values of two types are cast where they meet, as in CASE or UNION.
func CommonType(a, b vector.Type) (vector.Type, error) {
	low, high := a, b
	if low.Kind > high.Kind {
		low, high = b, a
	}
	switch {
	case low.Kind == vector.Null:
		return high, nil
	case low.Kind == vector.Number && high.Kind == vector.Number:
		scale := int(max(a.Scale, b.Scale))
		return vector.NumberType(max(integerDigits(a), integerDigits(b))+scale, scale), nil
	case low.Kind == high.Kind || low.Kind.IsTimestamp() && high.Kind.IsTimestamp():
		return vector.Type{Kind: high.Kind, Scale: max(a.Scale, b.Scale), Length: max(a.Length, b.Length)}, nil
	case low.Kind == vector.Boolean && high.Kind <= vector.Varchar, low.Kind == vector.Float && high.Kind == vector.Varchar:
		return low, nil
	case low.Kind == vector.Number && high.Kind == vector.Varchar:
		return vector.NumberType(vector.MaxPrecision, max(int(low.Scale), textScale)), nil
	case low.Kind == vector.Number && high.Kind == vector.Float, low.Kind == vector.Date && high.Kind.IsTimestamp():
		return high, nil
	case low.Kind == vector.Varchar && datetime.IsTemporal(high.Kind):
		return widest(high), nil
	case low.Kind == vector.Varchar && high.Kind == vector.Variant:
		return vector.VarcharType, nil
	case low.Kind == vector.Variant || high.Kind == vector.Variant:
		return vector.VariantType, nil
	default:
		return vector.Type{}, sqlerr.New(sqlerr.Invalid, "incompatible types %s and %s", a, b)
	}
}

// Unify casts the arguments to their common type. The slice that it returns is new.
func Unify(args ...Expr) ([]Expr, error) {
	args = slices.Clone(args)
	meetsNumber := slices.ContainsFunc(args, func(e Expr) bool { return e.ResultType().Kind == vector.Number })
	common := vector.NullType
	for i := range args {
		if meetsNumber {
			args[i] = textAsNumber(args[i])
		}
		var err error
		if common, err = CommonType(common, args[i].ResultType()); err != nil {
			return nil, err
		}
	}
	for i, arg := range args {
		var err error
		if args[i], err = Cast(arg, common); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func integerDigits(t vector.Type) int { return int(t.Precision) - int(t.Scale) }

// widest returns t with its length or its fraction of a second at the default size.
func widest(t vector.Type) vector.Type {
	switch {
	case t.Kind == vector.Varchar:
		return vector.VarcharType
	case t.Kind == vector.Binary:
		return vector.BinaryType
	case datetime.IsTemporal(t.Kind):
		return datetime.FullType(t.Kind)
	default:
		return t
	}
}
