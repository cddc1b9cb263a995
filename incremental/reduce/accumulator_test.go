package reduce

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// accumulate adds weighted rows to one group, and passes it through its stored state.
func accumulate(function plan.AggregateFunction, weights []int64, args ...*vector.Vector) (vector.Value, error) {
	call := &plan.AggregateCall{Function: function, Args: []expr.Column{{Type: args[0].Type}}, Result: expr.Column{Type: args[0].Type}}
	first, second := NewAccumulator(call), NewAccumulator(call)
	first.Resize(1)
	second.Resize(1)
	first.Add(make([]int32, len(weights)), args, weights)
	second.MergeState(0, first.AppendState(nil, 0))
	results, err := second.Results([]int32{0})
	if err != nil {
		return vector.Value{}, err
	}
	return results.Value(0), nil
}

func floats(xs ...float64) *vector.Vector { return &vector.Vector{Type: vector.FloatType, Floats: xs} }

func requireFloat(t *testing.T, want float64, function plan.AggregateFunction, weights []int64, args ...*vector.Vector) {
	t.Helper()
	got, err := accumulate(function, weights, args...)
	require.NoError(t, err)
	require.Zero(t, vector.FloatValue(want).Compare(got), "want %v, got %+v", want, got)
}

func TestFloatSumRoundsTheExactSumOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		spread := []int{2, 60, 600}[random.IntN(3)]
		xs, weights, exact := []float64{0}, []int64{1000}, new(big.Rat)
		for range 20 {
			x, weight := math.Ldexp(random.NormFloat64(), random.IntN(2*spread)-spread), random.Int64N(7)-3
			xs, weights = append(xs, x), append(weights, weight)
			term := new(big.Rat).SetFloat64(x)
			exact.Add(exact, term.Mul(term, big.NewRat(weight, 1)))
		}
		want, _ := exact.Float64()
		requireFloat(t, want, plan.Sum, weights, floats(xs...))
	}
}

func TestWhatIsTakenBackLeavesNoTrace(t *testing.T) {
	for _, x := range []float64{1e20, math.MaxFloat64, math.Inf(-1), math.NaN()} {
		requireFloat(t, 4, plan.Sum, []int64{1, 1, 1, -1}, floats(x, 1, 3, x))
		requireFloat(t, 2, plan.VarSamp, []int64{1, 1, 1, -1}, floats(x, 1, 3, x))
	}
	requireFloat(t, math.NaN(), plan.Sum, vector.Ones(2), floats(math.Inf(1), math.Inf(-1)))
}

func TestMomentsSurviveALargeMean(t *testing.T) {
	xs, ys := floats(1e15+1, 1e15+2, 1e15+3), floats(6, 4, 2)
	requireFloat(t, 1, plan.VarSamp, vector.Ones(3), xs)
	requireFloat(t, -2, plan.CovarSamp, vector.Ones(3), xs, ys)
	requireFloat(t, -4.0/3, plan.CovarPop, vector.Ones(3), xs, ys)
	requireFloat(t, -1, plan.Corr, vector.Ones(3), xs, ys)
}

func TestOnlyTheFinalSumMustFit(t *testing.T) {
	huge, _ := vector.Pow10(37).Mul(vector.Widen(9))
	values := vector.Of(vector.IntegerType, vector.Value{Int: huge}, vector.IntValue(vector.IntegerType, math.MaxInt64), vector.Value{Int: huge.Neg()})
	sum, err := accumulate(plan.Sum, []int64{5, 2, 5}, values)
	require.NoError(t, err)
	require.Equal(t, "18446744073709551614", sum.Int.String())

	_, err = accumulate(plan.Sum, []int64{2, 0, 0}, values)
	require.ErrorIs(t, err, sqlerr.Data)
	require.ErrorContains(t, err, "180000000000000000000000000000000000000")
}
