package incremental_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/temporal"
)

// seconds is the clock as a small number, and NULL when that is 4.
var seconds = expr.Boxed("SECONDS", nil, vector.IntegerType, expr.ReadsClock, func(env *expr.Env, _ []vector.Value) (vector.Value, error) {
	if env.Now.Unix() == 4 {
		return vector.NullValue(vector.IntegerType), nil
	}
	return vector.IntValue(vector.IntegerType, env.Now.Unix()), nil
})

// checkAsTimePasses compares the maintained plan with one-off runs of root, as tables and the clock move at random.
func checkAsTimePasses(t *testing.T, root plan.Node, wantClockFilters int) {
	t.Helper()
	maintained, clockFilters := temporal.Maintain(root), 0
	plan.Walk(maintained, func(node plan.Node) {
		if _, ok := node.(*plan.ClockFilter); ok {
			clockFilters++
		}
	})
	require.Equal(t, wantClockFilters, clockFilters, plan.Format(maintained))

	random := rand.New(rand.NewPCG(1, 0))
	v, plain, tables := newView(maintained, 1<<10, 2), newView(root, 1<<30, 1), make([][]row, 2)
	for step := range 150 {
		changes := make([][]weightedRow, len(tables))
		for id := range tables {
			tables[id], changes[id] = changeAtRandom(random, tables[id])
		}
		v.now = time.Unix(random.Int64N(8)-2, 0)
		plain.now = v.now
		v.mustStep(t, changeOf(changes...))
		require.Equal(t, plain.oneOff(t, changeOf(wholeTables(tables)...)), v.output, "step %d", step)
	}
}

func TestClockFiltersEqualRecomputation(t *testing.T) {
	var m maker
	scan := m.scan(0)
	k, n := scan.Output[colKey], scan.Output[colNumber]
	is := func(left expr.Expr, op expr.CompareOp, right expr.Expr) expr.Expr {
		return must(expr.Compare(op, left, right))
	}
	of := func(left expr.Expr, op expr.ArithmeticOp, right expr.Expr) expr.Expr {
		return must(expr.Arithmetic(op, left, right))
	}
	for name, test := range map[string]struct {
		predicate    expr.Expr
		clockFilters int
	}{
		"one bound":         {is(n, expr.Gt, seconds), 1},
		"equality":          {is(seconds, expr.IsNotDistinct, n), 1},
		"between":           {must(expr.Between(n, of(seconds, expr.Subtract, expr.Int(2)), seconds)), 1},
		"two keys":          {expr.And(is(n, expr.Le, seconds), expr.Or(expr.IsNull(k), is(k, expr.Gt, seconds))), 2},
		"difference":        {is(of(seconds, expr.Subtract, n), expr.Lt, k), 1},
		"guarded division":  {expr.And(is(n, expr.Ne, expr.Int(0)), is(of(k, expr.Divide, n), expr.Lt, seconds)), 1},
		"division in an OR": {expr.Or(is(n, expr.Eq, expr.Int(0)), is(of(k, expr.Divide, n), expr.Lt, seconds)), 0},
		"either key":        {expr.Or(is(n, expr.Gt, seconds), is(k, expr.Gt, seconds)), 0},
		"product":           {is(of(seconds, expr.Multiply, n), expr.Lt, k), 0},
		"no column":         {is(seconds, expr.Lt, expr.Int(2)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			checkAsTimePasses(t, &plan.Filter{Input: scan, Predicate: test.predicate}, test.clockFilters)
		})
	}
}

func TestClockInAJoinOrAProjectionEqualsRecomputation(t *testing.T) {
	for _, kind := range joinKinds {
		var m maker
		join := m.join(kind, m.scan(0), m.scan(1))
		gap := must(expr.Arithmetic(expr.Subtract, join.Left.Columns()[colNumber], join.Right.Columns()[colNumber]))
		join.Condition = must(expr.Compare(expr.Lt, gap, seconds))
		projected, _ := plan.WithColumn(join, seconds, &m.ColumnMaker)
		checkAsTimePasses(t, projected, map[plan.JoinKind]int{plan.InnerJoin: 1}[kind])
	}
}

func TestPassingTimeReadsOnlyTheRowsThatCross(t *testing.T) {
	var m maker
	scan := m.scan(0)
	v := newView(temporal.Maintain(&plan.Filter{Input: scan, Predicate: must(expr.Compare(expr.Gt, scan.Output[colNumber], seconds))}), 1<<30, 1)
	v.now = time.Unix(5000, 0)
	v.mustStep(t, changeOf(manyRows(10_000, func(i int64) row { return row{i, "", i, 0.0} })))
	v.now = v.now.Add(10 * time.Second)
	require.Less(t, v.mustStep(t, changeOf(nil)).EntriesRead, int64(15))
	require.Len(t, v.output, 10_000-5011)
}

func TestExpiryRetractsAndForgetsRows(t *testing.T) {
	var m maker
	scan, random := m.scan(0), rand.New(rand.NewPCG(1, 0))
	n, v := scan.Output[colNumber], newView(nil, 1<<10, 2)
	var rows []row
	bound := vector.IntValue(vector.IntegerType, -4)
	for step := range 100 {
		last := bound
		bound = vector.IntValue(vector.IntegerType, int64(step/10-3))
		predicate := expr.Or(expr.IsNull(n), must(expr.Compare(expr.Ge, n, expr.Constant(bound))))
		v.root = &plan.Expiry{Input: scan, Predicate: predicate, Key: n, Expired: []plan.Interval{{Low: last, High: bound}}}
		var change []weightedRow
		rows, change = changeAtRandom(random, rows)
		v.mustStep(t, changeOf(change))
		require.Equal(t, bagOf(slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
			return compareCells(r[colNumber], bound.Int.Int64()) < 0
		})), v.output, "step %d", step)
	}
}
