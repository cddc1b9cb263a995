package vector

import "slices"

// Constraint says which values of one column a reader wants. It is a hint that
// lets a scan seek and skip blocks: rows outside it may still be returned. Its
// values are held as the column's are, and none of them is NULL.
type Constraint struct {
	// Low and High are inclusive bounds. nil means unbounded.
	Low, High *Value
	// Points, unless nil, are the only values wanted, ascending and distinct.
	// Empty and not nil, it wants nothing.
	Points []Value
	// Null says that NULL is wanted as well.
	Null bool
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
	c.Null = c.Null && other.Null
	if c.Points != nil {
		both := OneOf(slices.DeleteFunc(slices.Clone(c.Points), func(v Value) bool {
			return !c.Overlaps(v, v) || !other.Overlaps(v, v)
		}))
		both.Null = c.Null
		return both
	}
	if c.Low == nil || other.Low != nil && other.Low.Compare(*c.Low) > 0 {
		c.Low = other.Low
	}
	if c.High == nil || other.High != nil && other.High.Compare(*c.High) < 0 {
		c.High = other.High
	}
	return c
}

// Union returns a constraint that wants at least what any of the given ones wants.
func Union(constraints []Constraint) Constraint {
	var points []Value
	var ranges []Constraint
	null := false
	for _, c := range constraints {
		if points, null = append(points, c.Points...), null || c.Null; c.Points == nil {
			ranges = append(ranges, c)
		}
	}
	hull := OneOf(points)
	if len(ranges) > 0 && len(hull.Points) == 0 {
		hull = ranges[0]
	}
	for _, c := range ranges {
		if hull.Points = nil; hull.Low != nil && (c.Low == nil || c.Low.Compare(*hull.Low) < 0) {
			hull.Low = c.Low
		}
		if hull.High != nil && (c.High == nil || c.High.Compare(*hull.High) > 0) {
			hull.High = c.High
		}
	}
	hull.Null = null
	return hull
}
