package arrangement

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTemporarySortsMoreThanItsBudget(t *testing.T) {
	const n, writers, budget = 40000, 4, 64 << 10
	db := newDatabase(256, 0, budget)
	a := db.scratch.Temporary()
	numbers := rand.New(rand.NewPCG(1, 1)).Perm(n)
	var group sync.WaitGroup
	for part := range writers {
		group.Go(func() {
			w := a.Writer()
			for _, i := range numbers[part*n/writers : (part+1)*n/writers] {
				w.Add(numberKey(i), 1, nil)
			}
		})
	}
	group.Wait()
	require.NoError(t, a.Seal())
	require.LessOrEqual(t, db.scratch.Used(), int64(budget))
	require.Positive(t, a.Stats().BytesSpilled)

	var keys [][]byte
	c := a.Change()
	for ok := c.First(); ok; ok = c.Next() {
		keys = append(keys, c.Key())
	}
	a.Close()
	require.Len(t, keys, n)
	for i, key := range keys {
		require.Equal(t, numberKey(i), key)
	}
	require.Zero(t, db.scratch.Used())
	require.Zero(t, db.openFiles.Load())
}

func TestCursorsShareASmallCache(t *testing.T) {
	const n = 5000
	db := newDatabase(256, 8<<10, 1<<30)
	db.fill(t, n)
	db.refresh(t, func(a *Arrangement) {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				c := a.Before()
				for _, i := range rand.Perm(n) {
					assert.True(t, c.Find(numberKey(i)))
				}
			})
		}
		group.Wait()
	})
	require.LessOrEqual(t, db.cache.Used(), int64(8<<10))
}

func TestSmallChangesStaySmall(t *testing.T) {
	const n, steps = 50000, 2000
	db := newDatabase(256, 1<<30, 1<<30)
	db.fill(t, n)
	var written int64
	for i := range steps {
		stats := db.refresh(t, func(a *Arrangement) { a.Writer().Add(numberKey(i*7919%n), 1, nil) })
		require.LessOrEqual(t, stats.Runs, int64(maxRuns))
		written += stats.EntriesWritten
	}
	require.Less(t, written/steps, int64(12))
}

func TestDeletingTheMinimumDoesNotSlowDown(t *testing.T) {
	const n = 4000
	db := newDatabase(256, 1<<30, 1<<30)
	db.fill(t, n)
	var stats Stats
	for i := range n {
		stats = db.refresh(t, func(a *Arrangement) {
			c := a.Before()
			require.True(t, c.First())
			require.Equal(t, numberKey(i), c.Key())
			a.Writer().Add(c.Key(), -1, nil)
		})
		require.Less(t, stats.EntriesRead, int64(100))
	}
	require.Zero(t, stats.Entries)
	require.Equal(t, 1, db.store.Len(), "only the manifest is left")
}

func TestPrefixBoundsTheWalkOverCancelledEntries(t *testing.T) {
	db := newDatabase(256, 1<<30, 1<<30)
	db.fill(t, 5000)
	db.refresh(t, func(a *Arrangement) {
		w := a.Writer()
		for i := range 1000 {
			w.Add(numberKey(i), -1, nil)
		}
	})
	stats := db.refresh(t, func(a *Arrangement) { require.False(t, a.Before().SeekPrefix(numberKey(3))) })
	require.Equal(t, int64(1), stats.EntriesRead)
}

// watchedStore counts reads, and fails them once err is set.
type watchedStore struct {
	Store
	gets int
	err  error
}

func (s *watchedStore) Get(key []byte) ([]byte, error) {
	if s.gets++; s.err != nil {
		return nil, s.err
	}
	return s.Store.Get(key)
}

func TestWarmStateReadsOnlyItsManifest(t *testing.T) {
	db := newDatabase(256, 1<<30, 1<<30)
	db.fill(t, 5000)
	store := &watchedStore{Store: db.store}
	a, err := NewState(store, db.cache, db.scratch).Open(0)
	require.NoError(t, err)
	c, key := a.Before(), numberKey(1234)
	require.True(t, c.Find(key))
	require.Equal(t, 1, store.gets)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for ok := c.Seek(key); ok; {
			ok = c.Next()
		}
	}))
}

func TestFailuresAreReported(t *testing.T) {
	failure := errors.New("disk failed")
	db := newDatabase(256, 0, 0)
	db.fill(t, 1000)

	t.Run("reading a page", func(t *testing.T) {
		store := &watchedStore{Store: db.store}
		a, err := NewState(store, db.cache, db.scratch).Open(0)
		require.NoError(t, err)
		store.err = failure
		c := a.Before()
		require.False(t, c.First())
		require.ErrorIs(t, c.Err(), failure)
	})
	t.Run("a missing page", func(t *testing.T) {
		require.NoError(t, db.store.Delete(storeKey(0, 0, 0)))
		db.refresh(t, func(a *Arrangement) {
			c := a.Before()
			require.False(t, c.First())
			require.ErrorIs(t, c.Err(), ErrCorrupt)
		})
	})
	t.Run("spilling", func(t *testing.T) {
		a := NewScratch(0, func() (File, error) { return nil, failure }).Temporary()
		defer a.Close()
		a.Writer().Add([]byte("key"), 1, nil)
		require.ErrorIs(t, a.Seal(), failure)
	})
	t.Run("reading before Seal", func(t *testing.T) {
		c := db.scratch.Temporary().After()
		require.False(t, c.First())
		require.ErrorIs(t, c.Err(), errNotSealed)
	})
}
