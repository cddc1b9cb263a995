package warehouse

import (
	"context"
	"slices"
	"sync"
)

// Pools are the warehouses of one database. They are safe for concurrent use.
type Pools struct {
	size func(name string) int

	mu    sync.Mutex
	pools map[string]*pool
}

type pool struct {
	name  string
	busy  int
	queue []*Worker
}

// NewPools returns pools that ask size how many workers they have.
func NewPools(size func(name string) int) *Pools {
	return &Pools{size: size, pools: map[string]*pool{}}
}

// Worker is a place in a pool, from queueing for it until Leave.
type Worker struct {
	pools *Pools
	pool  *pool
	// admitted is closed when the worker leaves the queue to run.
	admitted chan struct{}
	// counted says that it is among the pool's busy ones, which it is not while it has loans.
	counted, left bool
	loans         int
}

// Queue joins the queue of a pool. Call Await and, whatever that returns, Leave.
func (p *Pools) Queue(name string) *Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pools[name] == nil {
		p.pools[name] = &pool{name: name}
	}
	w := &Worker{pools: p, pool: p.pools[name], admitted: make(chan struct{})}
	w.pool.queue = append(w.pool.queue, w)
	p.admit(w.pool)
	return w
}

// Resized admits the work that a pool has gained room for.
func (p *Pools) Resized() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pool := range p.pools {
		p.admit(pool)
	}
}

// Load returns how much work a pool is running, and how much is queued.
func (p *Pools) Load(name string) (running, queued int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pool := p.pools[name]; pool != nil {
		return pool.busy, len(pool.queue)
	}
	return 0, 0
}

func (p *Pools) admit(pool *pool) {
	for len(pool.queue) > 0 && pool.busy < p.size(pool.name) {
		w := pool.queue[0]
		pool.queue = pool.queue[1:]
		w.count(w.loans == 0)
		close(w.admitted)
	}
}

func (w *Worker) count(counted bool) {
	switch {
	case counted && !w.counted:
		w.pool.busy++
	case !counted && w.counted:
		w.pool.busy--
	}
	w.counted = counted
}

// change runs edit under the lock, and then fills the pool.
func (w *Worker) change(edit func()) {
	w.pools.mu.Lock()
	defer w.pools.mu.Unlock()
	edit()
	w.pools.admit(w.pool)
}

type workerKey struct{}

// Await waits for the worker's turn, and returns the context to run the work in.
func (w *Worker) Await(ctx context.Context) (context.Context, error) {
	select {
	case <-w.admitted:
		return context.WithValue(ctx, workerKey{}, w), nil
	case <-ctx.Done():
		return ctx, context.Cause(ctx)
	}
}

// Leave frees the worker, or its place in the queue.
func (w *Worker) Leave() {
	w.change(func() {
		w.left = true
		w.count(false)
		w.pool.queue = slices.DeleteFunc(w.pool.queue, func(queued *Worker) bool { return queued == w })
	})
}

// Lend frees the worker of ctx, if it has one, for as long as a child of its work has not ended.
// The parent goes on meanwhile, so reclaim cannot wait: call it before the child leaves, whose place it then takes.
func Lend(ctx context.Context) (reclaim func()) {
	w, has := ctx.Value(workerKey{}).(*Worker)
	if !has {
		return func() {}
	}
	w.lend()
	return func() { w.change(w.repay) }
}

// Yield frees the worker of ctx, if it has one, before a wait. Afterwards resume waits for it at the head of the queue.
func Yield(ctx context.Context) (resume func()) {
	w, has := ctx.Value(workerKey{}).(*Worker)
	if !has {
		return func() {}
	}
	w.lend()
	return func() {
		// A stand-in queues, since several goroutines of one piece of work may be resuming.
		standIn := &Worker{pools: w.pools, pool: w.pool, admitted: make(chan struct{})}
		defer standIn.Leave()
		w.change(func() {
			if w.loans > 1 || w.left {
				close(standIn.admitted)
			} else {
				w.pool.queue = slices.Insert(w.pool.queue, 0, standIn)
			}
		})
		_, _ = standIn.Await(ctx) // Work that was cancelled has only to end.
		w.change(w.repay)
	}
}

func (w *Worker) lend() {
	w.change(func() {
		w.loans++
		w.count(false)
	})
}

func (w *Worker) repay() {
	w.loans--
	w.count(w.loans == 0 && !w.left)
}
