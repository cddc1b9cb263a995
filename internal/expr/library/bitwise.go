package library

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// addBitwise adds the functions over integers as 128 bits of two's complement.
func addBitwise(lib *expr.Library) {
	lib.Define("BITAND BIT_AND", overBits(2, func(x, y uint64) uint64 { return x & y }))
	lib.Define("BITOR BIT_OR", overBits(2, func(x, y uint64) uint64 { return x | y }))
	lib.Define("BITXOR BIT_XOR", overBits(2, func(x, y uint64) uint64 { return x ^ y }))
	lib.Define("BITNOT BIT_NOT", overBits(1, func(x, _ uint64) uint64 { return ^x }))
	lib.Define("BITSHIFTLEFT BIT_SHIFTLEFT", atBit(shiftLeft))
	lib.Define("BITSHIFTRIGHT BIT_SHIFTRIGHT", atBit(shiftRight))
	lib.Define("GETBIT", atBit(func(x vector.Int128, n uint64) vector.Int128 {
		return vector.Int128{Low: shiftRight(x, n).Low & 1}
	}))
}

func overBits(arity int, combine func(x, y uint64) uint64) expr.Binder {
	return overIntegers(arity, func(x, y vector.Int128) (vector.Int128, error) {
		return vector.Int128{High: int64(combine(uint64(x.High), uint64(y.High))), Low: combine(x.Low, y.Low)}, nil
	})
}

func atBit(compute func(x vector.Int128, n uint64) vector.Int128) expr.Binder {
	return overIntegers(2, func(x, n vector.Int128) (vector.Int128, error) {
		if n.High != 0 || n.Low > 127 {
			return x, sqlerr.New(sqlerr.Data, "bit position %s is out of range: it must be from 0 to 127", n)
		}
		return compute(x, n.Low), nil
	})
}

func shiftLeft(x vector.Int128, n uint64) vector.Int128 {
	if n >= 64 {
		return vector.Int128{High: int64(x.Low << (n - 64))}
	}
	return vector.Int128{High: x.High<<n | int64(x.Low>>(64-n)), Low: x.Low << n}
}

func shiftRight(x vector.Int128, n uint64) vector.Int128 {
	if n >= 64 {
		return vector.Widen(x.High >> (n - 64))
	}
	return vector.Int128{High: x.High >> n, Low: x.Low>>n | uint64(x.High)<<(64-n)}
}
