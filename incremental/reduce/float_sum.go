package reduce

import (
	"encoding/binary"
	"math"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// floatSum is SUM and AVG of a FLOAT. It sums exactly and rounds once, so adding
// and removing 1e20 leaves 1 as 1.
//
// State: the number of rows, the total of the finite ones, and counts of the others.
type floatSum struct {
	call   *plan.AggregateCall
	groups []floatTotal
}

// floatTotal is exact + nearby × 2^nearbyExponent. Values of about the same size
// as the first, which is nearly all, are summed in nearby without big arithmetic.
type floatTotal struct {
	rows           int64
	exact          dyadic
	nearby         vector.Int128
	nearbyExponent int
	// A NaN counts as both infinities, since their sum is one.
	positiveInfinities, negativeInfinities int64
}

// nearbyBits is how far the exponents of nearby values may spread.
const nearbyBits = 56

func (s *floatSum) Resize(groups int) { s.groups = resize(s.groups, groups) }

func (s *floatSum) Add(groups []int32, args []*vector.Vector, weights []int64) {
	for i, weight := range countedWeights(args, weights) {
		total, x := &s.groups[groups[i]], args[0].Floats[i]
		total.rows += weight
		switch {
		case weight == 0 || x == 0:
		case !isFinite(x):
			total.addNonFinite(x, weight)
		case !total.addNearby(x, weight):
			var product, times dyadic
			total.exact.add(product.setProduct(product.setFloat(x), times.setInt(weight)))
		}
	}
}

func (t *floatTotal) addNonFinite(x float64, weight int64) {
	if !math.IsInf(x, -1) {
		t.positiveInfinities += weight
	}
	if !math.IsInf(x, 1) {
		t.negativeInfinities += weight
	}
}

// addNearby reports whether it could add x.
func (t *floatTotal) addNearby(x float64, weight int64) bool {
	mantissa, exponent := splitFloat(x)
	if t.nearby == (vector.Int128{}) {
		t.nearbyExponent = exponent - nearbyBits/2
	}
	shift := uint(exponent - t.nearbyExponent)
	if shift > nearbyBits {
		return false
	}
	term, fits := vector.Int128{High: mantissa >> (64 - shift), Low: uint64(mantissa) << shift}, true
	if weight != 1 {
		term, fits = term.Mul(vector.Widen(weight))
	}
	sum, ok := t.nearby.Add(term)
	if fits && ok {
		t.nearby = sum
	}
	return fits && ok
}

// settle moves nearby into exact.
func (t *floatTotal) settle() *dyadic {
	if t.nearby != (vector.Int128{}) {
		t.exact.add(&dyadic{mantissa: *t.nearby.Big(), exponent: t.nearbyExponent})
		t.nearby = vector.Int128{}
	}
	return &t.exact
}

func (t *floatTotal) sum() float64 {
	switch {
	case t.positiveInfinities > 0 && t.negativeInfinities > 0:
		return math.NaN()
	case t.positiveInfinities > 0:
		return math.Inf(1)
	case t.negativeInfinities > 0:
		return math.Inf(-1)
	}
	nearest, _ := t.settle().big().Float64()
	return nearest
}

func (s *floatSum) AppendState(dst []byte, group int32) []byte {
	total := &s.groups[group]
	dst = binary.AppendVarint(dst, total.rows)
	dst = binary.AppendVarint(dst, total.positiveInfinities)
	dst = binary.AppendVarint(dst, total.negativeInfinities)
	return total.settle().appendState(dst)
}

func (s *floatSum) MergeState(group int32, src []byte) []byte {
	total := &s.groups[group]
	total.rows += takeVarint(&src)
	total.positiveInfinities += takeVarint(&src)
	total.negativeInfinities += takeVarint(&src)
	total.exact.mergeState(&src)
	return src
}

func (s *floatSum) Results(groups []int32) (*vector.Vector, error) {
	results := vector.New(vector.FloatType, len(groups))
	for i, group := range groups {
		switch total := &s.groups[group]; {
		case total.rows == 0:
			results.SetNull(i)
		case s.call.Function == plan.Avg:
			results.Floats[i] = total.sum() / float64(total.rows)
		default:
			results.Floats[i] = total.sum()
		}
	}
	return results, nil
}
