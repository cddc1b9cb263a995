package storage

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func TestWriteFailsIfItsTableIsAlteredOrDropped(t *testing.T) {
	for name, interfere := range map[string]func(*Tx){
		"altered": func(tx *Tx) { require.NoError(t, tx.Define(t.Context(), items, Schema{Columns: itemSchema.Columns})) },
		"dropped": func(tx *Tx) { tx.Drop(items) },
	} {
		f := newItems(t, Options{}, 3)
		tx := f.Begin()
		require.NoError(t, tx.Insert(t.Context(), items, itemRows(3, 4)))
		f.write(interfere)
		require.ErrorIs(t, tx.Commit(t.Context()), sqlerr.Conflict, name)
	}
}

func TestChangeOfKeyDoesNotLoseAConcurrentInsert(t *testing.T) {
	f := newItems(t, Options{}, 2)
	tx := f.Begin()
	require.NoError(t, tx.Define(t.Context(), items, Schema{Columns: itemSchema.Columns, Key: []uint32{sID}}))
	f.insert(2, 3)
	require.ErrorIs(t, tx.Commit(t.Context()), sqlerr.Conflict)
	require.Equal(t, []int64{0, 1, 2}, f.keys())
}

func TestDropLeavesNoKeys(t *testing.T) {
	f := newItems(t, Options{BlockRows: 100}, 1000)
	f.write(func(tx *Tx) {
		require.NoError(t, tx.Define(t.Context(), items, Schema{Columns: itemSchema.Columns, Key: itemSchema.Key, Timestamped: true}))
	})
	f.insert(0, 1)
	f.write(func(tx *Tx) {
		require.NoError(t, (&pageStore{tx: tx, prefix: stateSpace.key(items)}).Put([]byte("k"), []byte("v")))
	})
	for _, space := range tableSpaces {
		require.Positive(t, f.count(space), space)
	}
	f.write(func(tx *Tx) { tx.Drop(items) })
	for _, space := range tableSpaces {
		require.Zero(t, f.count(space), space)
	}
}

func newDerived(t *testing.T, n int) *fixture {
	f := newFixture(t, Options{BlockRows: 100})
	f.write(func(tx *Tx) {
		require.NoError(t, tx.Define(t.Context(), items, Schema{Columns: itemSchema.Columns, Key: []uint32{kID}, Derived: true, Identity: []uint32{kID}}))
		require.NoError(t, tx.Apply(t.Context(), items, itemRows(0, n)))
	})
	return f
}

func TestReplacingADerivedTableLogsOnlyDifferences(t *testing.T) {
	f := newDerived(t, 1000)
	before := f.Snapshot()
	defer before.Close()
	f.write(func(tx *Tx) {
		_, err := tx.Clear(t.Context(), before, items)
		require.NoError(t, err)
		require.NoError(t, tx.Apply(t.Context(), items, itemRows(1, 1001)))
	})
	after := f.Snapshot()
	defer after.Close()
	change := changesSince(t, after, Read{Table: items, Fields: []uint32{kID}}, before.Version())
	require.Equal(t, []int64{0, 1000}, change.Columns[0].Ints)
	require.Equal(t, []int64{-1, 1}, change.Weights)

	missing, extra, err := after.Compare(t.Context(), items, func(emit func(*vector.Batch) error) error { return emit(itemRows(4, 1003)) })
	require.NoError(t, err)
	require.Equal(t, []int64{2, 3}, []int64{missing, extra})
}

func TestChangeThatDoesNotMatchADerivedTableIsRefused(t *testing.T) {
	f := newDerived(t, 1000)
	other := itemRows(5, 6)
	other.Columns[1].Strings[0] = "other"
	for name, change := range map[string]*vector.Batch{
		"a missing row":           itemRows(1000, 1001).Negate(),
		"a missing row of many":   itemRows(900, 1001).Negate(),
		"a row with other values": other.Negate(),
		"a second row of one key": other,
	} {
		tx := f.Begin()
		require.NoError(t, tx.Apply(t.Context(), items, change))
		require.ErrorIs(t, tx.Commit(t.Context()), ErrMismatch, name)
	}
	require.Len(t, f.keys(), 1000)
}

func TestLocksTimeOutAndBreakDeadlocks(t *testing.T) {
	f, ctx := newFixture(t, Options{}), t.Context()
	first, second := f.Begin(), f.Begin()
	require.NoError(t, first.Lock(ctx, 1, 0))
	require.NoError(t, second.Lock(ctx, 2, 0))
	require.ErrorContains(t, second.Lock(ctx, 1, 0), "lock timeout")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	require.ErrorIs(t, second.Lock(cancelled, 1, NoTimeout), context.Canceled)

	// Whichever closes the cycle is refused, and its rollback lets the other through.
	outcomes := make(chan error)
	for table, tx := range map[uint64]*Tx{2: first, 1: second} {
		go func() {
			err := tx.Lock(ctx, table, NoTimeout)
			tx.Rollback()
			outcomes <- err
		}()
	}
	require.ErrorContains(t, errors.Join(<-outcomes, <-outcomes), "deadlock")
	require.Empty(t, f.locks.held)
}

// Writers move one unit at a time between rows, beside background folds.
func TestReadersSeeOnlyWholeCommits(t *testing.T) {
	const rows = 64
	f := newItems(t, Options{BlockRows: 16, Clock: clock.Real{}}, rows)
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			for i := range 60 {
				assert.NoError(t, moveUnit(t, f, int32(i)))
				var total int64
				keys := f.keys()
				for _, k := range keys {
					total += k
				}
				assert.Len(t, keys, rows)
				assert.EqualValues(t, rows*(rows-1)/2, total)
			}
		})
	}
	running.Wait()
}

func moveUnit(t *testing.T, f *fixture, from int32) error {
	tx := f.Begin()
	defer tx.Rollback()
	if err := tx.Lock(t.Context(), items, time.Minute); err != nil {
		return err
	}
	pair := f.scan(Read{Table: items, Fields: []uint32{kID, sID, RowID, kID, sID}}).Gather([]int32{from, from + 2})
	pair.Columns[3].Ints[0]--
	pair.Columns[3].Ints[1]++
	if err := tx.Update(t.Context(), items, pair); err != nil {
		return err
	}
	return tx.Commit(t.Context())
}
