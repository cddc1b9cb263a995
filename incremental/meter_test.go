package incremental_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

func TestStatsCountEachOperator(t *testing.T) {
	var m maker
	scan := m.scan(0)
	distinct := &plan.Aggregate{Input: scan, Keys: scan.Output[:1]}
	join := m.join(plan.InnerJoin, distinct, m.scan(1))
	v := newView(join, 1<<30, 1)
	state := arrangement.NewState(v.store, v.cache, v.scratch)
	defer state.Close()
	rows := manyRows(12, func(i int64) row { return row{i % 3, "", i, 0.0} })
	step := incremental.Step{Source: changeOf(rows, rows[:2]), State: state, Initial: true, Scratch: v.scratch}
	stats, err := incremental.Run(context.Background(), join, step, v.output.addBatch)
	require.NoError(t, err)
	require.NoError(t, state.Flush())

	operators := stats.Operators()
	for i := range operators {
		require.Equal(t, operators[i].StateEntries > 0, operators[i].StateBytes > 0)
		operators[i].Time, operators[i].StateBytes = 0, 0
	}
	require.Equal(t, []incremental.OperatorStats{
		{Node: join, RowsIn: 3 + 2, RowsOut: 2, StateEntries: 3 + 2},
		{Node: distinct, Depth: 1, RowsIn: 12, RowsOut: 3, StateEntries: 3},
		{Node: scan, Depth: 2, RowsOut: 12},
		{Node: join.Right, Depth: 1, RowsOut: 2},
	}, operators)
	require.EqualValues(t, 14, stats.RowsRead)
}
