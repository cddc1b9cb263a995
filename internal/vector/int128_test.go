package vector

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInt128AgreesWithBigInt(t *testing.T) {
	operations := map[string]struct {
		ours   func(x, y Int128) (Int128, bool)
		theirs func(z, x, y *big.Int) *big.Int
	}{
		"+": {Int128.Add, (*big.Int).Add},
		"-": {Int128.Sub, (*big.Int).Sub},
		"*": {Int128.Mul, (*big.Int).Mul},
		"/": {func(x, y Int128) (Int128, bool) { q, _ := x.QuoRem(y); return q, true }, (*big.Int).Quo},
		"%": {func(x, y Int128) (Int128, bool) { _, r := x.QuoRem(y); return r, true }, (*big.Int).Rem},
	}
	edges, smallest := edgeIntegers(), new(big.Int).Lsh(big.NewInt(-1), 127)
	for name, operation := range operations {
		for i, x := range edges {
			for j := i % 7; j < len(edges); j += 7 {
				y := edges[j]
				if y.Sign() == 0 {
					continue
				}
				want := operation.theirs(new(big.Int), x.Big(), y.Big())
				got, fits := operation.ours(x, y)
				if fits && got.Big().Cmp(want) != 0 || !fits && want.BitLen() <= 127 && want.Cmp(smallest) != 0 {
					t.Fatalf("%s %s %s = %s, got %s, %t", x, name, y, want, got, fits)
				}
			}
		}
	}
}

func TestFitsDigits(t *testing.T) {
	nines, _ := Pow10(MaxPrecision).Sub(Widen(1))
	require.Equal(t, "-99999999999999999999999999999999999999", nines.Neg().String())
	require.True(t, nines.Neg().FitsDigits(MaxPrecision))
	require.False(t, Pow10(MaxPrecision).FitsDigits(MaxPrecision))
	require.False(t, Widen(-100).FitsDigits(2))
}
