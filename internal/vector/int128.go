package vector

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a signed 128-bit integer in two's complement.
type Int128 struct {
	High int64
	Low  uint64
}

// Widen returns x as an Int128.
func Widen(x int64) Int128 { return Int128{High: x >> 63, Low: uint64(x)} }

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Widen(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Widen(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n from 0 to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// IsInt64 reports whether x fits an int64.
func (x Int128) IsInt64() bool { return x.High == int64(x.Low)>>63 }

// Int64 returns the low 64 bits of x.
func (x Int128) Int64() int64 { return int64(x.Low) }

// FitsDigits reports whether x has at most n decimal digits.
func (x Int128) FitsDigits(n int) bool {
	return x.Compare(powersOfTen[n]) < 0 && x.Compare(powersOfTen[n].Neg()) > 0
}

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Compare(Int128{}) }

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.High != y.High {
		return cmp.Compare(x.High, y.High)
	}
	return cmp.Compare(x.Low, y.Low)
}

// Neg returns -x. The smallest Int128, which no SQL value reaches, is its own negation.
func (x Int128) Neg() Int128 {
	low, borrow := bits.Sub64(0, x.Low, 0)
	return Int128{High: -x.High - int64(borrow), Low: low}
}

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 {
	if x.High < 0 {
		return x.Neg()
	}
	return x
}

// Add returns x+y, and whether that fits.
func (x Int128) Add(y Int128) (sum Int128, ok bool) {
	low, carry := bits.Add64(x.Low, y.Low, 0)
	high := x.High + y.High + int64(carry)
	return Int128{High: high, Low: low}, (x.High^high)&(y.High^high) >= 0
}

// Sub returns x-y, and whether that fits.
func (x Int128) Sub(y Int128) (difference Int128, ok bool) {
	low, borrow := bits.Sub64(x.Low, y.Low, 0)
	high := x.High - y.High - int64(borrow)
	return Int128{High: high, Low: low}, (x.High^y.High)&(x.High^high) >= 0
}

// Mul returns x*y, and whether that fits.
func (x Int128) Mul(y Int128) (product Int128, ok bool) {
	a, b := x.Abs(), y.Abs()
	if a.High != 0 {
		a, b = b, a
	}
	high, low := bits.Mul64(a.Low, b.Low)
	spill, cross := bits.Mul64(a.Low, uint64(b.High))
	high, carry := bits.Add64(high, cross, 0)
	ok = a.High == 0 && spill == 0 && carry == 0 && high <= math.MaxInt64
	product = Int128{High: int64(high), Low: low}
	if x.High^y.High < 0 {
		product = product.Neg()
	}
	return product, ok
}

// QuoRem returns x/y truncated towards zero, and the remainder, which has the sign of x.
// y must not be zero.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	a, b := x.Abs(), y.Abs()
	if b.High != 0 {
		q, r := new(big.Int).QuoRem(x.Big(), y.Big(), new(big.Int))
		quotient, _ = FromBig(q)
		remainder, _ = FromBig(r)
		return quotient, remainder
	}
	quotient.High = int64(uint64(a.High) / b.Low)
	quotient.Low, remainder.Low = bits.Div64(uint64(a.High)%b.Low, a.Low, b.Low)
	if x.High^y.High < 0 {
		quotient = quotient.Neg()
	}
	if x.High < 0 {
		remainder = remainder.Neg()
	}
	return quotient, remainder
}

// Big returns x as a new big.Int.
func (x Int128) Big() *big.Int {
	z := big.NewInt(x.High)
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(x.Low))
}

// FromBig returns z as an Int128, and whether it fits.
func FromBig(z *big.Int) (x Int128, ok bool) {
	if z.BitLen() > 127 {
		return Int128{}, false
	}
	var magnitude [16]byte
	z.FillBytes(magnitude[:])
	x = Int128{High: int64(binary.BigEndian.Uint64(magnitude[:8])), Low: binary.BigEndian.Uint64(magnitude[8:])}
	if z.Sign() < 0 {
		x = x.Neg()
	}
	return x, true
}

// Float64 returns the float nearest to x.
func (x Int128) Float64() float64 {
	if x.IsInt64() {
		return float64(x.Int64())
	}
	f, _ := new(big.Float).SetInt(x.Big()).Float64()
	return f
}

// String spells x in decimal.
func (x Int128) String() string {
	if x.IsInt64() {
		return strconv.FormatInt(x.Int64(), 10)
	}
	return x.Big().String()
}
