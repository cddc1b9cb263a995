package expr

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func TestResultTypes(t *testing.T) {
	of := func(precision, scale int) Expr { return Column{Type: vector.NumberType(precision, scale)} }
	for _, c := range []struct {
		left  Expr
		op    ArithmeticOp
		right Expr
		want  string
	}{
		{of(10, 2), Add, of(5, 4), "NUMBER(13,4)"},
		{of(10, 2), Multiply, of(5, 4), "NUMBER(15,6)"},
		{of(20, 10), Multiply, of(10, 8), "NUMBER(24,12)"},
		{of(20, 15), Multiply, of(10, 8), "NUMBER(22,15)"},
		{of(10, 2), Divide, of(5, 4), "NUMBER(20,8)"},
		{of(12, 10), Divide, of(5, 0), "NUMBER(14,12)"},
		{of(38, 0), Divide, of(38, 0), "NUMBER(38,6)"},
		{of(38, 0), Add, Column{Type: vector.FloatType}, "FLOAT"},
		{Column{Type: vector.DateType}, Subtract, Column{Type: vector.DateType}, "NUMBER(9,0)"},
	} {
		require.Equal(t, c.want, must(Arithmetic(c.op, c.left, c.right)).ResultType().String())
	}
}

func exactValue(v vector.Value) *big.Rat {
	return new(big.Rat).SetFrac(v.Int.Big(), vector.Pow10(int(v.Type.Scale)).Big())
}

func exactResultOf(op ArithmeticOp, x, y *big.Rat) *big.Rat {
	switch z := new(big.Rat); op {
	case Add:
		return z.Add(x, y)
	case Subtract:
		return z.Sub(x, y)
	case Multiply:
		return z.Mul(x, y)
	case Divide:
		return z.Quo(x, y)
	default:
		z.Quo(x, y).SetInt(new(big.Int).Quo(z.Num(), z.Denom()))
		return z.Sub(x, z.Mul(z, y))
	}
}

// The operands have every width up to 64 bits, so that batches fall on both sides of the fast paths.
func TestKernelsAgreeWithBigRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	operand := func() *vector.Vector {
		v, shift := vector.New(vector.NumberType(19, random.IntN(8)), 3), random.IntN(64)
		for i := range v.Ints {
			v.Ints[i] = []int64{int64(random.Uint64()), math.MinInt64, math.MaxInt64}[random.IntN(3)] >> shift
			if v.Ints[i] == 0 || random.IntN(8) == 0 {
				v.SetNull(i)
			}
		}
		return v
	}
	for i := range 20000 {
		var tb table
		a, b, op := operand(), operand(), []ArithmeticOp{Add, Subtract, Multiply, Divide, Modulo}[i%5]
		e := must(Arithmetic(op, tb.add(a), tb.add(b)))
		for row, got := range tb.texts(t, e) {
			want := "NULL"
			if !a.IsNull(row) && !b.IsNull(row) {
				scale := int(e.ResultType().Scale)
				// Reading it back drops the sign of a zero.
				rounded, _ := new(big.Rat).SetString(exactResultOf(op, exactValue(a.Value(row)), exactValue(b.Value(row))).FloatString(scale))
				want = rounded.FloatString(scale)
			}
			require.Equal(t, want, got, "%v %s %v", a.Value(row), op, b.Value(row))
		}
	}
}

func TestResultsOutliveTheNextBatch(t *testing.T) {
	var tb table
	x := tb.column(vector.NumberType(19, 0), "3", "NULL", "4000000000")
	next, previous := must(Arithmetic(Add, x, Int(1))), must(Arithmetic(Subtract, x, Int(1)))
	first := must(tb.compute(must(Arithmetic(Add, next, previous))))
	require.Equal(t, []string{"8", "NULL", "15999999999999999999"}, tb.texts(t, must(Arithmetic(Multiply, next, previous))))
	require.Equal(t, []int64{6, 8000000000}, first.Gather([]int32{0, 2}).Ints)
}

func TestOverflowShowsTheOperands(t *testing.T) {
	_, err := Evaluate(must(Arithmetic(Multiply, number("1e37"), number("10"))), nil)
	require.ErrorIs(t, err, sqlerr.Data)
	require.ErrorContains(t, err, "10000000000000000000000000000000000000 * 10 is out of range")
}

// lineItems returns a batch like TPC-H's, with the filter of Q6 and the longest product of Q1.
func lineItems(rows int) (tb table, filter, charge Expr) {
	random := rand.New(rand.NewPCG(9, 10))
	column := func(t vector.Type, low, high int64) Column {
		v := vector.New(t, rows)
		for i := range v.Ints {
			v.Ints[i] = low + random.Int64N(high-low+1)
		}
		return tb.add(v)
	}
	money := vector.NumberType(15, 2)
	shipped, quantity := column(vector.DateType, 8036, 10561), column(money, 100, 5000)
	price, discount, tax := column(money, 90000, 10000000), column(money, 0, 10), column(money, 0, 8)
	filter = And(must(Compare(Ge, shipped, Text("1994-01-01"))), must(Compare(Lt, shipped, Text("1995-01-01"))),
		must(Between(discount, number("0.05"), number("0.07"))), must(Compare(Lt, quantity, number("24"))))
	discounted := must(Arithmetic(Multiply, price, must(Arithmetic(Subtract, number("1"), discount))))
	return tb, filter, must(Arithmetic(Multiply, discounted, must(Arithmetic(Add, number("1"), tax))))
}

func TestKernelsAllocateByTheBatch(t *testing.T) {
	tb, predicate, charge := lineItems(vector.BatchSize)
	filter, kernel := must(CompileFilter(predicate, tb.layout, nil)), must(Compile(charge, tb.layout, nil))
	require.Less(t, testing.AllocsPerRun(5, func() { must(filter(&tb.batch)) }), 10.0)
	require.Less(t, testing.AllocsPerRun(5, func() { must(kernel(&tb.batch)) }), 20.0)
}

func BenchmarkFilter(b *testing.B) {
	tb, predicate, _ := lineItems(vector.BatchSize)
	filter := must(CompileFilter(predicate, tb.layout, nil))
	for b.Loop() {
		must(filter(&tb.batch))
	}
}

func BenchmarkProduct(b *testing.B) {
	tb, _, charge := lineItems(vector.BatchSize)
	kernel := must(Compile(charge, tb.layout, nil))
	for b.Loop() {
		must(kernel(&tb.batch))
	}
}
