package reduce

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// numberSum is SUM and AVG of a NUMBER. State: the number of rows, and their total.
type numberSum struct {
	call   *plan.AggregateCall
	groups []numberTotal
}

// numberTotal is small + large. Only a final result is held to 38 digits, since
// a total may pass through larger values on its way, in an order that we chose.
type numberTotal struct {
	rows  int64
	small int64
	large *big.Int // nil until small overflows
}

func (s *numberSum) Resize(groups int) { s.groups = resize(s.groups, groups) }

func (s *numberSum) Add(groups []int32, args []*vector.Vector, weights []int64) {
	values, totals := args[0], s.groups
	weights = countedWeights(args, weights)
	for i, x := range values.Ints {
		total, weight := &totals[groups[i]], weights[i]
		total.rows += weight
		if values.High != nil && values.High[i] != x>>63 || weight != 1 && mayOverflow(x, weight) {
			product := values.Int128(i).Big()
			total.addLarge(product.Mul(product, big.NewInt(weight)))
			continue
		}
		total.add(x * weight)
	}
}

func mayOverflow(a, b int64) bool {
	return bits.Len64(uint64(a^a>>63))+bits.Len64(uint64(b^b>>63)) > 62
}

func (t *numberTotal) add(x int64) {
	sum := t.small + x
	if (t.small^sum)&(x^sum) < 0 {
		t.addLarge(big.NewInt(t.small))
		sum = x
	}
	t.small = sum
}

// addLarge takes x over.
func (t *numberTotal) addLarge(x *big.Int) {
	if t.large != nil {
		x.Add(x, t.large)
	}
	t.large = x
}

func (t *numberTotal) whole() *big.Int {
	sum := big.NewInt(t.small)
	if t.large != nil {
		sum.Add(sum, t.large)
	}
	return sum
}

func (s *numberSum) AppendState(dst []byte, group int32) []byte {
	total := &s.groups[group]
	return appendBig(binary.AppendVarint(binary.AppendVarint(dst, total.rows), total.small), total.large)
}

func (s *numberSum) MergeState(group int32, src []byte) []byte {
	total := &s.groups[group]
	total.rows += takeVarint(&src)
	total.add(takeVarint(&src))
	if large := takeBig(&src); large != nil {
		total.addLarge(large)
	}
	return src
}

func (s *numberSum) Results(groups []int32) (*vector.Vector, error) {
	results := vector.New(s.call.Result.Type, len(groups))
	for i, group := range groups {
		if s.groups[group].rows == 0 {
			results.SetNull(i)
			continue
		}
		result, err := s.result(&s.groups[group])
		if err != nil {
			return nil, err
		}
		results.SetInt128(i, result)
	}
	return results, nil
}

func (s *numberSum) result(total *numberTotal) (vector.Int128, error) {
	if s.call.Function == plan.Sum {
		if total.large == nil {
			return vector.Widen(total.small), nil
		}
		return fitNumber(total.whole(), s.call)
	}
	rescale := vector.Pow10(int(s.call.Result.Type.Scale - s.call.Args[0].Type.Scale))
	if total.large == nil && rescale.IsInt64() && !mayOverflow(total.small, rescale.Int64()) {
		scaled := total.small * rescale.Int64()
		return vector.Widen(scaled/total.rows + 2*(scaled%total.rows)/total.rows), nil
	}
	scaled := total.whole()
	return fitNumber(divideRounded(scaled.Mul(scaled, rescale.Big()), big.NewInt(total.rows)), s.call)
}

// divideRounded returns a/b with a half rounded away from zero. It changes a.
func divideRounded(a, b *big.Int) *big.Int {
	quotient, remainder := a.QuoRem(a, b, new(big.Int))
	return quotient.Add(quotient, remainder.Quo(remainder.Lsh(remainder, 1), b))
}

// fitNumber returns x, which is at the scale of the call's result, if a NUMBER can hold it.
func fitNumber(x *big.Int, call *plan.AggregateCall) (vector.Int128, error) {
	if result, ok := vector.FromBig(x); ok && result.FitsDigits(vector.MaxPrecision) {
		return result, nil
	}
	scale := int(call.Result.Type.Scale)
	value := new(big.Rat).SetFrac(x, vector.Pow10(scale).Big()).FloatString(scale)
	return vector.Int128{}, sqlerr.New(sqlerr.Data, "numeric overflow: %s gives %s, which is out of range for %s",
		call.Function, value, call.Result.Type)
}

// appendBig appends the length of x's magnitude, with x's sign, and then the magnitude. nil is 0.
func appendBig(dst []byte, x *big.Int) []byte {
	if x == nil {
		return binary.AppendVarint(dst, 0)
	}
	magnitude := x.Bytes()
	return append(binary.AppendVarint(dst, int64(len(magnitude)*x.Sign())), magnitude...)
}

// takeBig reads what appendBig wrote, and returns nil for 0.
func takeBig(src *[]byte) *big.Int {
	signedLength := takeVarint(src)
	if signedLength == 0 {
		return nil
	}
	length := max(signedLength, -signedLength)
	x := new(big.Int).SetBytes((*src)[:length])
	*src = (*src)[length:]
	if signedLength < 0 {
		x.Neg(x)
	}
	return x
}
