package arrangement

import (
	"bytes"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// database is what outlives a refresh.
type database struct {
	store     *MemoryStore
	cache     *Cache
	scratch   *Scratch
	openFiles atomic.Int64
}

func newDatabase(pageSize int, cacheBudget, scratchBudget int64) *database {
	db := &database{store: &MemoryStore{}, cache: NewCache(cacheBudget)}
	db.scratch = NewScratch(scratchBudget, func() (File, error) {
		db.openFiles.Add(1)
		return &memoryFile{db: db}, nil
	})
	db.scratch.pageSize = pageSize
	return db
}

// refresh runs one successful step on arrangement 0.
func (db *database) refresh(t testing.TB, step func(*Arrangement)) Stats {
	t.Helper()
	state := NewState(db.store, db.cache, db.scratch)
	defer state.Close()
	a, err := state.Open(0)
	require.NoError(t, err)
	step(a)
	require.NoError(t, state.Flush())
	return state.Stats()
}

// fill stores the keys from 0 to n-1.
func (db *database) fill(t testing.TB, n int) {
	db.refresh(t, func(a *Arrangement) {
		w := a.Writer()
		for i := range n {
			w.Add(numberKey(i), 1, nil)
		}
	})
}

func numberKey(i int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(i)) }

type memoryFile struct {
	db   *database
	mu   sync.Mutex
	data []byte
}

func (f *memoryFile) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.data = append(f.data, p...)
	return len(p), nil
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *memoryFile) Close() error {
	f.db.openFiles.Add(-1)
	return nil
}
