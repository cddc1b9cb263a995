package expr

import (
	"math"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
)

func (c *compiler) comparisonStep(e *CompareExpr) step {
	operands, test := comparisonTest(e.Op, e.Left, e.Right)
	return c.apply(operands, func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		result := truths(test, args, rows)
		if e.Op < IsNotDistinct {
			result.Nulls = NullsOf(args)
		}
		return result, nil
	})
}

// comparisonTest returns the test of a comparison, and the operands that it takes.
func comparisonTest(op CompareOp, left, right Expr) ([]Expr, rowTest) {
	if op >= IsNotDistinct {
		return []Expr{left, right}, nullSafeTest(op == IsNotDistinct)
	}
	if literal, ok := right.(*Literal); ok && !literal.Value.Null {
		return []Expr{left}, func(operands []*vector.Vector, rows, out []int32) []int32 {
			return dropNulls(operands[0].Nulls, compareToConstant(op, operands[0], literal.Value, rows, out))
		}
	}
	return []Expr{left, right}, func(operands []*vector.Vector, rows, out []int32) []int32 {
		a, b := operands[0], operands[1]
		return dropNulls(a.Nulls, dropNulls(b.Nulls, compareVectors(op, a, b, rows, out)))
	}
}

// orders is a set of outcomes of a three-way comparison, a bit for each.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater
)

func (op CompareOp) accepts() orders {
	return [...]orders{Eq: equal, Ne: less | greater, Lt: less, Le: less | equal, Gt: greater, Ge: greater | equal}[op]
}

// has reports whether the set has an outcome, which is -1, 0 or 1.
func (o orders) has(outcome int) bool { return o>>(uint(outcome+1)&3)&1 != 0 }

func compareVectors(op CompareOp, a, b *vector.Vector, rows, out []int32) []int32 {
	accepted := op.accepts()
	switch layout := a.Type.Kind.Layout(); {
	case layout == vector.Strings:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(strings.Compare(a.Strings[i], b.Strings[i])) })
	case layout == vector.Floats:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(compareFloats(a.Floats[i], b.Floats[i])) })
	case a.High != nil || b.High != nil:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(a.Int128(int(i)).Compare(b.Int128(int(i)))) })
	default:
		x, y := a.Ints, b.Ints
		return keepIf(rows, out, func(i int32) bool { return accepted.has(int(bit(x[i] > y[i]) - bit(x[i] < y[i]))) })
	}
}

func compareToConstant(op CompareOp, v *vector.Vector, constant vector.Value, rows, out []int32) []int32 {
	accepted, n, text := op.accepts(), constant.Int.Int64(), constant.Str
	switch layout := v.Type.Kind.Layout(); {
	case layout == vector.Strings && op <= Ne:
		return keepIf(rows, out, func(i int32) bool { return (v.Strings[i] == text) == (op == Eq) })
	case layout == vector.Strings:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(strings.Compare(v.Strings[i], text)) })
	case layout == vector.Floats:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(compareFloats(v.Floats[i], constant.Float)) })
	case v.High != nil || !constant.Int.IsInt64() || n == math.MinInt64 || n == math.MaxInt64:
		return keepIf(rows, out, func(i int32) bool { return accepted.has(v.Int128(int(i)).Compare(constant.Int)) })
	case op <= Ne:
		return keepInRange(v.Ints, n, n, op == Eq, rows, out)
	case op == Le || op == Gt:
		return keepInRange(v.Ints, math.MinInt64, n, op == Le, rows, out)
	default:
		return keepInRange(v.Ints, n, math.MaxInt64, op == Ge, rows, out)
	}
}

// compareFloats is vector.CompareFloats without a branch.
func compareFloats(a, b float64) int {
	return int(bit(a > b) - bit(a < b) + bit(math.IsNaN(a)) - bit(math.IsNaN(b)))
}

// nullSafeTest returns the test of IS NOT DISTINCT FROM, or with same false of IS DISTINCT FROM.
func nullSafeTest(same bool) rowTest {
	return func(operands []*vector.Vector, rows, out []int32) []int32 {
		a, b := operands[0], operands[1]
		equalRows := compareVectors(Eq, a, b, rows, make([]int32, len(rows)))
		return keepIf(rows, out, func(row int32) bool {
			isEqual := len(equalRows) > 0 && equalRows[0] == row
			if isEqual {
				equalRows = equalRows[1:]
			}
			if aNull, bNull := a.IsNull(int(row)), b.IsNull(int(row)); aNull || bNull {
				isEqual = aNull == bNull
			}
			return isEqual == same
		})
	}
}
