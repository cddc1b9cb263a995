package expr

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// exactOperation is an operator over two NUMBERs.
type exactOperation struct {
	op                  ArithmeticOp
	left, right, result vector.Type
}

// asExactOperation recognizes the calls that Arithmetic makes over NUMBERs.
func asExactOperation(e Expr) (exactOperation, bool) {
	call, ok := e.(*CallExpr)
	if !ok || len(call.Args) != 2 || !slices.Contains([]ArithmeticOp{Add, Subtract, Multiply, Divide, Modulo}, ArithmeticOp(call.Name)) {
		return exactOperation{}, false
	}
	o := exactOperation{ArithmeticOp(call.Name), call.Args[0].ResultType(), call.Args[1].ResultType(), call.Type}
	return o, o.left.Kind == vector.Number
}

// spareInts holds the memory of intermediate results. In a * (1 - b) only the product is allocated.
var spareInts = sync.Pool{New: func() any { return new([]int64) }}

// exactStep is a step that may put its result in out, which has a slot for each row.
type exactStep func(f frame, out []int64) (*vector.Vector, error)

func (c *compiler) exactStep(e Expr) exactStep {
	o, ok := asExactOperation(e)
	if !ok {
		compute := c.step(e)
		return func(f frame, _ []int64) (*vector.Vector, error) { return compute(f) }
	}
	left, right := c.exactStep(Children(e)[0]), c.exactStep(Children(e)[1])
	return func(f frame, out []int64) (*vector.Vector, error) {
		spare, rows := spareInts.Get().(*[]int64), len(out)
		defer spareInts.Put(spare)
		*spare = slices.Grow((*spare)[:0], 2*rows)
		a, err := left(f, (*spare)[:rows])
		if err != nil {
			return nil, err
		}
		b, err := right(f, (*spare)[rows:2*rows])
		if err != nil {
			return nil, err
		}
		return o.compute(a, b, out)
	}
}

func (o exactOperation) body(args []*vector.Vector, rows int) (*vector.Vector, error) {
	return o.compute(args[0], args[1], make([]int64, rows))
}

// compute first runs a loop over int64 that only notes whether anything might
// have overflowed. If so, it computes the batch again in 128 bits.
func (o exactOperation) compute(a, b *vector.Vector, out []int64) (*vector.Vector, error) {
	nulls := UnionNulls(a.Nulls, b.Nulls)
	if o.narrow(a, b, out) {
		return &vector.Vector{Type: o.result, Nulls: nulls, Ints: out}, nil
	}
	return BuildInts(o.result, len(out), nulls, func(i int) (vector.Int128, error) { return o.wide(a.Int128(i), b.Int128(i)) })
}

func (o exactOperation) narrow(a, b *vector.Vector, out []int64) bool {
	switch {
	case a.High != nil || b.High != nil:
		return false
	case o.op == Multiply:
		return o.left.Scale+o.right.Scale == o.result.Scale && multiplyInts(a.Ints, b.Ints, out)
	case o.op == Divide:
		dividend, ok := atScale(a, o.left, o.result.Scale+o.right.Scale)
		return ok && divideInts(dividend, b.Ints, out, b.Nulls)
	}
	x, xFits := atScale(a, o.left, o.result.Scale)
	y, yFits := atScale(b, o.right, o.result.Scale)
	switch {
	case !xFits || !yFits:
		return false
	case o.op == Add:
		return addInts(x, y, out)
	case o.op == Subtract:
		return subtractInts(x, y, out)
	default:
		return remainderInts(x, y, out, b.Nulls)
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

func addInts(a, b, out []int64) (fits bool) {
	b, out = b[:len(a)], out[:len(a)]
	var overflow int64
	for i, x := range a {
		sum := x + b[i]
		overflow |= (x ^ sum) & (b[i] ^ sum)
		out[i] = sum
	}
	return overflow >= 0
}

func subtractInts(a, b, out []int64) (fits bool) {
	b, out = b[:len(a)], out[:len(a)]
	var overflow int64
	for i, x := range a {
		difference := x - b[i]
		overflow |= (x ^ b[i]) & (x ^ difference)
		out[i] = difference
	}
	return overflow >= 0
}

func multiplyInts(a, b, out []int64) (fits bool) {
	b, out = b[:len(a)], out[:len(a)]
	var aBits, bBits int64
	for i, x := range a {
		y := b[i]
		aBits |= x ^ x>>63
		bBits |= y ^ y>>63
		out[i] = x * y
	}
	return bits.Len64(uint64(aBits))+bits.Len64(uint64(bBits)) < 63
}

// divideInts rounds half away from zero. It gives up at a zero divisor outside skip.
func divideInts(a, b, out []int64, skip []bool) bool {
	for i, x := range a {
		y := b[i]
		if skip != nil && skip[i] {
			y = 1
		}
		if y == 0 || x == math.MinInt64 || y == math.MinInt64 {
			return false
		}
		quotient, remainder := x/y, max(x%y, -(x%y))
		if remainder >= max(y, -y)-remainder {
			quotient += (x^y)>>63 | 1
		}
		out[i] = quotient
	}
	return true
}

// remainderInts gives up at a zero divisor outside skip.
func remainderInts(a, b, out []int64, skip []bool) bool {
	for i, x := range a {
		y := b[i]
		if skip != nil && skip[i] {
			y = 1
		}
		if y == 0 {
			return false
		}
		out[i] = x % y
	}
	return true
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
