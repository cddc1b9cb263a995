package python

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
)

const (
	// idleLimit is how long a worker waits for work. It is real time, whatever the database's clock.
	idleLimit = 10 * time.Minute
	// maxDefinitions is how many bodies a worker runs before a new one takes its place, since Python cannot unload them.
	maxDefinitions = 256
)

var errClosed = sqlerr.New(sqlerr.Invalid, "the database is closed")

// pool keeps workers between requests.
type pool struct {
	options Options

	mu sync.Mutex
	// all is nil once the pool has closed. The idle ones are in the order in which they became so.
	all    map[*worker]bool
	idle   []*worker
	reaper *time.Timer
}

// tradeOf is the same for routines that can share a worker. Python has one table of modules, so they must import the same files.
func tradeOf(f *udf.Function) string { return fmt.Sprint(f.IsProcedure, f.Imported) }

// environmentOf returns a worker's variables. The engine's own override those that only tune it.
func environmentOf(f *udf.Function) []string {
	// glibc would give the memory of each batch back to the system, and fault it in again for the next.
	tuning := []string{"MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=67108864"}
	if !f.IsProcedure { // Functions have a worker for each core already.
		tuning = append(tuning, "OMP_NUM_THREADS=1")
	}
	// One seed for hashes gives sets the same order in every worker.
	return slices.Concat(tuning, os.Environ(), []string{"PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1", "PYTHONUTF8=1"})
}

// acquire returns a worker for a routine, which is the caller's alone until it calls release.
func (p *pool) acquire(f *udf.Function) (*worker, error) {
	trade := tradeOf(f)
	for w := p.takeIdle(trade); w != nil; w = p.takeIdle(trade) {
		if !w.hasExited() {
			return w, nil
		}
		p.retire(w)
	}
	folder, err := p.unpack(f.Imported)
	if err != nil {
		return nil, err
	}
	w, err := startWorker(p.options.Interpreter, folder, environmentOf(f), p.options.Logger)
	if err != nil {
		return nil, err
	}
	w.trade = trade
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		w.kill()
		return nil, errClosed
	}
	p.all[w] = true
	return w, nil
}

// takeIdle prefers the worker that worked last, so that the others grow old and go.
func (p *pool) takeIdle(trade string) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.idle) {
		if w.trade == trade {
			p.idle = slices.Delete(p.idle, i, i+1)
			return w
		}
	}
	return nil
}

func (p *pool) release(w *worker) {
	if !w.settled || len(w.known) >= maxDefinitions {
		p.retire(w)
		return
	}
	p.mu.Lock()
	w.idleSince, p.idle = time.Now(), append(p.idle, w)
	p.mu.Unlock()
	p.trim()
}

// trim retires the workers that have been idle for too long, or are too many.
func (p *pool) trim() {
	p.mu.Lock()
	var spare []*worker
	for len(p.idle) > 4+2*runtime.GOMAXPROCS(0) || len(p.idle) > 0 && time.Since(p.idle[0].idleSince) >= idleLimit {
		spare, p.idle = append(spare, p.idle[0]), p.idle[1:]
	}
	if len(p.idle) > 0 && p.all != nil {
		p.reaper.Reset(idleLimit - time.Since(p.idle[0].idleSince))
	}
	p.mu.Unlock()
	for _, w := range spare {
		p.retire(w)
	}
}

func (p *pool) retire(w *worker) {
	w.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.all, w)
}

// Close kills every worker, and returns once they are gone.
func (p *pool) Close() {
	p.mu.Lock()
	all := p.all
	p.all, p.idle = nil, nil
	p.reaper.Stop()
	p.mu.Unlock()
	for w := range all {
		w.kill()
	}
}

// unpack copies files to a new folder. For no files it makes none, and returns "".
func (p *pool) unpack(files []catalog.ImportedFile) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	folder, err := os.MkdirTemp("", "dyntab-imports-")
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if err := p.copyImport(file, folder); err != nil {
			return "", errors.Join(sqlerr.Explain(err, "import "+file.Name), os.RemoveAll(folder))
		}
	}
	return folder, nil
}

func (p *pool) copyImport(file catalog.ImportedFile, folder string) error {
	to, err := os.Create(filepath.Join(folder, filepath.Base(file.Name)))
	if err != nil {
		return err
	}
	return errors.Join(p.options.CopyImport(to, file), to.Close())
}
