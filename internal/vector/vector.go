package vector

import "slices"

// Vector is a column of values. Only the slice for its type's Layout is set.
// What a slice holds at a null position is arbitrary, and must never be
// interpreted or cause an error.
type Vector struct {
	Type Type
	// Nulls marks the null positions. It may be nil when there are none.
	Nulls []bool
	// Ints holds whole values while High is nil, and else their low 64 bits.
	Ints []int64
	// High holds the high 64 bits of each value. It may be nil when all values
	// fit an int64, which is the case that kernels make fast.
	High    []int64
	Floats  []float64
	Strings []string
}

// New returns a vector of n zero values, none of them null.
func New(t Type, n int) *Vector {
	v := &Vector{Type: t}
	switch t.Kind.Layout() {
	case Ints:
		v.Ints = make([]int64, n)
	case Floats:
		v.Floats = make([]float64, n)
	case Strings:
		v.Strings = make([]string, n)
	}
	return v
}

// Repeat returns a vector of n copies of value.
func Repeat(value Value, n int) *Vector {
	v := New(value.Type, n)
	for i := range n {
		v.Set(i, value)
	}
	return v
}

// Of returns a vector of type t that holds values.
func Of(t Type, values ...Value) *Vector {
	v := New(t, len(values))
	for i, value := range values {
		v.Set(i, value)
	}
	return v
}

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Strings) }

// IsNull reports whether the value at i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// SetNull makes the value at i NULL.
func (v *Vector) SetNull(i int) {
	if v.Nulls == nil {
		v.Nulls = make([]bool, v.Len())
	}
	v.Nulls[i] = true
}

// Int128 returns the whole integer at i.
func (v *Vector) Int128(i int) Int128 {
	if v.High == nil {
		return Widen(v.Ints[i])
	}
	return Int128{High: v.High[i], Low: uint64(v.Ints[i])}
}

// SetInt128 stores x at i, widening the vector if x needs it. From then on a
// plain store into Ints no longer sets a whole value.
func (v *Vector) SetInt128(i int, x Int128) {
	if v.High == nil && !x.IsInt64() {
		v.High = signExtend(nil, v.Ints)
	}
	v.Ints[i] = int64(x.Low)
	if v.High != nil {
		v.High[i] = x.High
	}
}

func signExtend(high, ints []int64) []int64 {
	high = slices.Grow(high, len(ints)+1) // Never nil, even for no values.
	for _, x := range ints {
		high = append(high, x>>63)
	}
	return high
}

// Value returns the value at i.
func (v *Vector) Value(i int) Value {
	if v.IsNull(i) {
		return NullValue(v.Type)
	}
	switch v.Type.Kind.Layout() {
	case Floats:
		return Value{Type: v.Type, Float: v.Floats[i]}
	case Strings:
		return Value{Type: v.Type, Str: v.Strings[i]}
	default:
		return Value{Type: v.Type, Int: v.Int128(i)}
	}
}

// Set stores value at i. It must be NULL or be held as the vector's type is.
func (v *Vector) Set(i int, value Value) {
	if value.Null {
		v.SetNull(i)
		return
	}
	if v.Nulls != nil {
		v.Nulls[i] = false
	}
	switch v.Type.Kind.Layout() {
	case Ints:
		v.SetInt128(i, value.Int)
	case Floats:
		v.Floats[i] = value.Float
	case Strings:
		v.Strings[i] = value.Str
	}
}

// Grow appends n zero values, none of them null.
func (v *Vector) Grow(n int) {
	if v.Nulls != nil {
		v.Nulls = append(v.Nulls, make([]bool, n)...)
	}
	if v.High != nil {
		v.High = append(v.High, make([]int64, n)...)
	}
	switch v.Type.Kind.Layout() {
	case Ints:
		v.Ints = append(v.Ints, make([]int64, n)...)
	case Floats:
		v.Floats = append(v.Floats, make([]float64, n)...)
	case Strings:
		v.Strings = append(v.Strings, make([]string, n)...)
	}
}

// Append adds one value at the end.
func (v *Vector) Append(value Value) {
	v.Grow(1)
	v.Set(v.Len()-1, value)
}

// AppendVector adds all the values of other at the end.
func (v *Vector) AppendVector(other *Vector) {
	switch {
	case other.Nulls != nil && v.Nulls == nil:
		v.Nulls = append(make([]bool, v.Len()), other.Nulls...)
	case other.Nulls != nil:
		v.Nulls = append(v.Nulls, other.Nulls...)
	case v.Nulls != nil:
		v.Nulls = append(v.Nulls, make([]bool, other.Len())...)
	}
	switch {
	case other.High != nil && v.High == nil:
		v.High = append(signExtend(nil, v.Ints), other.High...)
	case other.High != nil:
		v.High = append(v.High, other.High...)
	case v.High != nil:
		v.High = signExtend(v.High, other.Ints)
	}
	v.Ints = append(v.Ints, other.Ints...)
	v.Floats = append(v.Floats, other.Floats...)
	v.Strings = append(v.Strings, other.Strings...)
}

// As returns the same values labelled with type t, which must hold them the same way.
func (v *Vector) As(t Type) *Vector {
	relabelled := *v
	relabelled.Type = t
	return &relabelled
}

// Slice returns the values from start up to end, sharing their memory.
func (v *Vector) Slice(start, end int) *Vector {
	return &Vector{
		Type:    v.Type,
		Nulls:   slice(v.Nulls, start, end),
		Ints:    slice(v.Ints, start, end),
		High:    slice(v.High, start, end),
		Floats:  slice(v.Floats, start, end),
		Strings: slice(v.Strings, start, end),
	}
}

func slice[T any](values []T, start, end int) []T {
	if values == nil {
		return nil
	}
	return values[start:end:end]
}

// Gather returns a new vector of the values at the given positions.
func (v *Vector) Gather(rows []int32) *Vector {
	return &Vector{
		Type:    v.Type,
		Nulls:   gather(v.Nulls, rows),
		Ints:    gather(v.Ints, rows),
		High:    gather(v.High, rows),
		Floats:  gather(v.Floats, rows),
		Strings: gather(v.Strings, rows),
	}
}

func gather[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// Scatter stores the i-th value of source at rows[i]. It is the inverse of Gather.
func (v *Vector) Scatter(rows []int32, source *Vector) {
	if v.Nulls != nil || source.Nulls != nil {
		if v.Nulls == nil {
			v.Nulls = make([]bool, v.Len())
		}
		for i, row := range rows {
			v.Nulls[row] = source.IsNull(i)
		}
	}
	if v.High != nil || source.High != nil {
		for i, row := range rows {
			v.SetInt128(int(row), source.Int128(i))
		}
		return
	}
	scatter(v.Ints, rows, source.Ints)
	scatter(v.Floats, rows, source.Floats)
	scatter(v.Strings, rows, source.Strings)
}

func scatter[T any](target []T, rows []int32, source []T) {
	for i, value := range source {
		target[rows[i]] = value
	}
}

// Size estimates the bytes that the vector holds.
func (v *Vector) Size() int {
	size := len(v.Nulls) + 8*(len(v.Ints)+len(v.High)+len(v.Floats)) + 16*len(v.Strings)
	for _, s := range v.Strings {
		size += len(s)
	}
	return size
}
