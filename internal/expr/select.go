package expr

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// selector returns those of a frame's rows for which a predicate has one truth value.
// It writes them to out, which is at least as long as the rows, and may be the same memory.
type selector func(f frame, out []int32) ([]int32, error)

// rowTest writes to out those of the rows at which its operands pass, and returns them.
// Out may be the same memory as rows.
type rowTest func(operands []*vector.Vector, rows, out []int32) []int32

func (c *compiler) selector(e Expr, truth bool) selector {
	switch e := e.(type) {
	case *NotExpr:
		return c.selector(e.Arg, !truth)
	case *LogicExpr:
		parts := make([]selector, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = c.selector(arg, truth)
		}
		if needsEveryArg := (e.Op == AndOp) == truth; needsEveryArg {
			return selectByEvery(parts)
		}
		return selectByAny(parts)
	case *CompareExpr:
		op := e.Op
		if !truth {
			op = op.Negate()
		}
		return c.selectBy(comparisonTest(op, e.Left, e.Right))
	case *InExpr:
		return c.selectBy(Children(e), inTest(e, truth))
	case *IsNullExpr:
		return c.selectBy(Children(e), func(operands []*vector.Vector, rows, out []int32) []int32 {
			return keepIf(rows, out, func(row int32) bool { return operands[0].IsNull(int(row)) == truth })
		})
	default:
		return c.selectBy([]Expr{e}, func(operands []*vector.Vector, rows, out []int32) []int32 {
			return dropNulls(operands[0].Nulls, keepInRange(operands[0].Ints, bit(truth), bit(truth), true, rows, out))
		})
	}
}

// selectBy returns the selector of a test. Operands that are all columns are tested where they lie.
func (c *compiler) selectBy(operands []Expr, test rowTest) selector {
	steps := c.steps(operands)
	inPlace := every(operands, func(e Expr) bool {
		_, isColumn := e.(Column)
		return isColumn
	})
	return func(f frame, out []int32) ([]int32, error) {
		if inPlace || len(f.rows) == f.size {
			vectors, err := computeAll(steps, f.only(firstRows(f.size)))
			if err != nil {
				return nil, err
			}
			return test(vectors, f.rows, out), nil
		}
		vectors, err := computeAll(steps, f)
		if err != nil {
			return nil, err
		}
		passed := test(vectors, firstRows(len(f.rows)), make([]int32, len(f.rows)))
		for i, position := range passed {
			out[i] = f.rows[position]
		}
		return out[:len(passed)], nil
	}
}

func selectByEvery(parts []selector) selector {
	return func(f frame, out []int32) ([]int32, error) {
		for _, choose := range parts {
			var err error
			if f.rows, err = choose(f, out); err != nil || len(f.rows) == 0 {
				return out[:0], err
			}
		}
		return f.rows, nil
	}
}

func selectByAny(parts []selector) selector {
	return func(f frame, out []int32) ([]int32, error) {
		rest, scratch := slices.Clone(f.rows), make([]int32, len(f.rows))
		for i := 0; i < len(parts) && len(rest) > 0; i++ {
			chosen, err := parts[i](f.only(rest), scratch)
			if err != nil {
				return nil, err
			}
			rest = without(rest, chosen, rest)
		}
		return without(f.rows, rest, out), nil
	}
}

// without writes to out the rows that are not in subset. Both are ascending.
func without(rows, subset, out []int32) []int32 {
	kept, next := 0, 0
	for i, row := range rows {
		if next == len(subset) {
			return out[:kept+copy(out[kept:], rows[i:])]
		}
		out[kept] = row
		found := int(bit(subset[next] == row))
		kept, next = kept+1-found, next+found
	}
	return out[:kept]
}

// keepIf writes to out the rows that pass. It is small enough to be inlined, and its
// test with it. It stores every row and then counts it or not, so it has no branch to mispredict.
func keepIf(rows, out []int32, passes func(row int32) bool) []int32 {
	var kept int64
	for _, row := range rows {
		out[kept] = row
		kept += bit(passes(row))
	}
	return out[:kept]
}

// keepInRange keeps the rows whose value is from low to high, or with inside false the others.
func keepInRange(values []int64, low, high int64, inside bool, rows, out []int32) []int32 {
	if !inside {
		// The rest of a range is a range too, one that wraps around.
		low, high = high+1, low-1
	}
	span := uint64(high - low)
	return keepIf(rows, out, func(row int32) bool { return uint64(values[row]-low) <= span })
}

// dropNulls removes, in place, the rows that the mask marks.
func dropNulls(nulls []bool, rows []int32) []int32 {
	if nulls == nil {
		return rows
	}
	return keepIf(rows, rows, func(row int32) bool { return !nulls[row] })
}

// truths returns a BOOLEAN vector that is true where the operands pass the test.
func truths(test rowTest, operands []*vector.Vector, rows int) *vector.Vector {
	result := vector.New(vector.BooleanType, rows)
	for _, row := range test(operands, firstRows(rows), make([]int32, rows)) {
		result.Ints[row] = 1
	}
	return result
}
