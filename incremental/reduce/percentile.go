package reduce

import (
	"math/big"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// Percentile is where PERCENTILE_CONT or PERCENTILE_DISC falls among some values.
type Percentile struct {
	// Low and High are the ranks, from 0 and in the call's order, of the values
	// that the result needs. High is Low, or the next.
	Low, High int64

	call *plan.AggregateCall
	// The result lies part/whole of the way from the one to the other.
	part, whole *big.Int
}

// PercentileOf places a call among n values, at least one.
func PercentileOf(call *plan.AggregateCall, n int64) Percentile {
	p := Percentile{call: call, part: new(big.Int), whole: vector.Pow10(int(call.Constant.Type.Scale)).Big()}
	fraction := call.Constant.Int.Big()
	if call.Function == plan.PercentileDisc {
		// The first value with at least that fraction of all up to and including it.
		rank, _ := fraction.QuoRem(fraction.Mul(fraction, big.NewInt(n)), p.whole, p.part)
		p.Low = max(0, rank.Int64()+int64(p.part.Sign())-1)
		p.High = p.Low
		return p
	}
	rank, _ := fraction.QuoRem(fraction.Mul(fraction, big.NewInt(n-1)), p.whole, p.part)
	p.Low = rank.Int64()
	p.High = p.Low + int64(p.part.Sign())
	return p
}

// Result returns the call's result, given the values at Low and High.
func (p Percentile) Result(low, high vector.Value) (vector.Value, error) {
	resultType := p.call.Result.Type
	if p.call.Function == plan.PercentileDisc {
		low.Type = resultType
		return low, nil
	}
	if resultType.Kind == vector.Float {
		if low.Compare(high) == 0 {
			return low, nil
		}
		share, _ := new(big.Rat).SetFrac(p.part, p.whole).Float64()
		return vector.FloatValue(float64(low.Float*(1-share)) + float64(high.Float*share)), nil
	}
	start, step := low.Int.Big(), high.Int.Big()
	step.Sub(step, start).Mul(step, p.part)
	start.Mul(start, p.whole).Add(start, step).Mul(start, vector.Pow10(int(resultType.Scale-low.Type.Scale)).Big())
	result, err := fitNumber(divideRounded(start, p.whole), p.call)
	return vector.Value{Type: resultType, Int: result}, err
}
