package storage

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/vector"
)

// work returns what a call adds to the store's counts.
func (f *fixture) work(call func()) Stats {
	before := f.Stats()
	call()
	after := f.Stats()
	return Stats{after.RowsRead - before.RowsRead, after.BlocksRead - before.BlocksRead, after.KeysRead - before.KeysRead, after.Syncs - before.Syncs}
}

func TestConstraintsSeekAndSkip(t *testing.T) {
	f := newItems(t, Options{BlockRows: 100}, 10_000)
	f.deleteKeys(5001, 5050)
	for name, test := range map[string]struct {
		column     uint32
		constraint vector.Constraint
		want       Stats
	}{
		"one key":       {kID, vector.OneOf([]vector.Value{number(777)}), Stats{RowsRead: 1, BlocksRead: 1}},
		"several keys":  {kID, vector.OneOf([]vector.Value{number(5), number(7), number(9050)}), Stats{RowsRead: 3, BlocksRead: 2}},
		"a deleted key": {kID, vector.OneOf([]vector.Value{number(5050)}), Stats{BlocksRead: 1, KeysRead: 1}},
		"a range":       {kID, vector.Constraint{Low: new(number(150)), High: new(number(349))}, Stats{RowsRead: 200, BlocksRead: 3}},
		"no key":        {kID, vector.OneOf(nil), Stats{}},
		"another column": {
			sID, vector.OneOf([]vector.Value{vector.VarcharValue("item 000777")}), Stats{RowsRead: 100, BlocksRead: 1, KeysRead: 2},
		},
	} {
		read := Read{Table: items, Fields: []uint32{kID, sID}, Constraints: map[uint32]vector.Constraint{test.column: test.constraint}}
		require.Equal(t, test.want, f.work(func() { f.scan(read) }), name)
	}
}

func TestSmallWritesAndTheirChangesReadNoBlocksOfTheTable(t *testing.T) {
	f := newItems(t, Options{}, 10_000)
	since := f.info(items).Version
	require.Equal(t, Stats{Syncs: 2}, f.work(func() {
		f.insert(50, 53)
		f.insert(9000, 9001)
	}))
	snapshot := f.Snapshot()
	defer snapshot.Close()
	require.Equal(t, Stats{RowsRead: 4, BlocksRead: 2}, f.work(func() {
		require.Equal(t, []int64{50, 51, 52, 9000}, changesSince(t, snapshot, Read{Table: items, Fields: []uint32{kID}}, since).Columns[0].Ints)
	}))
}

func TestRecentEntriesAreFolded(t *testing.T) {
	f := newItems(t, Options{BlockRows: 100}, 1000)
	for k := range 300 {
		f.insert(k, k+1)
		if k%50 == 0 {
			f.restart()
		}
	}
	require.Less(t, f.count(recentSpace), 100)
	require.Len(t, f.keys(), 1300)
}

func TestBackgroundFoldKeepsRowsAndOpenSnapshots(t *testing.T) {
	f := newItems(t, Options{BlockRows: 100, Clock: clock.Real{}}, 1000)
	f.stopFolder()
	for k := range 30 {
		f.insert(k, k+1)
	}
	before, read := f.Snapshot(), Read{Table: items, Fields: []uint32{kID, sID, RowID}}
	defer before.Close()
	require.Equal(t, 30, f.count(recentSpace))
	require.Zero(t, f.work(func() { f.foldWritten(t.Context()) }).Syncs)
	require.Zero(t, f.count(recentSpace))
	require.Equal(t, scanAll(t, before, read), f.scan(read))
}

func BenchmarkScan(b *testing.B) {
	const rows = 1 << 20
	snapshot := newItems(b, Options{}, rows).Snapshot()
	defer snapshot.Close()
	for b.Loop() {
		require.NoError(b, snapshot.Scan(b.Context(), Read{Table: items, Fields: []uint32{kID, RowID}}, func(*vector.Batch) error { return nil }))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
}
