package reduce

import (
	"encoding/binary"
	"math"
	"math/big"
)

// dyadic is the exact number mantissa × 2^exponent. Every finite float is one,
// and so is every sum and product of them. The zero dyadic is 0.
type dyadic struct {
	mantissa big.Int
	exponent int
}

// splitFloat returns the m and e for which the finite x is m × 2^e.
func splitFloat(x float64) (mantissa int64, exponent int) {
	const fractionBits, bias = 52, 1075
	raw := math.Float64bits(x)
	mantissa, exponent = int64(raw&(1<<fractionBits-1)), int(raw>>fractionBits&0x7FF)
	if exponent == 0 {
		exponent = 1
	} else {
		mantissa |= 1 << fractionBits
	}
	if x < 0 {
		mantissa = -mantissa
	}
	return mantissa, exponent - bias
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (d *dyadic) setInt(x int64) *dyadic {
	d.mantissa.SetInt64(x)
	d.exponent = 0
	return d
}

func (d *dyadic) setFloat(x float64) *dyadic {
	mantissa, exponent := splitFloat(x)
	d.mantissa.SetInt64(mantissa)
	d.exponent = exponent
	return d
}

func (d *dyadic) setProduct(a, b *dyadic) *dyadic {
	d.mantissa.Mul(&a.mantissa, &b.mantissa)
	d.exponent = a.exponent + b.exponent
	return d
}

// add adds x to d. It may change how x is written, but not its value.
func (d *dyadic) add(x *dyadic) *dyadic {
	if x.mantissa.Sign() == 0 {
		return d
	}
	if d.mantissa.Sign() == 0 {
		d.exponent = x.exponent
	}
	d.lowerExponent(x.exponent)
	x.lowerExponent(d.exponent)
	d.mantissa.Add(&d.mantissa, &x.mantissa)
	return d
}

func (d *dyadic) lowerExponent(exponent int) {
	if exponent < d.exponent {
		d.mantissa.Lsh(&d.mantissa, uint(d.exponent-exponent))
		d.exponent = exponent
	}
}

func (d *dyadic) big() *big.Float {
	exact := new(big.Float).SetInt(&d.mantissa)
	return exact.SetMantExp(exact, d.exponent)
}

// quotient returns the float nearest to a/b.
func quotient(a, b *big.Float) float64 {
	const floatBits = 53
	nearest, _ := new(big.Float).SetPrec(floatBits).Quo(a, b).Float64()
	return nearest
}

func (d *dyadic) appendState(dst []byte) []byte {
	zeros := d.mantissa.TrailingZeroBits()
	d.mantissa.Rsh(&d.mantissa, zeros)
	d.exponent += int(zeros)
	return appendBig(binary.AppendVarint(dst, int64(d.exponent)), &d.mantissa)
}

func (d *dyadic) mergeState(src *[]byte) {
	exponent := takeVarint(src)
	if mantissa := takeBig(src); mantissa != nil {
		d.add(&dyadic{mantissa: *mantissa, exponent: int(exponent)})
	}
}
