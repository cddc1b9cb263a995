package provider

import (
	"context"
	"fmt"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The limits of MySQL's types.
const (
	maxBigintDigits   = 18
	maxDecimalScale   = 30
	maxVarcharLength  = 16383
	maxFractionDigits = 6
)

// MySQLType returns the type that shows a type of ours to MySQL.
func MySQLType(t vector.Type) sql.Type {
	switch t.Kind {
	case vector.Boolean:
		return types.Boolean
	case vector.Number:
		if t.Scale == 0 && t.Precision <= maxBigintDigits {
			return types.Int64
		}
		if t.Scale <= maxDecimalScale {
			return types.MustCreateColumnDecimalType(t.Precision, t.Scale)
		}
	case vector.Float:
		return types.Float64
	case vector.Varchar:
		if t.Length > 0 && t.Length <= maxVarcharLength {
			return types.MustCreateStringWithDefaults(sqltypes.VarChar, int64(t.Length))
		}
	case vector.Binary:
		return types.LongBlob
	case vector.Date:
		return types.Date
	case vector.Time:
		return types.Time
	case vector.TimestampNTZ, vector.TimestampLTZ, vector.TimestampTZ:
		return types.MustCreateDatetimeType(sqltypes.Datetime, min(int(t.Scale), maxFractionDigits))
	case vector.Variant, vector.Object, vector.Array:
		return types.JSON
	}
	return types.LongText
}

var integerDigits = map[query.Type]int{
	sqltypes.Int8: 3, sqltypes.Uint8: 3, sqltypes.Int16: 5, sqltypes.Uint16: 5, sqltypes.Int24: 7, sqltypes.Uint24: 8,
	sqltypes.Int32: 10, sqltypes.Uint32: 10, sqltypes.Int64: 19, sqltypes.Uint64: 20, sqltypes.Year: 4, sqltypes.Bit: 20,
}

// storedType returns the type of ours that holds the values of a MySQL type.
func storedType(t sql.Type) (vector.Type, error) {
	if digits, integer := integerDigits[t.Type()]; integer {
		return vector.NumberType(digits, 0), nil
	}
	switch t.Type() {
	case sqltypes.Decimal:
		if exact, ok := t.(sql.DecimalType); ok && exact.Scale() < vector.MaxPrecision {
			return vector.NumberType(min(int(exact.Precision()), vector.MaxPrecision), int(exact.Scale())), nil
		}
	case sqltypes.Float32, sqltypes.Float64:
		return vector.FloatType, nil
	case sqltypes.Char, sqltypes.VarChar:
		if text, ok := t.(sql.StringType); ok && text.MaxCharacterLength() > 0 {
			return vector.Type{Kind: vector.Varchar, Length: int32(text.MaxCharacterLength())}, nil
		}
		return vector.VarcharType, nil
	case sqltypes.Text, sqltypes.Enum, sqltypes.Set, sqltypes.Null:
		return vector.VarcharType, nil
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob:
		return vector.BinaryType, nil
	case sqltypes.Date:
		return vector.Type{Kind: vector.Date}, nil
	case sqltypes.Time:
		return vector.Type{Kind: vector.Time, Scale: maxFractionDigits}, nil
	case sqltypes.Datetime, sqltypes.Timestamp:
		return vector.Type{Kind: vector.TimestampNTZ, Scale: uint8(t.(sql.DatetimeType).Precision())}, nil
	case sqltypes.TypeJSON:
		return vector.VariantType, nil
	}
	return vector.Type{}, sqlerr.New(sqlerr.Unsupported, "the MySQL type %s is not supported", t)
}

// spellType is the inverse of parseType.
func spellType(t sql.Type) string {
	if collated, ok := t.(sql.TypeWithCollation); ok && !types.IsBinaryType(t) && collated.Collation() != sql.Collation_Default {
		return fmt.Sprintf("%s COLLATE %s", collated.StringWithTableCollation(collated.Collation()), collated.Collation().Name())
	}
	return t.String()
}

// parsedTypes holds a sql.Type for each spelling, since every statement needs those of its tables.
var parsedTypes sync.Map

func parseType(spelling string) (sql.Type, error) {
	if known, found := parsedTypes.Load(spelling); found {
		return known.(sql.Type), nil
	}
	t, err := planbuilder.ParseColumnTypeString(context.Background(), spelling)
	if err == nil {
		t, err = withCollation(t, sql.Collation_Default)
	}
	if err == nil {
		parsedTypes.Store(spelling, t)
	}
	return t, err
}

// withCollation gives text a collation if it has none.
func withCollation(t sql.Type, collation sql.CollationID) (sql.Type, error) {
	if collated, ok := t.(sql.TypeWithCollation); ok && collated.Collation() == sql.Collation_Unspecified {
		return collated.WithNewCollation(collation)
	}
	return t, nil
}

// columnType returns the type that MySQL declared a column with, unless it has none or was altered since.
func columnType(column catalog.Column) sql.Type {
	if column.MySQL.Type != "" {
		if declared, err := parseType(column.MySQL.Type); err == nil {
			if stored, _ := storedType(declared); stored == column.Type {
				return declared
			}
		}
	}
	return MySQLType(column.Type)
}

// ordersAsStored reports whether MySQL compares the values of a column as storage does.
func ordersAsStored(t sql.Type, stored vector.Type) bool {
	switch stored.Kind {
	case vector.Number, vector.Boolean, vector.Binary, vector.Date:
		return stored.Scale <= maxDecimalScale
	case vector.TimestampNTZ:
		return stored.Scale <= maxFractionDigits
	case vector.Varchar:
		text, ok := t.(sql.StringType)
		return ok && text.Collation() == sql.Collation_Default
	default:
		return false
	}
}
