package block

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
)

// maxBoundLength is the longest string worth keeping as a bound.
const maxBoundLength = 64

// Bounds is the least and the greatest value of each column of a block, as two
// rows. A column of only NULLs has NULL in both, and one whose bounds are of no
// use is left out.
type Bounds struct {
	Low, High []byte
	// Nulls is a row with a field for each column that has a NULL.
	Nulls []byte
}

// BoundsOf returns the bounds of rows, which must not be empty.
func BoundsOf(columns []Column, rows *vector.Batch) Bounds {
	var bounds Bounds
	for i, column := range columns {
		if slices.Contains(rows.Columns[i].Nulls, true) {
			bounds.Nulls = AppendField(bounds.Nulls, column.ID, vector.NullValue(column.Type))
		}
		if column.Type.Kind.IsSemiStructured() {
			continue
		}
		low, high := extremes(rows.Columns[i])
		if max(len(low.Str), len(high.Str)) <= maxBoundLength {
			bounds.Low = AppendField(bounds.Low, column.ID, low)
			bounds.High = AppendField(bounds.High, column.ID, high)
		}
	}
	return bounds
}

// Excludes reports whether it is certain that no value of the column meets the constraint.
func (b Bounds) Excludes(column Column, constraint vector.Constraint) bool {
	if _, hasNull := Field(b.Nulls, column); hasNull && constraint.Null {
		return false
	}
	low, known := Field(b.Low, column)
	high, _ := Field(b.High, column)
	return known && !constraint.Null && (low.Null || !constraint.Overlaps(low, high))
}

func extremes(v *vector.Vector) (low, high vector.Value) {
	var least, greatest int
	switch {
	case v.Strings != nil:
		least, greatest = findExtremes(v, func(i, j int) int { return strings.Compare(v.Strings[i], v.Strings[j]) })
	case v.Floats != nil:
		least, greatest = findExtremes(v, func(i, j int) int { return vector.CompareFloats(v.Floats[i], v.Floats[j]) })
	case v.High != nil || v.Nulls != nil:
		least, greatest = findExtremes(v, func(i, j int) int { return v.Int128(i).Compare(v.Int128(j)) })
	default:
		lowest, highest := minMax(v.Ints)
		return vector.IntValue(v.Type, lowest), vector.IntValue(v.Type, highest)
	}
	return v.Value(least), v.Value(greatest)
}

// findExtremes returns null positions only if there are no others.
func findExtremes(v *vector.Vector, compare func(i, j int) int) (least, greatest int) {
	for i := range v.Len() {
		switch {
		case v.IsNull(i):
		case v.IsNull(least):
			least, greatest = i, i
		case compare(i, least) < 0:
			least = i
		case compare(i, greatest) > 0:
			greatest = i
		}
	}
	return least, greatest
}
