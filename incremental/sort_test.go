package incremental_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// ordering sorts rows by some of their columns.
type ordering []orderedColumn

type orderedColumn struct {
	column int
	vector.Order
}

var (
	descending = vector.Order{Descending: true, NullsFirst: true}
	allOrders  = []vector.Order{{}, descending, {Descending: true}, {NullsFirst: true}}
)

func (o ordering) keys(input plan.Node) (keys []plan.SortKey) {
	for _, c := range o {
		keys = append(keys, plan.SortKey{Column: input.Columns()[c.column], Order: c.Order})
	}
	return keys
}

func compareIn(order vector.Order, a, b any) int {
	flipped := order.Descending
	if a == nil || b == nil {
		flipped = order.NullsFirst
	}
	if flipped {
		return compareCells(b, a)
	}
	return compareCells(a, b)
}

func (o ordering) compare(a, b row) int {
	for _, c := range o {
		if order := compareIn(c.Order, a[c.column], b[c.column]); order != 0 {
			return order
		}
	}
	return 0
}

// sorted breaks ties by the whole row.
func (o ordering) sorted(rows []row) []row {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(a, b row) int { return slices.CompareFunc(a, b, compareCells) })
	slices.SortStableFunc(rows, o.compare)
	return rows
}

// partitions groups rows by their first columns, and sorts each group.
func (o ordering) partitions(rows []row, keys int) (partitions [][]row) {
	groupRows(o.sorted(rows), keys, func(group []row) row {
		partitions = append(partitions, group)
		return nil
	})
	return partitions
}

// rank returns the rank of the i-th row of a sorted partition.
func (o ordering) rank(ranking plan.WindowFunction, partition []row, i int) int64 {
	switch ranking {
	case plan.Rank:
		i = slices.IndexFunc(partition, func(r row) bool { return o.compare(r, partition[i]) == 0 })
	case plan.DenseRank:
		i = len(slices.CompactFunc(slices.Clone(partition[:i+1]), func(a, b row) bool { return o.compare(a, b) == 0 })) - 1
	}
	return int64(i + 1)
}

func TestSortEmitsInOrderWithinAnyBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var rows []row
	change := manyRows(20_000, func(i int64) row {
		rows = append(rows, randomRow(random))
		rows[i][colFloat] = float64(random.IntN(1000))
		return rows[i]
	})
	for i, order := range allOrders {
		var m maker
		scan, by := m.scan(0), ordering{{colText, order}, {colNumber, allOrders[3-i]}}
		v := newView(&plan.Sort{Input: scan, Order: by.keys(scan)}, int64(i%2)<<30, 2)
		var got []row
		step := incremental.Step{Env: &expr.Env{}, Source: changeOf(change), Scratch: v.scratch, Workers: v.workers}
		_, err := incremental.Run(context.Background(), v.root, step, func(batch *vector.Batch) error {
			for i, weight := range batch.Weights {
				got = append(got, slices.Repeat([]row{rowOf(batch.Row(i))}, int(weight))...)
			}
			return nil
		})
		require.NoError(t, err)
		require.True(t, slices.EqualFunc(by.sorted(rows), got, slices.Equal), "order %+v", by)
		require.Zero(t, v.scratch.Used())
	}
}
