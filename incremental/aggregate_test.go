package incremental_test

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// naiveAggregate computes a call from the group's values of one column: sorted, and without NULLs.
type naiveAggregate struct {
	function plan.AggregateFunction
	column   int
	result   vector.Type
	constant vector.Value
	// fewest is the number of values below which the result is NULL.
	fewest  int
	compute func(values []any) any
}

func sumOf[T int64 | float64](values []any) (sum T) {
	for _, value := range values {
		sum += value.(T)
	}
	return sum
}

func foldBits(combine func(a, b int64) int64) func([]any) any {
	return func(values []any) any {
		bits := values[0].(int64)
		for _, value := range values[1:] {
			bits = combine(bits, value.(int64))
		}
		return bits
	}
}

var (
	quarter = vector.IntValue(vector.NumberType(3, 2), 25)
	half    = vector.IntValue(vector.NumberType(2, 1), 5)
)

var naiveAggregates = []naiveAggregate{
	{function: plan.Count, column: colText, result: vector.IntegerType, compute: func(v []any) any { return int64(len(v)) }},
	{function: plan.Sum, column: colNumber, result: vector.IntegerType, fewest: 1, compute: func(v []any) any { return sumOf[int64](v) }},
	{function: plan.Sum, column: colFloat, result: vector.FloatType, fewest: 1, compute: func(v []any) any { return sumOf[float64](v) }},
	{function: plan.Avg, column: colNumber, result: vector.NumberType(38, 2), fewest: 1, compute: func(v []any) any {
		// FloatString rounds halves away from zero, as SQL does.
		rounded, _ := new(big.Int).SetString(big.NewRat(100*sumOf[int64](v), int64(len(v))).FloatString(0), 10)
		return rounded.Int64()
	}},
	{function: plan.Avg, column: colFloat, result: vector.FloatType, fewest: 1, compute: func(v []any) any { return sumOf[float64](v) / float64(len(v)) }},
	{function: plan.Min, column: colText, result: vector.VarcharType, fewest: 1, compute: func(v []any) any { return v[0] }},
	{function: plan.Max, column: colNumber, result: vector.IntegerType, fewest: 1, compute: func(v []any) any { return v[len(v)-1] }},
	{function: plan.Max, column: colKey, result: vector.IntegerType, fewest: 1, compute: func(v []any) any { return v[len(v)-1] }},
	{function: plan.Min, column: colFloat, result: vector.FloatType, fewest: 1, compute: func(v []any) any { return v[0] }},
	{function: plan.VarSamp, column: colFloat, result: vector.FloatType, fewest: 2, compute: func(v []any) any {
		n, sum, squares := float64(len(v)), sumOf[float64](v), 0.0
		for _, x := range v {
			squares += x.(float64) * x.(float64)
		}
		return (n*squares - sum*sum) / (n * (n - 1))
	}},
	{function: plan.BitAnd, column: colNumber, result: vector.IntegerType, fewest: 1, compute: foldBits(func(a, b int64) int64 { return a & b })},
	{function: plan.BitOr, column: colNumber, result: vector.IntegerType, fewest: 1, compute: foldBits(func(a, b int64) int64 { return a | b })},
	{function: plan.BitXor, column: colNumber, result: vector.IntegerType, fewest: 1, compute: foldBits(func(a, b int64) int64 { return a ^ b })},
	{function: plan.ListAgg, column: colText, result: vector.VarcharType, constant: vector.VarcharValue("|"), compute: func(v []any) any {
		var parts []string
		for _, part := range v {
			parts = append(parts, part.(string))
		}
		return strings.Join(parts, "|")
	}},
	{function: plan.PercentileCont, column: colNumber, result: vector.NumberType(38, 1), constant: half, fewest: 1, compute: func(v []any) any {
		return 5 * (v[(len(v)-1)/2].(int64) + v[len(v)/2].(int64))
	}},
	{function: plan.PercentileDisc, column: colText, result: vector.VarcharType, constant: quarter, fewest: 1, compute: func(v []any) any {
		return v[(len(v)+3)/4-1]
	}},
	{function: plan.Mode, column: colNumber, result: vector.IntegerType, fewest: 1, compute: func(v []any) any {
		best, counts := v[0], map[any]int{}
		for _, value := range v {
			if counts[value]++; counts[value] > counts[best] {
				best = value
			}
		}
		return best
	}},
}

func (n naiveAggregate) call(m *maker, input plan.Node, distinct bool) plan.AggregateCall {
	arg := input.Columns()[n.column]
	call := plan.AggregateCall{Function: n.function, Args: []expr.Column{arg}, Distinct: distinct, Constant: n.constant, Result: m.New("A", n.result)}
	if n.constant != (vector.Value{}) {
		call.Order = []plan.SortKey{{Column: arg}}
	}
	return call
}

