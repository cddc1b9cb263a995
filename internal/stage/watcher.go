package stage

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

const (
	// pollInterval is how often a store is looked at on the real clock.
	pollInterval = 250 * time.Millisecond
	// restFactor makes a poll that found nothing to do rest so many times as long as it
	// took, which bounds the share of a core that a huge or broken store costs.
	restFactor = 10
	// quietPeriod is how long a file in a folder must have been left alone to count as whole.
	quietPeriod = time.Second
)

// Watcher is the agenda.Source that polls the stores of pipes and directory tables. Under
// a manual clock it polls wherever the clock stops, before whatever else is due there.
type Watcher struct {
	// Watched returns the ids of the objects to poll. It must be cheap.
	Watched func() []uint64
	// Poll does an object's work, and reports whether there was any.
	Poll func(ctx context.Context, id uint64) (busy bool, err error)
	// Manual says that the clock is a manual one.
	Manual bool

	running sync.WaitGroup
	mu      sync.Mutex
	polls   map[uint64]*poll
}

type poll struct {
	id        uint64
	running   bool
	notBefore time.Time
	err       error
}

// Next implements agenda.Source.
func (w *Watcher) Next(after time.Time) time.Time {
	if w.Manual || len(w.Watched()) == 0 {
		return time.Time{}
	}
	return after.Truncate(pollInterval).Add(pollInterval)
}

// Run implements agenda.Source. The failure of a poll is kept for Err, and the next one tries again.
func (w *Watcher) Run(ctx context.Context, _, _ time.Time) error {
	for _, p := range w.claim() {
		if w.Manual {
			w.run(ctx, p)
		} else {
			w.running.Go(func() { w.run(ctx, p) })
		}
	}
	return nil
}

// claim returns the polls that may start, and forgets the objects that are no longer watched.
func (w *Watcher) claim() (due []*poll) {
	watched := w.Watched()
	w.mu.Lock()
	defer w.mu.Unlock()
	polls := make(map[uint64]*poll, len(watched))
	for _, id := range watched {
		p := cmp.Or(w.polls[id], &poll{id: id})
		if polls[id] = p; w.Manual || !p.running && !time.Now().Before(p.notBefore) {
			p.running, due = true, append(due, p)
		}
	}
	w.polls = polls
	return due
}

func (w *Watcher) run(ctx context.Context, p *poll) {
	start := time.Now()
	var busy bool
	var err error
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		rest := pollInterval / 2
		if !busy {
			rest = max(rest, min(time.Minute, restFactor*time.Since(start)))
		}
		p.running, p.notBefore, p.err = false, time.Now().Add(rest), err
	}()
	defer sqlerr.Recover(&err)
	busy, err = w.Poll(ctx, p.id)
}

// Wait implements agenda.Source.
func (w *Watcher) Wait() { w.running.Wait() }

// Err returns the failure of an object's last poll, if it had one.
func (w *Watcher) Err(id uint64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p := w.polls[id]; p != nil {
		return p.err
	}
	return nil
}

var draftSuffixes = []string{".tmp", ".part", ".partial", ".crdownload", ".filepart"}

// IsDraft reports whether a file in a folder is empty, or has a name that programs give one until it is whole.
func IsDraft(store Store, info Info) bool {
	_, inFolder := store.(Folder)
	name := path.Base(info.Path)
	return inFolder && (info.Size == 0 || name[0] == '.' || slices.Contains(draftSuffixes, strings.ToLower(path.Ext(name))))
}

// IsWhole guesses whether the program that puts a file in a folder has finished with it.
func (w *Watcher) IsWhole(store Store, info Info) bool {
	_, inFolder := store.(Folder)
	return !IsDraft(store, info) && (!inFolder || w.Manual || time.Since(info.Modified).Abs() >= quietPeriod)
}
