package python

import (
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// column is a vector as it travels, in three parts. The first has a byte for each
// row that is 1 for NULL, and may be empty. The others are, by kind:
//
//	text, binary, JSON   the values with NUL between them; or with nothing between them, and their lengths
//	FLOAT                the floats
//	timestamps           microseconds on the wall clock, and perhaps a timeDetail for each
//	the others           the integers that a vector holds, and perhaps their high halves
type column struct {
	wireType
	Rows  int    `json:"rows"`
	Sizes [3]int `json:"sizes"`
	parts [3][]byte
}

type wireType struct {
	Kind      string `json:"kind"`
	Precision uint8  `json:"precision"`
	Scale     uint8  `json:"scale"`
}

// timeDetail is what a timestamp has beside its microseconds. The offset is in seconds.
type timeDetail struct{ nanoseconds, offset int32 }

// noOffset marks a time that is on the session's clock.
const noOffset = -1 << 31

func wireTypeOf(t vector.Type) wireType { return wireType{t.Kind.String(), t.Precision, t.Scale} }

// widest returns the type of the same kind and scale that holds any value.
func (w wireType) widest() (vector.Type, bool) {
	types := []vector.Type{
		vector.BooleanType, vector.NumberType(vector.MaxPrecision, int(w.Scale)), vector.FloatType, vector.VarcharType, vector.BinaryType,
		vector.DateType, vector.TimeType, vector.TimestampNTZType, vector.TimestampLTZType, vector.TimestampTZType,
		vector.VariantType, vector.ObjectType, vector.ArrayType,
	}
	for _, t := range types {
		if t.Kind.String() == w.Kind {
			return t, w.Scale < vector.MaxPrecision
		}
	}
	return vector.Type{}, false
}

// reinterpret returns the same memory as a slice of another type that has no pointers.
func reinterpret[To, From any](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

func encodeAll(vectors []*vector.Vector, zone *time.Location) []column {
	columns := make([]column, len(vectors))
	for i, v := range vectors {
		columns[i] = encode(v, zone)
	}
	return columns
}

func encode(v *vector.Vector, zone *time.Location) column {
	var nulls, values, extra []byte
	if slices.Contains(v.Nulls, true) {
		nulls = reinterpret[byte](v.Nulls)
	}
	switch kind := v.Type.Kind; {
	case kind == vector.Float:
		values = reinterpret[byte](v.Floats)
	case kind.IsSemiStructured():
		values = encodeVariants(v)
	case kind.Layout() == vector.Strings:
		values, extra = encodeStrings(v)
	case kind.IsTimestamp():
		values, extra = encodeTimestamps(v, zone)
	default:
		values, extra = encodeIntegers(v)
	}
	return column{wireTypeOf(v.Type), v.Len(), [3]int{len(nulls), len(values), len(extra)}, [3][]byte{nulls, values, extra}}
}

func encodeIntegers(v *vector.Vector) (low, high []byte) {
	if v.Nulls == nil && v.High == nil {
		return reinterpret[byte](v.Ints), nil
	}
	// The copy has zero for NULL, and high halves only if a value needs one.
	plain := vector.New(v.Type, v.Len())
	for i := range v.Ints {
		if !v.IsNull(i) {
			plain.SetInt128(i, v.Int128(i))
		}
	}
	return reinterpret[byte](plain.Ints), reinterpret[byte](plain.High)
}

func encodeStrings(v *vector.Vector) (values, lengths []byte) {
	size, hasNUL := v.Len(), false
	for _, s := range v.Strings {
		size, hasNUL = size+len(s), hasNUL || strings.IndexByte(s, 0) >= 0
	}
	values = make([]byte, 0, size)
	var sizes []int64
	for i, s := range v.Strings {
		if v.IsNull(i) {
			s = ""
		}
		if hasNUL {
			sizes = append(sizes, int64(len(s)))
		} else if i > 0 {
			values = append(values, 0)
		}
		values = append(values, s...)
	}
	return values, reinterpret[byte](sizes)
}

func encodeVariants(v *vector.Vector) (values []byte) {
	for i, s := range v.Strings {
		if i > 0 {
			values = append(values, 0)
		}
		if v.IsNull(i) {
			s = ""
		}
		values = filled(variant.Value(s)).AppendJSON(values)
	}
	return values
}

// filled returns v with null in the holes of its arrays, which JSON cannot spell.
func filled(v variant.Value) variant.Value {
	if !hasHoles(v) {
		return v
	}
	switch v.Kind() {
	case variant.KindArray:
		var elements []variant.Value
		for _, element := range v.Elements() {
			elements = append(elements, filled(element))
		}
		return variant.Array(elements...)
	case variant.KindObject:
		fields := map[string]variant.Value{}
		for key, field := range v.Fields() {
			fields[key] = filled(field)
		}
		return variant.ObjectOf(fields)
	default:
		return variant.Null
	}
}

func hasHoles(v variant.Value) bool {
	for _, element := range v.Elements() {
		if hasHoles(element) {
			return true
		}
	}
	for _, field := range v.Fields() {
		if hasHoles(field) {
			return true
		}
	}
	return v == variant.Absent
}

func encodeTimestamps(v *vector.Vector, zone *time.Location) (values, extra []byte) {
	microseconds, details := make([]int64, v.Len()), make([]timeDetail, v.Len())
	for i := range microseconds {
		if !v.IsNull(i) {
			t := datetime.ToTime(v.Type.Kind, v.Int128(i), zone)
			_, offset := t.Zone()
			microseconds[i], details[i] = t.UnixMicro()+int64(offset)*1e6, timeDetail{int32(t.Nanosecond() % 1000), int32(offset)}
		}
	}
	return reinterpret[byte](microseconds), reinterpret[byte](details)
}

// integers returns positions or counts as a column.
func integers[T int | int32 | int64](values []T) column {
	v := vector.New(vector.IntegerType, len(values))
	for i, value := range values {
		v.Ints[i] = int64(value)
	}
	return encode(v, nil)
}

func binaries(values ...[]byte) column {
	v := vector.New(vector.BinaryType, len(values))
	for i, value := range values {
		v.Strings[i] = unsafe.String(unsafe.SliceData(value), len(value))
	}
	return encode(v, nil)
}

func decodeAll(columns []column, zone *time.Location) (vectors []*vector.Vector, err error) {
	vectors = make([]*vector.Vector, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		vectors[i], err = columns[i].decode(zone)
	}
	return vectors, err
}

// decode returns a vector of the column's widest type, which shares its memory.
func (c column) decode(zone *time.Location) (_ *vector.Vector, err error) {
	t, known := c.widest()
	values, extra := c.parts[1], c.parts[2]
	v := &vector.Vector{Type: t, Nulls: reinterpret[bool](c.parts[0])}
	switch t.Kind.Layout() {
	case vector.Floats:
		v.Floats = reinterpret[float64](values)
	case vector.Strings:
		v.Strings = splitStrings(values, reinterpret[int64](extra), c.Rows)
	default:
		v.Ints = reinterpret[int64](values)
	}
	if !known || v.Len() != c.Rows || v.Nulls != nil && len(v.Nulls) != c.Rows || len(extra) > 0 && len(extra) != 8*c.Rows {
		return nil, errProtocol
	}
	switch {
	case t.Kind == vector.Number:
		v.High = reinterpret[int64](extra)
	case t.Kind.IsSemiStructured():
		err = parseVariants(v)
	case t.Kind.IsTimestamp() || t.Kind == vector.Date:
		err = resolveTimes(v, reinterpret[timeDetail](extra), zone)
	}
	return v, err
}

func splitStrings(data []byte, lengths []int64, rows int) []string {
	text := unsafe.String(unsafe.SliceData(data), len(data))
	if lengths == nil && rows > 0 {
		return strings.Split(text, "\x00")
	}
	values := make([]string, len(lengths))
	for i, length := range lengths {
		if length < 0 || length > int64(len(text)) {
			return nil
		}
		values[i], text = text[:length], text[length:]
	}
	return values
}

func parseVariants(v *vector.Vector) error {
	var parser variant.Parser
	for i, text := range v.Strings {
		parsed, err := parser.Parse(text)
		if err != nil {
			return sqlerr.Explain(err, "cannot convert a Python value to "+v.Type.Kind.String())
		}
		v.Strings[i] = string(parsed)
	}
	return nil
}

// resolveTimes turns wall-clock microseconds into what a timestamp holds, and checks their range and that of dates.
func resolveTimes(v *vector.Vector, details []timeDetail, zone *time.Location) error {
	kind := v.Type.Kind
	for i, held := range v.Ints {
		if v.IsNull(i) {
			continue
		}
		detail, t := timeDetail{offset: noOffset}, time.UnixMicro(held).UTC()
		if details != nil {
			detail = details[i]
		}
		switch {
		case kind == vector.Date:
			t = datetime.ToTime(kind, vector.Widen(held), nil)
		case kind == vector.TimestampNTZ:
		case detail.offset == noOffset:
			t = datetime.InZone(t, zone)
		default:
			t = t.Add(-time.Duration(detail.offset) * time.Second).In(datetime.FixedZone(int(detail.offset / 60)))
		}
		if err := datetime.CheckRange(t); err != nil {
			return err
		}
		v.SetInt128(i, datetime.FromTime(kind, t.Add(time.Duration(detail.nanoseconds))))
	}
	return nil
}