func (n naiveAggregate) over(group []row, distinct bool) any {
	var values []any
	for _, r := range group {
		if r[n.column] != nil {
			values = append(values, r[n.column])
		}
	}
	slices.SortFunc(values, compareCells)
	if distinct {
		values = slices.Compact(values)
	}
	if len(values) < n.fewest {
		return nil
	}
	return n.compute(values)
}

// compareCells puts NULL last.
func compareCells(a, b any) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	default:
		return cmp.Compare(a.(string), b.(string))
	}
}

// groupRows groups by the first columns, and outputs those and what results returns.
func groupRows(rows []row, keys int, results func(group []row) row) []row {
	if keys == 0 {
		return []row{results(rows)}
	}
	groups := map[string][]row{}
	for _, r := range rows {
		spelling := fmt.Sprintf("%#v", r[:keys])
		groups[spelling] = append(groups[spelling], r)
	}
	var out []row
	for _, group := range groups {
		out = append(out, slices.Concat(group[0][:keys], results(group)))
	}
	return out
}

func checkAggregates(t *testing.T, keys int, distinct bool, aggregates ...naiveAggregate) {
	var m maker
	scan := m.scan(0)
	node := &plan.Aggregate{Input: scan, Keys: scan.Output[:keys]}
	for _, aggregate := range aggregates {
		node.Calls = append(node.Calls, aggregate.call(&m, scan, distinct && aggregate.function != plan.Mode))
	}
	checkAgainstModel(t, node, func(tables [][]row) []row {
		return groupRows(tables[0], keys, func(group []row) (results row) {
			for i, aggregate := range aggregates {
				results = append(results, aggregate.over(group, node.Calls[i].Distinct))
			}
			return results
		})
	})
}

func TestAggregateEqualsRecomputation(t *testing.T) {
	for keys := range 3 {
		for _, distinct := range []bool{false, true} {
			t.Run(fmt.Sprintf("all at once, %d keys, distinct %t", keys, distinct), func(t *testing.T) {
				checkAggregates(t, keys, distinct, naiveAggregates...)
			})
		}
	}
	for _, aggregate := range naiveAggregates {
		t.Run(aggregate.function.String(), func(t *testing.T) { checkAggregates(t, 1, false, aggregate) })
	}
	t.Run("DISTINCT", func(t *testing.T) { checkAggregates(t, 2, false) })
}

func TestFirstKeepsANullArgument(t *testing.T) {
	var m maker
	scan := m.scan(0)
	checkAgainstModel(t, &plan.Aggregate{Input: scan, Keys: scan.Output[:1], Calls: []plan.AggregateCall{{
		Function: plan.First, Args: []expr.Column{scan.Output[colText]},
		Order: []plan.SortKey{{Column: scan.Output[colNumber]}}, Result: m.New("A", vector.VarcharType),
	}}}, func(tables [][]row) []row {
		return groupRows(tables[0], 1, func(group []row) row {
			return row{slices.MinFunc(group, func(a, b row) int {
				return cmp.Or(compareCells(a[colNumber], b[colNumber]), compareCells(a[colText], b[colText]))
			})[colText]}
		})
	})
}

// The join asks for only some groups, of which the source then yields all the rows.
func TestAggregateUnderAJoin(t *testing.T) {
	var m maker
	scan, count := m.scan(0), naiveAggregates[0]
	counts := &plan.Aggregate{Input: scan, Keys: scan.Output[:1], Calls: []plan.AggregateCall{count.call(&m, scan, false)}}
	checkAgainstModel(t, m.join(plan.InnerJoin, counts, m.scan(1)), func(tables [][]row) []row {
		counted := groupRows(tables[0], 1, func(group []row) row { return row{count.over(group, false)} })
		return nestedLoopJoin(plan.InnerJoin, counted, tables[1], equalKeys)
	})
}

func TestTakingAwayTheExtremesDoesNotScanTheGroup(t *testing.T) {
	var m maker
	scan := m.scan(0)
	node := &plan.Aggregate{Input: scan, Keys: scan.Output[:1]}
	for _, aggregate := range naiveAggregates {
		if aggregate.function != plan.ListAgg {
			node.Calls = append(node.Calls, aggregate.call(&m, scan, false))
		}
	}
	v := newView(node, 1<<30, 1)
	rows := manyRows(10_000, func(i int64) row { return row{int64(1), fmt.Sprintf("%05d", i), i, float64(i)} })
	v.mustStep(t, changeOf(rows))
	stats := v.mustStep(t, changeOf([]weightedRow{{rows[0].row, -1}, {rows[len(rows)-1].row, -1}}))
	require.Less(t, stats.EntriesRead, int64(100))
}
