package reduce

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// moments is variance, covariance and correlation. A variance is the covariance
// of a column with itself. The sums are exact, so the textbook formula
// nΣxy − ΣxΣy loses nothing to cancellation.
//
// State: the number of rows, of those that are not finite, and Σx, Σy, Σxy, Σx², Σy².
type moments struct {
	function plan.AggregateFunction
	groups   []momentSums
}

type momentSums struct {
	rows, nonFinite  int64
	x, y, xy, xx, yy dyadic
}

func (s *momentSums) all() [5]*dyadic { return [5]*dyadic{&s.x, &s.y, &s.xy, &s.xx, &s.yy} }

func (m *moments) Resize(groups int) { m.groups = resize(m.groups, groups) }

func (m *moments) Add(groups []int32, args []*vector.Vector, weights []int64) {
	xs, ys := args[0].Floats, args[len(args)-1].Floats
	var x, y, times, weightedX, weightedY, product dyadic
	for i, weight := range countedWeights(args, weights) {
		sums := &m.groups[groups[i]]
		sums.rows += weight
		if !isFinite(xs[i]) || !isFinite(ys[i]) {
			sums.nonFinite += weight
			continue
		}
		weightedX.setProduct(x.setFloat(xs[i]), times.setInt(weight))
		weightedY.setProduct(y.setFloat(ys[i]), &times)
		sums.xy.add(product.setProduct(&weightedX, &y))
		if m.function == plan.Corr {
			sums.xx.add(product.setProduct(&weightedX, &x))
			sums.yy.add(product.setProduct(&weightedY, &y))
		}
		sums.x.add(&weightedX)
		sums.y.add(&weightedY)
	}
}

func (m *moments) AppendState(dst []byte, group int32) []byte {
	sums := &m.groups[group]
	dst = binary.AppendVarint(binary.AppendVarint(dst, sums.rows), sums.nonFinite)
	for _, sum := range sums.all() {
		dst = sum.appendState(dst)
	}
	return dst
}

func (m *moments) MergeState(group int32, src []byte) []byte {
	sums := &m.groups[group]
	sums.rows += takeVarint(&src)
	sums.nonFinite += takeVarint(&src)
	for _, sum := range sums.all() {
		sum.mergeState(&src)
	}
	return src
}

func (m *moments) Results(groups []int32) (*vector.Vector, error) {
	results := vector.New(vector.FloatType, len(groups))
	for i, group := range groups {
		results.Set(i, m.result(&m.groups[group]))
	}
	return results, nil
}

func (m *moments) result(sums *momentSums) vector.Value {
	freedom := sums.rows
	if m.function == plan.VarSamp || m.function == plan.CovarSamp {
		freedom--
	}
	switch {
	case freedom <= 0:
		return vector.NullValue(vector.FloatType)
	case sums.nonFinite > 0:
		return vector.FloatValue(math.NaN())
	case m.function == plan.Corr:
		return sums.correlation()
	}
	var divisor, rows dyadic
	divisor.setProduct(divisor.setInt(freedom), rows.setInt(sums.rows))
	return vector.FloatValue(quotient(sums.scatter(&sums.xy, &sums.x, &sums.y).big(), divisor.big()))
}

// scatter returns nΣab − ΣaΣb.
func (s *momentSums) scatter(ab, a, b *dyadic) *dyadic {
	var scaled, product dyadic
	scaled.setProduct(scaled.setInt(s.rows), ab)
	product.setProduct(a, b).mantissa.Neg(&product.mantissa)
	return scaled.add(&product)
}

func (s *momentSums) correlation() vector.Value {
	var spread dyadic
	spread.setProduct(s.scatter(&s.xx, &s.x, &s.x), s.scatter(&s.yy, &s.y, &s.y))
	if spread.mantissa.Sign() == 0 {
		return vector.NullValue(vector.FloatType)
	}
	const ampleBits = 128
	root := new(big.Float).SetPrec(ampleBits).Sqrt(spread.big())
	return vector.FloatValue(quotient(s.scatter(&s.xy, &s.x, &s.y).big(), root))
}
