package refresh

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

const sums = "SELECT k, SUM(v) AS v FROM t GROUP BY k"

func (d *database) createDiamond() {
	d.create("TOP", sums)
	d.create("L", "SELECT k, v FROM top WHERE v > 0")
	d.create("R", "SELECT k, v * 2 AS v FROM top")
	d.create("BOTTOM", "SELECT r.k, r.v - 2 * COALESCE(l.v, 0) AS v FROM r LEFT JOIN l ON l.k = r.k")
}

func TestGraphRefreshesEachTableOnceAtOneDataTimestamp(t *testing.T) {
	d := newDatabase(t)
	d.createDiamond()
	d.insert(1, 10, 2, -5)
	d.advanceDays(1)
	records, err := d.Refresh(t.Context(), d.id("BOTTOM"), d.id("L"))
	require.NoError(t, err)
	require.Len(t, records, 4)
	for _, record := range records {
		require.Equal(t, Incremental, record.Action)
		require.Equal(t, d.clock.Now(), record.DataTimestamp)
	}
	require.Equal(t, "1:0 2:-10", d.rows("BOTTOM"))
}

func TestIdleRefreshReadsSyncsAndPlansNothing(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 10)
	d.createDiamond()
	d.refresh("BOTTOM")
	d.advanceDays(1)
	work, planned := d.store.Stats(), d.planned.Load()
	require.Equal(t, NoData, d.refresh("BOTTOM").Action)
	require.Equal(t, work, d.store.Stats())
	require.Equal(t, planned, d.planned.Load())
	require.Equal(t, d.clock.Now(), d.history(d.id("TOP"))[0].DataTimestamp)
}

func TestAppendedRowsTouchOnlyTheEndOfAKeylessTable(t *testing.T) {
	series := func(from, to int64) (pairs []int64) {
		for k := from; k < to; k++ {
			pairs = append(pairs, k, k%7)
		}
		return pairs
	}
	d := newDatabase(t)
	d.insert(series(0, 1000)...)
	d.create("COPIED", "SELECT k, v FROM t")
	d.insert(series(1000, 1010)...)
	before := d.store.Stats().BlocksRead
	require.EqualValues(t, 10, d.refresh("COPIED").Inserted)
	require.EqualValues(t, 2, d.store.Stats().BlocksRead-before, "one of the source's log, and the table's last")
}

func TestRestartGoesOnIncrementally(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 10, 1, 5, 2, 7)
	d.create("S", sums)
	d.insert(1, 1)
	require.NoError(t, d.store.Close())
	d.open()
	record := d.refresh("S")
	require.Equal(t, []any{Incremental, int64(1), int64(1), int64(1)}, []any{record.Action, record.RowsRead, record.Inserted, record.Deleted})
	require.Equal(t, "1:16 2:7", d.rows("S"))
}

func TestFullRefreshPassesOnOnlyDifferences(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 10, 1, 10, 2, 7)
	require.NoError(t, d.tryCreate("F", catalog.Dynamic{Query: "SELECT k, v FROM t", Mode: catalog.Full}))
	d.create("S", "SELECT k, SUM(v) AS v FROM f GROUP BY k")
	d.overwrite(1, 10, 2, 7)
	require.EqualValues(t, 1, d.refresh("S").RowsRead)
	require.Equal(t, Full, d.history(d.id("F"))[0].Action)
	require.Equal(t, "1:10 2:7", d.rows("S"))
}

func TestFailedRefreshChangesNothingButTheHistory(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 5)
	d.create("Q", "SELECT k, (10 / SUM(v))::INT AS v FROM t GROUP BY k")
	d.create("BELOW", "SELECT k, v FROM q")
	d.create("BESIDE", sums)
	d.insert(1, -5, 2, 10)
	_, err := d.Refresh(t.Context(), d.id("BELOW"), d.id("BESIDE"))
	require.ErrorIs(t, err, sqlerr.Data)
	require.ErrorContains(t, err, "dynamic table Q")
	for name, state := range map[string]State{"Q": Failed, "BELOW": UpstreamFailed, "BESIDE": Succeeded} {
		require.Equal(t, state, d.history(d.id(name))[0].State, name)
	}
	require.Equal(t, "1:2", d.rows("Q"))

	d.insert(1, 1)
	require.Equal(t, Incremental, d.refresh("BELOW").Action)
	require.Equal(t, "1:10 2:1", d.rows("BELOW"))
}

