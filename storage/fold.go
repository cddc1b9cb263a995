package storage

import (
	"context"
	"errors"
	"sync"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// foldsAtOnce bounds how long a commit can wait for a fold of its table.
const foldsAtOnce = 2

// folder folds segments in the background, once a fifth of their rows have changed.
type folder struct {
	stop    context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{}
	// written holds the ids of the tables that may have segments due.
	written sync.Map
}

func (s *Store) startFolder() {
	ctx, stop := context.WithCancel(context.Background())
	s.folder.stop, s.folder.wake = stop, make(chan struct{}, 1)
	if s.manualClock {
		return
	}
	s.folder.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-s.folder.wake:
				s.foldWritten(ctx)
			}
		}
	})
}

func (s *Store) stopFolder() {
	s.folder.stop()
	s.folder.running.Wait()
}

// foldsInCommit returns how many due segments a commit of some rows folds itself.
// With no background, that is enough to keep up and few enough not to stall.
func (s *Store) foldsInCommit(rows int64) int {
	if !s.manualClock {
		return 0
	}
	return 1 + int(8*rows)/s.options.BlockRows
}

func (s *Store) scheduleFold(table uint64) {
	s.folder.written.Store(table, nil)
	select {
	case s.folder.wake <- struct{}{}:
	default:
	}
}

// foldWritten gives each table one turn, and schedules another for those that need it.
func (s *Store) foldWritten(ctx context.Context) {
	for id := range s.folder.written.Range {
		s.folder.written.Delete(id)
		switch folded, err := s.fold(ctx, id.(uint64)); {
		case err == nil && folded:
			s.scheduleFold(id.(uint64))
		case err != nil && ctx.Err() == nil:
			s.options.Logger.Error("cannot rewrite a table's blocks", "table", id, "error", err)
		}
	}
}

// fold rewrites a few of a table's due segments, and reports whether it found any.
// The rows stay the same, so the commit needs no sync.
func (s *Store) fold(ctx context.Context, id uint64) (folded bool, err error) {
	defer sqlerr.Recover(&err)
	snapshot := s.Snapshot()
	t := snapshot.tables.find(id)
	snapshot.Close()
	if t == nil || len(s.dueSegments(t)) == 0 {
		return false, nil
	}
	if err := t.editing.acquire(ctx); err != nil {
		return false, err
	}
	defer t.editing.release()
	snapshot = s.Snapshot()
	defer snapshot.Close()
	if t = snapshot.tables.find(id); t == nil {
		return false, nil
	}
	writes := &staged{spill: s.newSpill()}
	defer writes.discard()
	e := newEditor(snapshot, t, writes)
	defer e.close()
	for _, position := range s.dueSegments(t) {
		if err := e.replace(ctx, position, rowsort.Over(nil)); err != nil {
			return false, err
		}
	}
	if err := e.finish(); err != nil {
		return false, err
	}
	err = s.sequence(writes, unsynced, func(c *commit) error { return c.install(&tableWrite{base: t, next: e.next, edited: true}) })
	if errors.Is(err, sqlerr.Conflict) {
		return true, nil // The table was altered or dropped meanwhile, so look again.
	}
	return true, err
}

func (s *Store) dueSegments(t *table) (positions []int) {
	for i := 0; i < len(t.segments) && len(positions) < foldsAtOnce; i++ {
		if segment := t.segments[i]; segment.recent.Load() >= segment.foldAt(s.options.BlockRows) {
			positions = append(positions, i)
		}
	}
	return positions
}
