package metadata

import (
	"maps"
)

// Record is a row by the lower-case names of its columns. It may hold more than a report wants.
type Record map[string]any

// with returns a copy of a record with more columns.
func (r Record) with(more Record) Record {
	joined := maps.Clone(r)
	maps.Copy(joined, more)
	return joined
}

// orNull returns nil for the zero value, which a report shows as NULL.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func either(flag bool, yes, no string) string {
	if flag {
		return yes
	}
	return no
}

func yOrN(flag bool) string { return either(flag, "Y", "N") }

func yesOrNo(flag bool) string { return either(flag, "YES", "NO") }
