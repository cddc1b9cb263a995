package incremental_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

var rankings = []plan.WindowFunction{plan.RowNumber, plan.Rank, plan.DenseRank}

type topKCase struct {
	ranking       plan.WindowFunction
	keys          int
	order         ordering
	offset, count int64
	withRank      bool
}

func (c topKCase) plan() *plan.TopK {
	var m maker
	scan := m.scan(0)
	node := &plan.TopK{Input: scan, Partition: scan.Output[:c.keys], Order: c.order.keys(scan), Ranking: c.ranking, Offset: c.offset, Count: c.count}
	if c.withRank {
		node.Rank = m.New("RANK", vector.IntegerType)
	}
	return node
}

func (c topKCase) model(tables [][]row) (kept []row) {
	for _, partition := range c.order.partitions(tables[0], c.keys) {
		for i, r := range partition {
			rank := c.order.rank(c.ranking, partition, i)
			if rank-c.offset > c.count {
				break
			}
			if c.withRank {
				r = slices.Concat(r, row{rank})
			}
			if rank > c.offset {
				kept = append(kept, r)
			}
		}
	}
	return kept
}

func TestTopKEqualsRecomputation(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, ranking := range rankings {
		for _, limits := range [][2]int64{{0, 0}, {0, 1}, {0, 3}, {2, 2}, {2, plan.NoLimit}} {
			for _, withRank := range []bool{false, true} {
				order := ordering{{colNumber, allOrders[random.IntN(4)]}, {colKey, allOrders[random.IntN(4)]}}[:random.IntN(3)]
				c := topKCase{ranking, random.IntN(2), order, limits[0], limits[1], withRank}
				t.Run(fmt.Sprint(c), func(t *testing.T) { checkAgainstModel(t, c.plan(), c.model) })
			}
		}
	}
}

// watchedSource notes the most memory that is reserved while it is read.
type watchedSource struct {
	*memorySource
	view *view
	peak int64
}

func (s *watchedSource) Read(ctx context.Context, read incremental.Read, emit func(*vector.Batch) error) error {
	return s.memorySource.Read(ctx, read, func(batch *vector.Batch) error {
		s.peak = max(s.peak, s.view.scratch.Used())
		return emit(batch)
	})
}

func TestOneOffTopKHoldsLittle(t *testing.T) {
	const rows = 30_000
	change := manyRows(rows, func(i int64) row { return row{i % 3, fmt.Sprintf("%0100d", i), i / 7, 0.0} })
	var table []row
	for _, r := range change {
		table = append(table, r.row)
	}
	for i, ranking := range rankings {
		for j, order := range allOrders {
			limits := [][2]int64{{2, 9}, {0, 1}}[j/2]
			c := topKCase{ranking, i % 2, ordering{{colNumber, order}}, limits[0], limits[1], true}
			v := newView(c.plan(), 1<<30, 1)
			source := &watchedSource{memorySource: changeOf(change), view: v}
			require.Equal(t, bagOf(c.model([][]row{table})), v.oneOff(t, source), c)
			require.Less(t, source.peak, int64(100*rows/4), c)
		}
	}
}

func TestTopKReadsOnlyTheHeadOfAPartition(t *testing.T) {
	rows := manyRows(10_000, func(i int64) row { return row{i % 2, "", i / 1000, float64(i)} })
	for _, ranking := range rankings {
		for _, limits := range [][2]int64{{0, 1}, {0, 3}, {3, plan.NoLimit}} {
			v := newView(topKCase{ranking, 1, ordering{{colNumber, descending}}, limits[0], limits[1], false}.plan(), 1<<30, 1)
			v.mustStep(t, changeOf(rows))
			stats := v.mustStep(t, changeOf([]weightedRow{{rows[len(rows)-1].row, -1}, {rows[0].row, -1}}))
			require.Less(t, stats.EntriesRead, int64(50), "%s %v", ranking, limits)
		}
	}
}

func TestTopKWithCrowdsOfTies(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := topKCase{rankings[1+seed%2], 0, ordering{{column: colKey}}, random.Int64N(3), []int64{1, 2, 12, plan.NoLimit}[random.IntN(4)], seed%4 < 2}
		v := newView(c.plan(), 1<<30, 1)
		var table []row
		for step := range 12 {
			var change []weightedRow
			if table, change = changeAtRandom(random, table); step%4 == 0 {
				for range 30 {
					r := randomRow(random)
					table, change = append(table, r), append(change, weightedRow{r, 1})
				}
			}
			v.mustStep(t, changeOf(change))
			require.Equal(t, bagOf(c.model([][]row{table})), v.output, "seed %d, step %d", seed, step)
		}
	}
}
