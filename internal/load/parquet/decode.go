package parquet

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// decoding is how a leaf's stored values become SQL's.
type decoding struct {
	sqlType vector.Type
	// decode reads as many entries as there is room for levels, and returns the values that are not NULL.
	decode func(chunk file.ColumnChunkReader, definitions, repetitions []int16) (values *vector.Vector, entries int, err error)
	// unsupported names the type if there is no decode.
	unsupported string
}

// decodeAll makes a decoding from a function that fills a vector from stored values.
func decodeAll[T any](t vector.Type, convert func(to *vector.Vector, stored []T) error) decoding {
	type batchReader interface {
		ReadBatch(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
	}
	var stored []T
	return decoding{sqlType: t, decode: func(chunk file.ColumnChunkReader, definitions, repetitions []int16) (*vector.Vector, int, error) {
		if len(stored) < len(definitions) {
			stored = make([]T, len(definitions))
		}
		entries, n, err := chunk.(batchReader).ReadBatch(int64(len(definitions)), stored, definitions, repetitions)
		if err != nil {
			return nil, 0, err
		}
		values := vector.New(t, n)
		return values, int(entries), convert(values, stored[:n])
	}}
}

func decodeEach[T any](t vector.Type, set func(to *vector.Vector, i int, stored T) error) decoding {
	return decodeAll(t, func(to *vector.Vector, stored []T) error {
		for i, value := range stored {
			if err := set(to, i, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func decodeFloats[T float32 | float64]() decoding {
	return decodeAll(vector.FloatType, func(to *vector.Vector, stored []T) error {
		for i, value := range stored {
			to.Floats[i] = float64(value)
		}
		return nil
	})
}

func decodingOf(column *schema.Column) decoding {
	logical := column.LogicalType()
	if decimal, is := logical.(schema.DecimalLogicalType); is && decimal.Precision() > vector.MaxPrecision {
		return decoding{sqlType: vector.IntegerType, unsupported: logical.String()}
	}
	switch column.PhysicalType() {
	case parquet.Types.Boolean:
		return decodeEach(vector.BooleanType, func(to *vector.Vector, i int, stored bool) error {
			to.Set(i, vector.BooleanValue(stored))
			return nil
		})
	case parquet.Types.Int32:
		return decodeIntegers[int32](logical, 1<<32-1)
	case parquet.Types.Int64:
		return decodeIntegers[int64](logical, 1<<64-1)
	case parquet.Types.Int96:
		return decodeEach(vector.TimestampNTZType, setJulian)
	case parquet.Types.Float:
		return decodeFloats[float32]()
	case parquet.Types.Double:
		return decodeFloats[float64]()
	case parquet.Types.ByteArray:
		return decodeBytes[parquet.ByteArray](logical)
	default:
		return decodeBytes[parquet.FixedLenByteArray](logical)
	}
}

// scales has the digits of a second that each unit keeps.
var scales = map[schema.TimeUnitType]uint8{schema.TimeUnitMillis: 3, schema.TimeUnitMicros: 6, schema.TimeUnitNanos: 9}

func decodeIntegers[T int32 | int64](logical schema.LogicalType, mask uint64) decoding {
	t := vector.IntegerType
	switch logical := logical.(type) {
	case schema.DecimalLogicalType:
		t = vector.NumberType(int(logical.Precision()), int(logical.Scale()))
	case schema.IntLogicalType:
		if !logical.IsSigned() {
			return decodeEach(t, func(to *vector.Vector, i int, stored T) error {
				to.SetInt128(i, vector.Int128{Low: uint64(stored) & mask})
				return nil
			})
		}
	case schema.DateLogicalType:
		return decodeEach(vector.DateType, func(to *vector.Vector, i int, stored T) error {
			to.Ints[i] = int64(stored)
			return checkDays(int64(stored))
		})
	case schema.TimeLogicalType:
		return decodeTimes[T](vector.Type{Kind: vector.Time, Scale: scales[logical.TimeUnit()]})
	case schema.TimestampLogicalType:
		// Older files cannot say that a timestamp has no zone, and most have none.
		if logical.IsAdjustedToUTC() && !logical.IsFromConvertedType() {
			return decodeTimes[T](vector.Type{Kind: vector.TimestampLTZ, Scale: scales[logical.TimeUnit()]})
		}
		return decodeTimes[T](vector.Type{Kind: vector.TimestampNTZ, Scale: scales[logical.TimeUnit()]})
	}
	return decodeAll(t, func(to *vector.Vector, stored []T) error {
		for i, value := range stored {
			to.Ints[i] = int64(value)
		}
		return nil
	})
}

func checkDays(days int64) error {
	if days < -datetime.MaxDays || days > datetime.MaxDays {
		return sqlerr.New(sqlerr.Data, "a date is infinite or out of range")
	}
	return nil
}

func decodeTimes[T int32 | int64](t vector.Type) decoding {
	unit := vector.Pow10(9 - int(t.Scale))
	perDay := datetime.NanosPerDay / unit.Int64()
	return decodeEach(t, func(to *vector.Vector, i int, stored T) error {
		if t.Kind == vector.Time && (stored < 0 || int64(stored) >= perDay) {
			return sqlerr.New(sqlerr.Data, "a time of day is out of range")
		}
		nanos, _ := vector.Widen(int64(stored)).Mul(unit)
		to.SetInt128(i, nanos)
		return checkDays(int64(stored) / perDay)
	})
}

// setJulian reads the timestamps of Hive and Spark: nanoseconds of the day, and then a Julian day.
func setJulian(to *vector.Vector, i int, stored parquet.Int96) error {
	const epochDay = 2440588
	days := int64(binary.LittleEndian.Uint32(stored[8:])) - epochDay
	nanos, _ := vector.Widen(days).Mul(vector.Widen(datetime.NanosPerDay))
	nanos, _ = nanos.Add(vector.Widen(int64(binary.LittleEndian.Uint64(stored[:8]))))
	to.SetInt128(i, nanos)
	return checkDays(days)
}

func decodeBytes[T ~[]byte](logical schema.LogicalType) decoding {
	switch logical := logical.(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		return decodeAll(vector.VarcharType, copyStrings[T])
	case schema.DecimalLogicalType:
		return decodeEach(vector.NumberType(int(logical.Precision()), int(logical.Scale())), func(to *vector.Vector, i int, stored T) error {
			to.SetInt128(i, fromBigEndian(stored))
			return nil
		})
	case schema.JSONLogicalType:
		var parser variant.Parser
		return decodeEach(vector.VariantType, func(to *vector.Vector, i int, stored T) error {
			value, err := parser.Parse(string(stored))
			to.Set(i, vector.Value{Null: value == variant.Absent, Str: string(value)})
			return err
		})
	case schema.UUIDLogicalType:
		return decodeEach(vector.VarcharType, func(to *vector.Vector, i int, stored T) error {
			id, err := uuid.FromBytes(stored)
			to.Strings[i] = id.String()
			return err
		})
	case schema.Float16LogicalType:
		return decodeEach(vector.FloatType, func(to *vector.Vector, i int, stored T) error {
			to.Floats[i] = float64(float16.FromLEBytes(stored).Float32())
			return nil
		})
	case schema.IntervalLogicalType:
		return decodeEach(vector.ObjectType, func(to *vector.Vector, i int, stored T) error {
			part := func(at int) uint32 { return binary.LittleEndian.Uint32(stored[at:]) }
			value, err := variant.Parse(fmt.Sprintf(`{"months":%d,"days":%d,"milliseconds":%d}`, part(0), part(4), part(8)))
			to.Strings[i] = string(value)
			return err
		})
	default:
		return decodeAll(vector.BinaryType, copyStrings[T])
	}
}

// copyStrings makes one allocation for all the values.
func copyStrings[T ~[]byte](to *vector.Vector, stored []T) error {
	var all strings.Builder
	size := 0
	for _, value := range stored {
		size += len(value)
	}
	all.Grow(size)
	for i, value := range stored {
		if to.Type.Kind == vector.Varchar && !utf8.Valid(value) {
			return sqlerr.New(sqlerr.Data, "a string is not valid UTF-8")
		}
		all.Write(value)
		to.Strings[i] = all.String()[all.Len()-len(value):]
	}
	return nil
}

// fromBigEndian reads a two's complement integer.
func fromBigEndian(bytes []byte) (x vector.Int128) {
	if len(bytes) > 0 {
		x = vector.Widen(int64(int8(bytes[0])) >> 7)
	}
	for _, b := range bytes {
		x.High, x.Low = x.High<<8|int64(x.Low>>56), x.Low<<8|uint64(b)
	}
	return x
}
