package storage

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBlockCacheKeepsOnlyTheColumnsRead(t *testing.T) {
	const rows = 10_000
	f := newItems(t, Options{BlockRows: 1000}, rows)
	all := Read{Table: items, Fields: []uint32{kID, sID}}

	require.Len(t, f.keys(), rows)
	require.Less(t, f.blocks.used, int(f.info(items).Bytes/2), "the text is most of a block")

	for range 2 {
		require.Equal(t, itemRows(0, rows).Columns, f.scan(all).Columns)
		require.GreaterOrEqual(t, f.blocks.used, int(f.info(items).Bytes))
	}
}

func TestClearingATableLeavesTheBlockCacheEmpty(t *testing.T) {
	const rows = 10_000
	f := newItems(t, Options{BlockRows: 1000}, rows)
	snapshot := f.Snapshot()
	defer snapshot.Close()
	f.write(func(tx *Tx) {
		deleted, err := tx.Clear(t.Context(), snapshot, items)
		require.NoError(t, err)
		require.EqualValues(t, rows, deleted)
		require.Zero(t, f.blocks.used)
	})
}

func TestBlockCacheStaysWithinItsBudget(t *testing.T) {
	const rows = 10_000
	f := newItems(t, Options{BlockRows: 100}, rows)
	for _, budget := range []int{int(f.info(items).Bytes / 4), 1} {
		f.restart()
		f.blocks.budget = budget
		for range 20 {
			require.Equal(t, itemRows(0, rows).Columns, f.scan(Read{Table: items, Fields: []uint32{kID, sID}}).Columns)
			require.Equal(t, itemRows(0, rows).Columns[0].Ints, f.keys())
			require.LessOrEqual(t, f.blocks.used, budget)
		}
	}
}
