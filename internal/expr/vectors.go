package expr

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// UnionNulls returns the mask of the rows that are NULL in a or in b. It may be a or b itself.
func UnionNulls(a, b []bool) []bool {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	union := make([]bool, len(a))
	for i := range union {
		union[i] = a[i] || b[i]
	}
	return union
}

// Int64s returns the values of an integer vector. It fails if one outside skip needs more than 64 bits.
func Int64s(v *vector.Vector, skip []bool) ([]int64, error) {
	for i := range v.High {
		if x := v.Int128(i); !x.IsInt64() && (skip == nil || !skip[i]) {
			return nil, sqlerr.New(sqlerr.Data, "number %s is out of range for this argument", x)
		}
	}
	return v.Ints, nil
}

// BuildInts computes a vector of the Ints layout, calling row for each position that nulls leaves out.
// It is the general path, for values of any width. The loops over int64 sit beside their operators.
func BuildInts(t vector.Type, rows int, nulls []bool, row func(i int) (vector.Int128, error)) (*vector.Vector, error) {
	out := &vector.Vector{Type: t, Nulls: nulls, Ints: make([]int64, rows)}
	for i := range rows {
		if out.IsNull(i) {
			continue
		}
		x, err := row(i)
		if err != nil {
			return nil, err
		}
		out.SetInt128(i, x)
	}
	return out, nil
}

// bit returns a truth value as a BOOLEAN vector holds it. It compiles without a branch.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// NullsOf returns the mask of the rows that are NULL in any of the vectors. Do not change it.
func NullsOf(vectors []*vector.Vector) []bool {
	var nulls []bool
	for _, v := range vectors {
		nulls = UnionNulls(nulls, v.Nulls)
	}
	return nulls
}

// BuildStrings computes a vector of the Strings layout, whose values share one allocation.
// It calls appendRow for each position that nulls leaves out.
func BuildStrings(t vector.Type, rows int, nulls []bool, appendRow func(dst []byte, i int) []byte) *vector.Vector {
	out := &vector.Vector{Type: t, Nulls: nulls, Strings: make([]string, rows)}
	buffer, ends := make([]byte, 0, 16*rows), make([]int, rows)
	for i := range rows {
		if !out.IsNull(i) {
			buffer = appendRow(buffer, i)
		}
		ends[i] = len(buffer)
	}
	all, start := string(buffer), 0
	for i, end := range ends {
		out.Strings[i], start = all[start:end], end
	}
	return out
}

// valueBody returns the body that calls compute for each value of its argument that is not NULL.
func valueBody(t vector.Type, compute func(vector.Value) (vector.Value, error)) Body {
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		in, out := args[0], vector.New(t, rows)
		for i := range rows {
			if in.IsNull(i) {
				out.SetNull(i)
				continue
			}
			value, err := compute(in.Value(i))
			if err != nil {
				return nil, err
			}
			out.Set(i, value)
		}
		return out, nil
	}
}
