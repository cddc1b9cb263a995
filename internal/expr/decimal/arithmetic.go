package decimal

import (
	"cmp"

	"github.com/holiman/uint256"

	"github.com/dyntab/dyntab/internal/vector"
)

// Rounding is a rule for dropping digits.
type Rounding uint8

// The rounding rules. Arithmetic and casts use HalfAwayFromZero.
const (
	HalfAwayFromZero Rounding = iota
	HalfToEven
	TowardZero
	Floor
	Ceiling
)

// wide is an intermediate value, as a sign and a magnitude.
type wide struct {
	magnitude uint256.Int
	negative  bool
}

// widePowers holds every power of ten that fits 256 bits.
var widePowers = func() (powers [78]uint256.Int) {
	powers[0].SetOne()
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], uint256.NewInt(10))
	}
	return powers
}()

func widen(x vector.Int128) wide {
	abs := x.Abs()
	return wide{magnitude: uint256.Int{abs.Low, uint64(abs.High)}, negative: x.High < 0}
}

// shifted returns x * 10^digits, for at most 38 digits.
func shifted(x vector.Int128, digits int) wide {
	w := widen(x)
	w.magnitude.Mul(&w.magnitude, &widePowers[digits])
	return w
}

// narrow returns w, and whether it has at most 38 digits.
func (w wide) narrow() (vector.Int128, bool) {
	x := vector.Int128{High: int64(w.magnitude[1]), Low: w.magnitude[0]}
	if w.negative {
		x = x.Neg()
	}
	return x, w.magnitude.Lt(&widePowers[vector.MaxPrecision])
}

// over returns w / divisor, rounded.
func (w wide) over(divisor *uint256.Int, rounding Rounding) wide {
	var quotient, remainder, rest uint256.Int
	quotient.DivMod(&w.magnitude, divisor, &remainder)
	pastHalf := remainder.Cmp(rest.Sub(divisor, &remainder))
	if !remainder.IsZero() && rounding.goesAway(w.negative, pastHalf, quotient[0]%2 == 1) {
		quotient.AddUint64(&quotient, 1)
	}
	return wide{magnitude: quotient, negative: w.negative}
}

// goesAway reports whether an inexact quotient moves away from zero. The sign of
// pastHalf says how the dropped part compares with one half.
func (r Rounding) goesAway(negative bool, pastHalf int, odd bool) bool {
	switch r {
	case HalfAwayFromZero:
		return pastHalf >= 0
	case HalfToEven:
		return pastHalf > 0 || pastHalf == 0 && odd
	case Floor:
		return negative
	case Ceiling:
		return !negative
	default:
		return false
	}
}

// Rescale returns x, which has scale from, at scale to, and whether that fits.
// A scale may be negative, but the two must differ by 77 at most.
func Rescale(x vector.Int128, from, to int, rounding Rounding) (vector.Int128, bool) {
	switch {
	case to < from && from-to <= int64Digits && x.IsInt64():
		return vector.Widen(roundedQuotient(x.Int64(), vector.Pow10(from-to).Int64(), rounding)), true
	case to < from:
		return widen(x).over(&widePowers[from-to], rounding).narrow()
	case to-from > vector.MaxPrecision:
		return x, x.Sign() == 0
	default:
		return shifted(x, to-from).narrow()
	}
}

// roundedQuotient is wide.over for numbers that fit an int64. The divisor must be positive.
func roundedQuotient(x, divisor int64, rounding Rounding) int64 {
	quotient, remainder := x/divisor, max(x%divisor, -(x%divisor))
	if remainder != 0 && rounding.goesAway(x < 0, cmp.Compare(remainder, divisor-remainder), quotient%2 != 0) {
		quotient += x>>63 | 1
	}
	return quotient
}

// Add returns a + b at the larger of their scales, and whether that fits.
func Add(a vector.Int128, aScale int, b vector.Int128, bScale int) (vector.Int128, bool) {
	if aScale == bScale {
		sum, ok := a.Add(b)
		return sum, ok && sum.FitsDigits(vector.MaxPrecision)
	}
	scale := max(aScale, bScale)
	x, y := shifted(a, scale-aScale), shifted(b, scale-bScale)
	if x.magnitude.Lt(&y.magnitude) {
		x, y = y, x
	}
	if x.negative == y.negative {
		x.magnitude.Add(&x.magnitude, &y.magnitude)
	} else {
		x.magnitude.Sub(&x.magnitude, &y.magnitude)
	}
	return x.narrow()
}

// Multiply returns a * b / 10^drop, and whether that fits.
func Multiply(a, b vector.Int128, drop int) (vector.Int128, bool) {
	if drop == 0 {
		product, ok := a.Mul(b)
		return product, ok && product.FitsDigits(vector.MaxPrecision)
	}
	x, y := widen(a), widen(b)
	x.magnitude.Mul(&x.magnitude, &y.magnitude)
	x.negative = x.negative != y.negative
	return x.over(&widePowers[drop], HalfAwayFromZero).narrow()
}

// Divide returns a * 10^shift / b, and whether that fits. b must not be zero.
func Divide(a, b vector.Int128, shift int) (vector.Int128, bool) {
	x, y := widen(a), widen(b)
	// A dividend past 256 bits over a divisor within 38 digits is past 38 digits.
	if _, overflow := x.magnitude.MulOverflow(&x.magnitude, &widePowers[shift]); overflow {
		return vector.Int128{}, false
	}
	x.negative = x.negative != y.negative
	return x.over(&y.magnitude, HalfAwayFromZero).narrow()
}

// Remainder returns a % b at the larger of their scales, with the sign of a. b must not be zero.
func Remainder(a vector.Int128, aScale int, b vector.Int128, bScale int) vector.Int128 {
	scale := max(aScale, bScale)
	x, y := shifted(a, scale-aScale), shifted(b, scale-bScale)
	x.magnitude.Mod(&x.magnitude, &y.magnitude)
	// It is no larger than either operand, and one of those was not shifted.
	remainder, _ := x.narrow()
	return remainder
}
