package arrangement

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// Cache keeps the pages and fences of a database's stored arrangements in
// memory from one refresh to the next. It is safe for concurrent use.
//
// A run points straight at its cached pages, so a hit takes no lock. To make
// room, a clock hand sweeps over the runs and evicts the pages that were not
// read since it last came by. A run's fences go after its last page.
type Cache struct {
	budget int64
	// lent is the part of the budget that a Scratch has reserved.
	lent atomic.Int64
	used atomic.Int64 // changes only under mu

	mu    sync.Mutex
	runs  map[uint64]*contents
	clock list.List // of *contents; the hand is on the first
	hand  int       // the page that the hand is on
}

// NewCache returns a cache that holds about budget bytes.
func NewCache(budget int64) *Cache {
	return &Cache{budget: budget, runs: map[uint64]*contents{}}
}

// Used returns the number of bytes in the cache.
func (c *Cache) Used() int64 { return c.used.Load() }

func (c *Cache) room() int64 { return c.budget - c.lent.Load() }

func (c *Cache) hasFree(n int64) bool { return c.Used()+n <= c.room() }

// lend gives up n bytes of the budget, or takes them back if n is negative.
func (c *Cache) lend(n int64) {
	if c.lent.Add(n); n > 0 && !c.hasFree(0) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.makeRoom()
	}
}

func (c *Cache) find(identity uint64) *contents {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.runs[identity]
}

// addRun adds r with the pages that it has in memory.
func (c *Cache) addRun(r *contents) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.register(r)
	for i := range r.pages {
		if p := r.pages[i].Load(); p != nil {
			c.used.Add(p.size())
			r.resident++
		}
	}
	c.makeRoom()
}

func (c *Cache) addPage(r *contents, i int, p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !r.pages[i].CompareAndSwap(nil, p) {
		return
	}
	c.register(r)
	c.used.Add(p.size())
	r.resident++
	c.makeRoom()
}

func (c *Cache) removeRun(r *contents) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range r.pages {
		c.evict(r, i)
	}
	c.unregister(r)
}

func (c *Cache) register(r *contents) {
	if r.element == nil {
		r.element = c.clock.PushBack(r)
		c.runs[r.identity] = r
		c.used.Add(r.overhead())
	}
}

func (c *Cache) unregister(r *contents) {
	if r.element == nil {
		return
	}
	if r.element == c.clock.Front() {
		c.hand = 0
	}
	if c.runs[r.identity] == r {
		delete(c.runs, r.identity)
	}
	c.clock.Remove(r.element)
	r.element = nil
	c.used.Add(-r.overhead())
}

func (c *Cache) evict(r *contents, i int) {
	if p := r.pages[i].Swap(nil); p != nil {
		c.used.Add(-p.size())
		r.resident--
	}
}

func (c *Cache) makeRoom() {
	for !c.hasFree(0) && c.clock.Len() > 0 {
		r := c.clock.Front().Value.(*contents)
		switch {
		case r.resident == 0:
			c.unregister(r)
		case c.hand == len(r.pages):
			c.clock.MoveToBack(r.element)
			c.hand = 0
		default:
			if p := r.pages[c.hand].Load(); p != nil && !p.referenced.Swap(false) {
				c.evict(r, c.hand)
			}
			c.hand++
		}
	}
}

// overhead is the memory that a run takes without its pages.
func (r *contents) overhead() int64 {
	const perRun, perPage = 256, 24
	return int64(perRun + perPage*len(r.pages) + len(r.fences.data))
}
