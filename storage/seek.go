package storage

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// maxCombinations bounds the ranges that lists of values for several key columns multiply out to.
const maxCombinations = 4096

// null sorts after every other value of a key column.
var null = vector.NullValue(vector.NullType)

// wantedRanges returns ascending ranges that hold the key of every row that the constraints want.
func wantedRanges(key []uint32, constraints map[uint32]vector.Constraint) []keyRange {
	prefixes, last := [][]byte{nil}, vector.Constraint{}
	for _, column := range key {
		c := constraints[column]
		if c.Null {
			c.High, c.Points = nil, nil // NULL sorts last.
		}
		if c.Points == nil && c.Low != nil && c.High != nil && c.Low.Compare(*c.High) == 0 {
			c.Points = []vector.Value{*c.Low}
		}
		if c.Points == nil || len(prefixes) > 1 && len(prefixes)*len(c.Points) > maxCombinations {
			last = c
			break
		}
		var longer [][]byte
		for _, prefix := range prefixes {
			for _, point := range c.Points {
				longer = append(longer, extend(prefix, &point))
			}
			if c.Null {
				longer = append(longer, extend(prefix, &null))
			}
		}
		prefixes = longer
	}
	ranges := make([]keyRange, 0, len(prefixes))
	for _, prefix := range prefixes {
		if keys := (keyRange{extend(prefix, last.Low), withPrefix(extend(prefix, last.High)).high}); keys.endsAfter(keys.low) {
			ranges = append(ranges, keys)
		}
		if last.Null && last.High != nil {
			ranges = append(ranges, withPrefix(extend(prefix, &null)))
		}
	}
	return ranges
}

func extend(prefix []byte, value *vector.Value) []byte {
	if value == nil {
		return prefix
	}
	return vector.AppendKey(slices.Clip(prefix), *value, vector.Order{})
}

// visit is a segment to read, with the ranges that reach into it.
type visit struct {
	position int
	ranges   []keyRange
}

// visits returns the segments that some ascending ranges reach into, in order.
func (t *table) visits(ranges []keyRange) []visit {
	var visits []visit
	for i, keys := range ranges {
		for position := t.segmentOf(keys.low); position < len(t.segments) && keys.endsAfter(t.keysOf(position).low); position++ {
			if last := len(visits) - 1; last >= 0 && visits[last].position == position {
				visits[last].ranges = visits[last].ranges[:len(visits[last].ranges)+1]
			} else {
				visits = append(visits, visit{position, ranges[i : i+1]})
			}
		}
	}
	return visits
}