func TestCancelledRefreshChangesNothing(t *testing.T) {
	d := newDatabase(t)
	d.create("S", sums)
	d.insert(1, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := d.Refresh(ctx, d.id("S"))
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, Cancelled, d.history(d.id("S"))[0].State)
	require.Empty(t, d.rows("S"))
}

func TestReplacedSourceReinitializes(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 10, 2, 20)
	d.create("S", sums)
	d.createSource()
	d.insert(2, 20, 3, 30)
	record := d.refresh("S")
	require.Equal(t, []any{Reinitialize, int64(1), int64(1)}, []any{record.Action, record.Inserted, record.Deleted})
	d.insert(1, 1)
	require.Equal(t, Incremental, d.refresh("S").Action)
	require.Equal(t, "1:1 2:20 3:30", d.rows("S"))
}

func TestCheckFindsAndRefreshMendsALostRow(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 10, 2, 20)
	d.create("S", sums)
	d.overwrite(1, 11, 2, 20)
	check := func() []int64 {
		missing, extra, err := d.Check(t.Context(), d.id("S"))
		require.NoError(t, err)
		return []int64{missing, extra}
	}
	require.Equal(t, []int64{0, 0}, check(), "the source is read as it was at the data timestamp")

	tx := d.store.Begin()
	require.NoError(t, tx.Apply(t.Context(), uint64(d.id("S")), numbers(1, 10).Negate()))
	require.NoError(t, tx.Commit(t.Context()))
	require.Equal(t, []int64{1, 0}, check())
	require.Equal(t, Reinitialize, d.refresh("S").Action)
	require.Equal(t, "1:11 2:20", d.rows("S"))
}

func TestLaggingTableHoldsTheLogUntilItsExtensionEnds(t *testing.T) {
	d := newDatabase(t)
	d.create("S", sums)
	for _, test := range []struct {
		days   int
		action Action
	}{{13, Incremental}, {15, Reinitialize}} {
		d.insert(1, 1)
		d.advanceDays(test.days)
		d.TrimLogs(t.Context())
		require.Equal(t, test.action, d.refresh("S").Action)
	}
	require.Equal(t, "1:2", d.rows("S"))
}

func TestUpstreamThatStandsAloneIsReadAsItIs(t *testing.T) {
	d := newDatabase(t)
	require.NoError(t, d.tryCreate("S", catalog.Dynamic{Query: sums, Mode: catalog.Incremental, Scheduler: "DISABLE", InitializeOnSchedule: true}))
	below := catalog.Dynamic{Query: "SELECT k, v FROM s", Mode: catalog.Incremental}
	require.ErrorContains(t, d.tryCreate("BELOW", below), "not initialized")
	d.insert(1, 1)
	d.refresh("S")
	d.insert(1, 1)
	require.NoError(t, d.tryCreate("BELOW", below))
	require.Equal(t, "1:1", d.rows("BELOW"))
}

func TestHistoryIsBoundedAndOutlivesItsTable(t *testing.T) {
	d := newDatabase(t)
	d.create("S", sums)
	for range HistoryLimit + 4 {
		d.refresh("S")
	}
	id := d.id("S")
	history := d.history(id)
	require.Len(t, history, HistoryLimit)
	require.Equal(t, []int64{HistoryLimit + 5, 6}, []int64{history[0].Number, history[HistoryLimit-1].Number})
	d.create("S", sums)
	require.Len(t, d.history(id), HistoryLimit)
}

// BOTTOM has a row that is not 0 only if L and R were read at different data timestamps.
func TestOverlappingGraphsStayConsistentUnderWrites(t *testing.T) {
	d := newDatabase(t)
	d.insert(1, 1)
	d.createDiamond()
	var running sync.WaitGroup
	for _, name := range []string{"L", "R", "BOTTOM", "BOTTOM"} {
		running.Go(func() {
			for range 15 {
				d.insert(1, 1)
				_, err := d.Refresh(t.Context(), d.id(name))
				assert.NoError(t, err)
				assert.Equal(t, "1:0", d.rows("BOTTOM"))
			}
		})
	}
	running.Wait()
	d.refresh("TOP")
	require.Equal(t, "1:61", d.rows("TOP"))
}
