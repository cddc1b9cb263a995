package expr

import (
	"math"
	"math/bits"

	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// exactOperation is an operator over two NUMBERs.
type exactOperation struct {
	op                  ArithmeticOp
	left, right, result vector.Type
}

// body first runs a loop over int64 that only notes whether anything might have
// overflowed. If so, it computes the batch again in 128 bits.
func (o exactOperation) body(args []*vector.Vector, rows int) (*vector.Vector, error) {
	a, b := args[0], args[1]
	nulls := UnionNulls(a.Nulls, b.Nulls)
	if ints, ok := o.narrow(a, b); ok {
		return &vector.Vector{Type: o.result, Nulls: nulls, Ints: ints}, nil
	}
	return BuildInts(o.result, rows, nulls, func(i int) (vector.Int128, error) { return o.wide(a.Int128(i), b.Int128(i)) })
}

func (o exactOperation) narrow(a, b *vector.Vector) ([]int64, bool) {
	switch {
	case a.High != nil || b.High != nil:
		return nil, false
	case o.op == Multiply:
		if o.left.Scale+o.right.Scale != o.result.Scale {
			return nil, false
		}
		return multiplyInts(a.Ints, b.Ints)
	case o.op == Divide:
		dividend, ok := atScale(a, o.left, o.result.Scale+o.right.Scale)
		if !ok {
			return nil, false
		}
		return divideInts(dividend, b.Ints, b.Nulls)
	}
	x, xFits := atScale(a, o.left, o.result.Scale)
	y, yFits := atScale(b, o.right, o.result.Scale)
	switch {
	case !xFits || !yFits:
		return nil, false
	case o.op == Add:
		return addInts(x, y)
	case o.op == Subtract:
		return subtractInts(x, y)
	default:
		return remainderInts(x, y, b.Nulls)
	}
}

// atScale returns the values of v at a scale no lower than their own, if they fit an int64.
func atScale(v *vector.Vector, t vector.Type, scale uint8) ([]int64, bool) {
	if scale == t.Scale {
		return v.Ints, true
	}
	if scale > vector.MaxPrecision {
		return nil, false
	}
	raised, ok := raiseScale(v, t, vector.NumberType(vector.MaxPrecision, int(scale)))
	if !ok {
		return nil, false
	}
	return raised.Ints, true
}

func addInts(a, b []int64) ([]int64, bool) {
	out, b := make([]int64, len(a)), b[:len(a)]
	var overflow int64
	for i, x := range a {
		sum := x + b[i]
		overflow |= (x ^ sum) & (b[i] ^ sum)
		out[i] = sum
	}
	return out, overflow >= 0
}

func subtractInts(a, b []int64) ([]int64, bool) {
	out, b := make([]int64, len(a)), b[:len(a)]
	var overflow int64
	for i, x := range a {
		difference := x - b[i]
		overflow |= (x ^ b[i]) & (x ^ difference)
		out[i] = difference
	}
	return out, overflow >= 0
}

func multiplyInts(a, b []int64) ([]int64, bool) {
	out, b := make([]int64, len(a)), b[:len(a)]
	var aBits, bBits int64
	for i, x := range a {
		y := b[i]
		aBits |= x ^ x>>63
		bBits |= y ^ y>>63
		out[i] = x * y
	}
	return out, bits.Len64(uint64(aBits))+bits.Len64(uint64(bBits)) < 63
}

// divideInts rounds half away from zero. It gives up at a zero divisor outside skip.
func divideInts(a, b []int64, skip []bool) ([]int64, bool) {
	out := make([]int64, len(a))
	for i, x := range a {
		y := b[i]
		if skip != nil && skip[i] {
			continue
		}
		if y == 0 || x == math.MinInt64 || y == math.MinInt64 {
			return nil, false
		}
		quotient, remainder := x/y, max(x%y, -(x%y))
		if remainder >= max(y, -y)-remainder {
			quotient += (x^y)>>63 | 1
		}
		out[i] = quotient
	}
	return out, true
}

// remainderInts gives up at a zero divisor outside skip.
func remainderInts(a, b []int64, skip []bool) ([]int64, bool) {
	out := make([]int64, len(a))
	for i, x := range a {
		if b[i] != 0 {
			out[i] = x % b[i]
		} else if skip == nil || !skip[i] {
			return nil, false
		}
	}
	return out, true
}

func (o exactOperation) wide(a, b vector.Int128) (result vector.Int128, err error) {
	aScale, bScale, scale := int(o.left.Scale), int(o.right.Scale), int(o.result.Scale)
	fits := true
	switch {
	case o.op == Add:
		result, fits = decimal.Add(a, aScale, b, bScale)
	case o.op == Subtract:
		result, fits = decimal.Add(a, aScale, b.Neg(), bScale)
	case o.op == Multiply:
		result, fits = decimal.Multiply(a, b, aScale+bScale-scale)
	case b.Sign() == 0:
		return result, divisionByZero(o.op, decimal.String(a, aScale))
	case o.op == Divide:
		result, fits = decimal.Divide(a, b, scale+bScale-aScale)
	default:
		result = decimal.Remainder(a, aScale, b, bScale)
	}
	if !fits || !result.FitsDigits(int(o.result.Precision)) {
		return result, sqlerr.New(sqlerr.Data, "numeric overflow: %s %s %s is out of range for %s",
			decimal.String(a, aScale), o.op, decimal.String(b, bScale), o.result)
	}
	return result, nil
}

func divisionByZero(op ArithmeticOp, dividend string) error {
	return sqlerr.New(sqlerr.Data, "division by zero: %s %s 0", dividend, op)
}

func floatBody(op ArithmeticOp) Body {
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		a, b, out := args[0].Floats[:rows], args[1].Floats[:rows], make([]float64, rows)
		result := &vector.Vector{Type: vector.FloatType, Nulls: NullsOf(args), Floats: out}
		switch op {
		case Add:
			for i := range out {
				out[i] = a[i] + b[i]
			}
		case Subtract:
			for i := range out {
				out[i] = a[i] - b[i]
			}
		case Multiply:
			for i := range out {
				out[i] = a[i] * b[i]
			}
		default:
			divides := op == Divide
			for i := range out {
				switch {
				case b[i] == 0 && !result.IsNull(i):
					return nil, divisionByZero(op, string(appendFloat(nil, a[i])))
				case divides:
					out[i] = a[i] / b[i]
				default:
					out[i] = math.Mod(a[i], b[i])
				}
			}
		}
		return result, nil
	}
}
