package vector

import "slices"

// Constraint says which values of one column a reader wants. It is a hint that
// lets a scan seek and skip blocks: rows outside it may still be returned. NULL
// is never wanted. Its values are held as the column's are.
type Constraint struct {
	// Low and High are inclusive bounds. nil means unbounded.
	Low, High *Value
	// Points, unless nil, are the only values wanted, ascending and distinct.
	// Empty and not nil, it wants nothing.
	Points []Value
}

// OneOf returns the constraint that wants just the given values. It takes over the slice.
func OneOf(values []Value) Constraint {
	values = slices.DeleteFunc(values, func(v Value) bool { return v.Null })
	if len(values) == 0 {
		return Constraint{Points: []Value{}}
	}
	slices.SortFunc(values, Value.Compare)
	values = slices.CompactFunc(values, func(a, b Value) bool { return a.Compare(b) == 0 })
	return Constraint{Low: &values[0], High: &values[len(values)-1], Points: values}
}

// Overlaps reports whether c wants any value from low to high, inclusive.
func (c Constraint) Overlaps(low, high Value) bool {
	if c.Low != nil && c.Low.Compare(low) > 0 {
		low = *c.Low
	}
	if c.High != nil && c.High.Compare(high) < 0 {
		high = *c.High
	}
	if low.Compare(high) > 0 {
		return false
	}
	if c.Points == nil {
		return true
	}
	first, _ := slices.BinarySearchFunc(c.Points, low, Value.Compare)
	return first < len(c.Points) && c.Points[first].Compare(high) <= 0
}

// Intersect returns the constraint that wants what both c and other want.
func (c Constraint) Intersect(other Constraint) Constraint {
	if c.Points == nil {
		c, other = other, c
	}
	if c.Points != nil {
		return OneOf(slices.DeleteFunc(slices.Clone(c.Points), func(v Value) bool {
			return !c.Overlaps(v, v) || !other.Overlaps(v, v)
		}))
	}
	if c.Low == nil || other.Low != nil && other.Low.Compare(*c.Low) > 0 {
		c.Low = other.Low
	}
	if c.High == nil || other.High != nil && other.High.Compare(*c.High) < 0 {
		c.High = other.High
	}
	return c
}
