package incremental_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

var randomWindows = flag.Uint64("windows", 300, "number of random windows to compare with recomputation")

func (w *windowCase) randomFrame(random *rand.Rand) plan.Frame {
	isRange, steps := random.IntN(2) == 0, append([]int{0, 0}, edgeSteps...)
	if isRange && len(w.order) != 1 {
		steps = []int{0}
	}
	start, end := steps[random.IntN(len(steps))], steps[random.IntN(len(steps))]
	if start > end && random.IntN(8) > 0 {
		start, end = end, start
	}
	if random.IntN(3) == 0 {
		start = unboundedPreceding
	}
	if random.IntN(4) == 0 {
		end = unboundedFollowing
	}
	return w.frame(isRange, start, end)
}

func randomWindow(random *rand.Rand) *windowCase {
	order := ordering{{colAxis, allOrders[random.IntN(4)]}, {colText, allOrders[random.IntN(4)]}}[:[]int{0, 1, 1, 1, 1, 2}[random.IntN(6)]]
	w := newWindowCase([]axis{numberAxis, numberAxis, monthAxis}[random.IntN(3)], random.IntN(2), order)
	for range 1 + random.IntN(5)/2 {
		switch kind, flag := random.IntN(20), random.IntN(2) == 0; {
		case kind < 3:
			w.addRanking(rankings[kind])
		case kind < 4:
			w.addDistributions(1 + random.IntN(30))
		case kind < 5:
			w.addMinBy(w.randomFrame(random))
		case kind < 7:
			w.addLag(random.IntN(7)-3, flag)
		case kind < 12:
			w.addNth([]int{1, -1, 3, -3}[random.IntN(4)], flag, w.randomFrame(random))
		default:
			w.addAggregate(naiveAggregates[random.IntN(len(naiveAggregates))], random.IntN(4) == 0, w.randomFrame(random))
		}
	}
	return w
}

// changeFew is changeAtRandom for a window's table. It leaves most rows out of the change's reach.
func (w *windowCase) changeFew(random *rand.Rand, table []row, insertions int) ([]row, []weightedRow) {
	var change []weightedRow
	for range min(len(table), []int{0, 1, 1, 2, 5, 30}[random.IntN(6)]) {
		i := random.IntN(len(table))
		change, table = append(change, weightedRow{table[i], -1}), slices.Delete(table, i, i+1)
	}
	for range insertions {
		var at any
		if random.IntN(15) > 0 {
			at = w.axis.random(random)
		}
		r, copies := w.axis.extend(randomRow(random), at), []int{1, 1, 1, 1, 1, 1, 2, 6}[random.IntN(8)]
		if r[colKey] = []any{nil, int64(1), int64(1)}[random.IntN(3)]; random.IntN(3) == 0 {
			r[colNumber] = nil
		}
		if len(table) > 0 && random.IntN(8) == 0 {
			r = table[random.IntN(len(table))]
		}
		change, table = append(change, weightedRow{r, int64(copies)}), append(table, slices.Repeat([]row{r}, copies)...)
	}
	return table, change
}

func TestWindowEqualsRecomputation(t *testing.T) {
	for seed := range *randomWindows {
		random := rand.New(rand.NewPCG(seed, 0))
		w := randomWindow(random)
		v := newView(w.node, []int64{1 << 30, 8 << 10, 0}[seed%3], 1)
		var table []row
		var change []weightedRow
		for step, insertions := 0, 40; step < 8; step, insertions = step+1, random.IntN(4) {
			table, change = w.changeFew(random, table, insertions)
			v.mustStep(t, w.source(change))
			require.Equal(t, bagOf(w.model(table)), v.output, "seed %d, step %d", seed, step)
		}
		require.Equal(t, v.output, v.oneOff(t, w.source(wholeTables([][]row{table})[0])), "one-off, seed %d", seed)
		require.Zero(t, v.scratch.Used(), "memory still reserved")
	}
}

// A month from 30 March at noon is later than a month from 31 March at dawn, either way.
func TestFramesThatStepBack(t *testing.T) {
	var table []row
	for _, at := range []string{"02-28 06", "03-29 12", "03-30 12", "03-31 03", "04-30 06"} {
		table = append(table, monthAxis.extend(row{nil, at, nil, nil}, must(time.Parse("2006-01-02 15", "2026-"+at)).UnixNano()))
	}
	for _, order := range allOrders[:2] {
		for _, ends := range [][2]int{{-1, 0}, {0, 1}} {
			w := newWindowCase(monthAxis, 0, ordering{{colAxis, order}})
			w.addAggregate(naiveAggregateOf(plan.ListAgg), false, w.frame(true, ends[0], ends[1]))
			for i, deleted := range table {
				v := newView(w.node, 1<<30, 1)
				v.mustStep(t, w.source(wholeTables([][]row{table})[0]))
				v.mustStep(t, w.source([]weightedRow{{deleted, -1}}))
				require.Equal(t, bagOf(w.model(slices.Delete(slices.Clone(table), i, i+1))), v.output, "%+v %v without %v", order, ends, deleted)
			}
		}
	}
}

