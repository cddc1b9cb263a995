package expr

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/vector"
)

// truth is a value of three-valued logic, ordered so that AND is min and OR is max.
type truth int

const (
	no truth = iota
	unknown
	yes
)

// predicateMaker makes random predicates, each with a model of its value at a row.
type predicateMaker struct {
	*rand.Rand
	table
	// domains[k] are the values of columns 2k and 2k+1, ascending, and then NULL.
	domains [][]vector.Value
	// ranks[column][row] is a position in the column's domain.
	ranks [][]int
}

func newPredicateMaker(rows int) *predicateMaker {
	m := &predicateMaker{Rand: rand.New(rand.NewPCG(3, 4))}
	for _, domain := range []struct {
		t      vector.Type
		values string
	}{
		{vector.IntegerType, "-9223372036854775808 -3 -2 -1 0 1 2 3 4 5 9223372036854775807"},
		{vector.IntegerType, "-18446744073709551615 -1 1 18446744073709551617"},
		{vector.FloatType, "-inf -1.5 0 2 inf NaN"},
		{vector.VarcharType, "A B a aa ab b c d e f é"},
	} {
		var scratch table
		scratch.column(domain.t, strings.Fields(domain.values+" NULL")...)
		all := scratch.batch.Columns[0]
		values := make([]vector.Value, all.Len())
		for i := range values {
			values[i] = all.Value(i)
		}
		m.domains = append(m.domains, values)
		for range 2 {
			v, ranks := vector.New(domain.t, rows), make([]int, rows)
			for i := range ranks {
				ranks[i] = m.IntN(len(values))
				v.Set(i, values[m.IntN(len(values)-1)]) // What lies under a NULL must not matter.
				v.Set(i, values[ranks[i]])
			}
			m.add(v)
			m.ranks = append(m.ranks, ranks)
		}
	}
	return m
}

func compareRanks(op CompareOp, a, b, null int) truth {
	if op < IsNotDistinct && (a == null || b == null) {
		return unknown
	}
	return truth(2 * bit([]bool{a == b, a != b, a < b, a <= b, a > b, a >= b, a == b, a != b}[op]))
}

// operand returns a literal, a column or a COALESCE over a domain, with the model of its rank.
func (m *predicateMaker) operand(domain int) (Expr, func(row int) int) {
	values, column := m.domains[domain], 2*domain+m.IntN(2)
	switch m.IntN(4) {
	case 0:
		rank := m.IntN(len(values))
		return Constant(values[rank]), func(int) int { return rank }
	case 1:
		fallback, model := m.operand(domain)
		return must(Coalesce(m.layout[column], fallback)), func(row int) int {
			if rank := m.ranks[column][row]; !values[rank].Null {
				return rank
			}
			return model(row)
		}
	default:
		return m.layout[column], func(row int) int { return m.ranks[column][row] }
	}
}

func (m *predicateMaker) leaf() (Expr, func(row int) truth) {
	domain := m.IntN(len(m.domains))
	null := len(m.domains[domain]) - 1
	a, x := m.operand(domain)
	switch m.IntN(5) {
	case 0:
		return IsNull(a), func(row int) truth { return compareRanks(IsNotDistinct, x(row), null, null) }
	case 1:
		ranks := m.Perm(null + 1)[:1+m.IntN(null)]
		var list []Expr
		for _, rank := range ranks {
			list = append(list, Constant(m.domains[domain][rank]))
		}
		return must(In(a, list)), func(row int) (found truth) {
			for _, rank := range ranks {
				found = max(found, compareRanks(Eq, x(row), rank, null))
			}
			return found
		}
	default:
		b, y := m.operand(domain)
		op := CompareOp(m.IntN(8))
		return must(Compare(op, a, b)), func(row int) truth { return compareRanks(op, x(row), y(row), null) }
	}
}

func (m *predicateMaker) predicate(depth int) (Expr, func(row int) truth) {
	if depth == 0 {
		return m.leaf()
	}
	a, x := m.predicate(depth - 1)
	b, y := m.predicate(m.IntN(depth))
	switch m.IntN(4) {
	case 0:
		return And(a, b), func(row int) truth { return min(x(row), y(row)) }
	case 1:
		return Or(a, b), func(row int) truth { return max(x(row), y(row)) }
	case 2:
		return Not(a), func(row int) truth { return yes - x(row) }
	default:
		c, z := m.leaf()
		return must(SimpleCase(a, []When{{Condition: True, Result: b}}, c)), func(row int) truth {
			if x(row) == yes {
				return y(row)
			}
			return z(row)
		}
	}
}

