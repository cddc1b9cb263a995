package incremental_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// The size of TPC-H's orders at scale factor 1.
const benchOrders, benchCustomers = 1_500_000, 100_000

// orders yields the orders from start up to end, and takes back those from gone up to goneEnd.
type orders struct{ start, end, gone, goneEnd int64 }

func (o orders) Read(_ context.Context, _ incremental.Read, emit func(*vector.Batch) error) error {
	for _, part := range [][3]int64{{o.start, o.end, 1}, {o.gone, o.goneEnd, -1}} {
		for id := part[0]; id < part[1]; {
			batch := vector.NewBatch(tableTypes)
			for ; id < part[1] && batch.Len() < vector.BatchSize; id++ {
				hash := int64(rand.NewPCG(uint64(id), 0).Uint64() >> 1)
				key, text, day, price := batch.Columns[0], batch.Columns[1], batch.Columns[2], batch.Columns[3]
				key.Ints, text.Strings = append(key.Ints, hash%benchCustomers), append(text.Strings, "O")
				day.Ints, price.Floats = append(day.Ints, hash>>20%2400), append(price.Floats, float64(id))
				batch.Weights = append(batch.Weights, part[2])
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func BenchmarkOrderedOperators(b *testing.B) {
	byDay := ordering{{colNumber, descending}}
	window := func(add func(*windowCase)) plan.Node {
		w := &windowCase{order: byDay}
		scan := w.scan(0)
		w.node = &plan.Window{Input: scan, Partition: scan.Output[:1], Order: byDay.keys(scan)}
		add(w)
		return w.node
	}
	sliding := func(aggregate naiveAggregate) plan.Node {
		return window(func(w *windowCase) { w.addAggregate(aggregate, false, w.frame(false, -2, 0)) })
	}
	for name, root := range map[string]plan.Node{
		"latest":    topKCase{plan.RowNumber, 1, byDay, 0, 1, false}.plan(),
		"top 10":    topKCase{plan.RowNumber, 0, byDay, 0, 10, false}.plan(),
		"rank":      window(func(w *windowCase) { w.addRanking(plan.Rank) }),
		"lag":       window(func(w *windowCase) { w.addLag(1, false) }),
		"sum":       sliding(naiveAggregateOf(plan.Sum)),
		"float sum": sliding(naiveAggregates[2]),
		"max":       sliding(naiveAggregateOf(plan.Max)),
		"median":    sliding(naiveAggregateOf(plan.PercentileCont)),
	} {
		run := func(b *testing.B, v *view, step incremental.Step) {
			step.Env, step.Scratch = &expr.Env{}, v.scratch
			_, err := incremental.Run(context.Background(), root, step, func(*vector.Batch) error { return nil })
			require.NoError(b, err)
		}
		refresh := func(b *testing.B, v *view, change orders) {
			state := arrangement.NewState(v.store, v.cache, v.scratch)
			defer state.Close()
			run(b, v, incremental.Step{Source: change, State: state, Initial: change.start == 0})
			require.NoError(b, state.Flush())
		}
		b.Run(name+"/once", func(b *testing.B) {
			for b.Loop() {
				run(b, newView(root, 256<<20, 0), incremental.Step{Source: orders{end: benchOrders}})
			}
		})
		b.Run(name+"/refresh", func(b *testing.B) {
			const changed = benchOrders / 1000
			v := newView(root, 256<<20, 0)
			refresh(b, v, orders{end: benchOrders})
			for gone := int64(0); b.Loop(); gone += changed {
				refresh(b, v, orders{benchOrders + gone, benchOrders + gone + changed, gone, gone + changed})
			}
		})
	}
}