func TestAListTakesTheWindowsOrder(t *testing.T) {
	w := newWindowCase(numberAxis, 0, ordering{{colAxis, descending}})
	call := plan.AggregateCall{Function: plan.ListAgg, Args: []expr.Column{w.column(colText)}, Constant: vector.VarcharValue("")}
	w.add(plan.WindowCall{Function: plan.OverFrame, Aggregate: &call, Frame: w.frame(false, -1, 1)}, vector.VarcharType,
		func(_ []row, i int) any { return []string{"dc", "dcb", "cba", "ba"}[i] })
	var table []row
	for i, text := range []string{"a", "b", "c", "d"} {
		table = append(table, numberAxis.extend(row{nil, text, nil, nil}, int64(i)))
	}
	require.Equal(t, bagOf(w.model(table)), newView(w.node, 1<<30, 1).oneOff(t, w.source(wholeTables([][]row{table})[0])))
}

func naiveAggregateOf(function plan.AggregateFunction) naiveAggregate {
	return naiveAggregates[slices.IndexFunc(naiveAggregates, func(n naiveAggregate) bool { return n.function == function })]
}

func seriesRow(i int64) row { return numberAxis.extend(row{int64(1), fmt.Sprint(i % 10), i, 0.0}, i) }

func TestWindowRereadsOnlyWhatAChangeCanAffect(t *testing.T) {
	const rows, middle, last = 5000, 2500, 4999
	over := func(function plan.AggregateFunction, isRange bool, start, end int) func(*windowCase) {
		return func(w *windowCase) { w.addAggregate(naiveAggregateOf(function), false, w.frame(isRange, start, end)) }
	}
	nth := func(n, start, end int) func(*windowCase) {
		return func(w *windowCase) { w.addNth(n, true, w.frame(false, start, end)) }
	}
	for name, c := range map[string]struct {
		add     func(*windowCase)
		deleted int64
	}{
		"LAG":                {func(w *windowCase) { w.addLag(1, false) }, middle},
		"LEAD IGNORE NULLS":  {func(w *windowCase) { w.addLag(-2, true) }, middle},
		"sliding SUM":        {over(plan.Sum, false, -3, 3), middle},
		"sliding MEDIAN":     {over(plan.PercentileCont, false, -3, 0), middle},
		"MAX over a range":   {over(plan.Max, true, -3, 1), middle},
		"filling forward":    {nth(-1, unboundedPreceding, 0), middle},
		"filling backward":   {nth(1, 0, unboundedFollowing), middle},
		"FIRST_VALUE":        {nth(1, unboundedPreceding, unboundedFollowing), middle},
		"LAST_VALUE":         {nth(-1, unboundedPreceding, unboundedFollowing), middle},
		"MIN of a partition": {over(plan.Min, false, unboundedPreceding, unboundedFollowing), middle},
		"running SUM":        {over(plan.Sum, true, unboundedPreceding, 0), last - 10},
		"running MAX":        {over(plan.Max, false, unboundedPreceding, 0), last - 10},
		"ROW_NUMBER":         {func(w *windowCase) { w.addRanking(plan.RowNumber) }, last - 10},
		"DENSE_RANK":         {func(w *windowCase) { w.addRanking(plan.DenseRank) }, last - 10},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWindowCase(numberAxis, 1, ordering{{column: colAxis}})
			c.add(w)
			v := newView(w.node, 1<<30, 1)
			v.mustStep(t, w.source(manyRows(rows, seriesRow)))
			stats := v.mustStep(t, w.source([]weightedRow{{seriesRow(c.deleted), -1}}))
			require.Less(t, stats.EntriesRead, int64(200))
		})
	}
}

// With pages of four rows, whatever reads a frame again must read the arrangement again.
func TestWideFramesAreNotQuadratic(t *testing.T) {
	const rows, width = 2000, 500
	for _, function := range []plan.AggregateFunction{plan.Sum, plan.Min, plan.PercentileCont, plan.Mode} {
		w := newWindowCase(numberAxis, 0, ordering{{column: colAxis}})
		w.addAggregate(naiveAggregateOf(function), false, w.frame(false, -width, width))
		v, table := newView(w.node, 0, 1), manyRows(rows, seriesRow)
		require.Less(t, v.mustStep(t, w.source(table)).EntriesRead, int64(6*rows), function)

		var everyThird []weightedRow
		for i := 0; i < rows; i += 3 {
			everyThird = append(everyThird, weightedRow{table[i].row, -1})
		}
		require.Less(t, v.mustStep(t, w.source(everyThird)).EntriesRead, int64(20*rows), function)
	}
}