func TestPredicatesFollowThreeValuedLogic(t *testing.T) {
	const rows = 60
	m := newPredicateMaker(rows)
	for i := range 3000 {
		e, model := m.predicate(i % 5)
		want, wantRows := make([]string, rows), []int32{}
		for row := range want {
			if want[row] = []string{"false", "NULL", "true"}[model(row)]; model(row) == yes {
				wantRows = append(wantRows, int32(row))
			}
		}
		for _, form := range []Expr{e, Fold(e, nil)} {
			require.Equal(t, want, m.texts(t, form), String(form))
			require.Equal(t, wantRows, must(must(CompileFilter(form, m.layout, nil))(&m.batch)), String(form))
		}
	}
}

func TestComparisonsAcrossScalesAreExact(t *testing.T) {
	var tb table
	price := tb.column(vector.NumberType(10, 2), "2.49", "2.50", "-2.50")
	huge := tb.column(vector.IntegerType, strings.Repeat("9", 38), "-"+strings.Repeat("9", 38), "-3")
	for _, c := range []struct {
		left  Expr
		op    CompareOp
		right Expr
		want  string
	}{
		{price, Eq, number("2.504"), "false false false"},
		{price, Eq, number("2.500"), "false true false"},
		{price, Gt, number("2.499"), "false true false"},
		{price, Ge, number("2.491"), "false true false"},
		{price, Lt, number("-2.499"), "false false true"},
		{price, Le, number("-2.501"), "false false false"},
		{price, Lt, huge, "true false false"},
		{huge, Ne, number("0.5"), "true true true"},
	} {
		e := must(Compare(c.op, c.left, c.right))
		require.Equal(t, strings.Fields(c.want), tb.texts(t, e), String(e))
		require.False(t, CanFail(e))
	}
	require.Equal(t, "C#0 > 2.49", String(must(Compare(Lt, number("2.499"), price))), "a bound that a seek can use")
}

func TestBranchesSeeOnlyTheirRows(t *testing.T) {
	var tb table
	x := tb.column(vector.IntegerType, "0", "2", "NULL")
	inverse, isZero := must(Arithmetic(Divide, Int(1), x)), must(Compare(Eq, x, Int(0)))
	isSmall := must(Compare(Lt, inverse, Int(1)))
	require.Equal(t, []string{"NULL", "0.500000", "NULL"}, tb.texts(t, must(Case([]When{{Not(isZero), inverse}}, nil))))
	require.Equal(t, []string{"0.000000", "2.000000", "NULL"}, tb.texts(t, must(Coalesce(x, inverse))))
	require.Equal(t, []string{"true", "true", "NULL"}, tb.texts(t, Or(isZero, isSmall)))
	require.Equal(t, []int32{1}, must(must(CompileFilter(And(Not(isZero), isSmall), tb.layout, nil))(&tb.batch)))
	_, err := tb.compute(inverse)
	require.EqualError(t, err, "division by zero: 1 / 0")
}

func TestOperandThatChangesIsComputedOnce(t *testing.T) {
	var tb table
	tb.column(vector.IntegerType, "1", "2", "3")
	drawn := 0
	next := NextValue("S", func(numbers []int64) error {
		drawn += len(numbers)
		return nil
	})
	tb.texts(t, must(Between(next, Int(-1), Int(math.MaxInt64))))
	require.Equal(t, 3, drawn)
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	word := func(letters ...string) (text string) {
		for range random.IntN(7) {
			text += letters[random.IntN(len(letters))]
		}
		return text
	}
	subjects := make([]string, 50)
	for i := range subjects {
		subjects[i] = word("a", "a", "é", "É", "%", "\n")
	}
	var tb table
	subject := tb.column(vector.VarcharType, slices.Clone(subjects)...)
	for i := range 1000 {
		pattern, ignoreCase := word("a", "é", "%", "%", "_", "!%"), i%2
		reference := regexp.MustCompile([]string{"(?s)^", "(?si)^"}[ignoreCase] +
			strings.NewReplacer("!%", "%", "%", ".*", "_", ".").Replace(pattern) + "$")
		got := must(tb.compute(must(Like(subject, []Expr{Text(pattern)}, LikeOptions{IgnoreCase: ignoreCase == 1, Escape: Text("!")}))))
		for row, text := range subjects {
			require.Equal(t, bit(reference.MatchString(text)), got.Ints[row], "%q LIKE %q", text, pattern)
		}
	}
}
