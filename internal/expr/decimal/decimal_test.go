package decimal

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/vector"
)

// randomNumber favours nines, fives and zeros, where rounding and overflow are decided.
func randomNumber(random *rand.Rand) (vector.Int128, int) {
	alphabet := []string{"0123456789", "9", "05", "0001"}[random.IntN(4)]
	digits := make([]byte, 1+random.IntN(vector.MaxPrecision))
	for i := range digits {
		digits[i] = alphabet[random.IntN(len(alphabet))]
	}
	z, _ := new(big.Int).SetString([]string{"", "-"}[random.IntN(2)]+string(digits), 10)
	x, _ := vector.FromBig(z)
	return x, random.IntN(vector.MaxPrecision)
}

func rational(x vector.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(x.Big(), vector.Pow10(scale).Big())
}

// requireRounded relies on big.Rat.FloatString, which rounds half away from zero.
func requireRounded(t *testing.T, exact *big.Rat, scale int, got vector.Int128, fits bool) {
	t.Helper()
	want, _ := new(big.Rat).SetString(exact.FloatString(scale))
	inRange := new(big.Rat).Abs(want).Cmp(rational(vector.Pow10(vector.MaxPrecision), scale)) < 0
	require.Equal(t, inRange, fits, "%s at scale %d", exact, scale)
	if fits {
		require.Equal(t, want.FloatString(scale), String(got, scale))
	}
}

func TestArithmeticAgreesWithBigRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, aScale := randomNumber(random)
		b, bScale := randomNumber(random)
		x, y, larger := rational(a, aScale), rational(b, bScale), max(aScale, bScale)

		got, fits := Add(a, aScale, b, bScale)
		requireRounded(t, new(big.Rat).Add(x, y), larger, got, fits)
		got, fits = Multiply(a, b, aScale+bScale-larger)
		requireRounded(t, new(big.Rat).Mul(x, y), larger, got, fits)
		got, fits = Rescale(a, aScale, bScale, HalfAwayFromZero)
		requireRounded(t, x, bScale, got, fits)
		got, err := ParseAt(String(a, aScale), bScale)
		requireRounded(t, x, bScale, got, err == nil)

		nearest, _ := x.Float64()
		require.Equal(t, math.Float64bits(nearest), math.Float64bits(ToFloat(a, aScale)))

		if b.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			got, fits = Divide(a, b, larger+bScale-aScale)
			requireRounded(t, quotient, larger, got, fits)
			multiple := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			requireRounded(t, new(big.Rat).Sub(x, multiple.Mul(multiple, y)), larger, Remainder(a, aScale, b, bScale), true)
		}
	}
}

func TestRoundingRules(t *testing.T) {
	tenths := []int64{-26, -25, -15, -1, 0, 1, 15, 25, 26}
	for rounding, want := range map[Rounding][]int64{
		HalfAwayFromZero: {-3, -3, -2, 0, 0, 0, 2, 3, 3},
		HalfToEven:       {-3, -2, -2, 0, 0, 0, 2, 2, 3},
		TowardZero:       {-2, -2, -1, 0, 0, 0, 1, 2, 2},
		Floor:            {-3, -3, -2, -1, 0, 0, 1, 2, 2},
		Ceiling:          {-2, -2, -1, 0, 0, 1, 2, 3, 3},
	} {
		for i, x := range tenths {
			got, _ := Rescale(vector.Widen(x), 1, 0, rounding)
			require.Equal(t, vector.Widen(want[i]), got, "rule %d, %d tenths", rounding, x)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{" 12.50 ": "12.50", "-.5": "-0.5", "+7.": "7", "1e3": "1000", "15e-3": "0.015"} {
		x, scale, err := Parse(text)
		require.NoError(t, err)
		require.Equal(t, want, String(x, scale))
	}
	for text, want := range map[string]error{
		"": ErrSyntax, ".": ErrSyntax, "1e": ErrSyntax, "1,5": ErrSyntax, "--1": ErrSyntax, "1e38": ErrRange, "1e2000000000": ErrRange,
	} {
		_, _, err := Parse(text)
		require.ErrorIs(t, err, want, text)
	}
}

func TestFromFloatRefusesWhatHasNoDigits(t *testing.T) {
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e39} {
		_, fits := FromFloat(f, 0)
		require.False(t, fits, f)
	}
}
