package storage

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dyntab/dyntab/storage/block"
)

// blockCache keeps the columns of blocks that have been read. Pebble's cache
// could keep only whole blocks, most of which is often text that no query reads.
//
// A segment points straight at its excerpt, so a hit takes no lock. To make room,
// a clock hand evicts the excerpts that were not read since it last came by.
type blockCache struct {
	budget int

	mu       sync.Mutex
	used     int
	segments []*segment
	hand     int
}

// caching says whether a read offers its blocks to the cache.
type caching bool

const fillCache, spareCache caching = false, true

// excerpt is a copy of some columns of a block.
type excerpt struct {
	block.Block
	columns    []block.ColumnID
	size       int
	referenced atomic.Bool
}

// cached returns the segment's block, if what is in memory has the columns.
func (s *segment) cached(columns []block.ColumnID) (block.Block, bool) {
	e := s.excerpt.Load()
	if e == nil || slices.ContainsFunc(columns, func(id block.ColumnID) bool { return !slices.Contains(e.columns, id) }) {
		return block.Block{}, false
	}
	e.referenced.Store(true)
	return e.Block, true
}

// offer adds columns of a segment's whole block to its excerpt, if that seems worth the room.
func (c *blockCache) offer(s *segment, whole []byte, columns []block.ColumnID) {
	const overhead = 256
	if held := s.excerpt.Load(); held != nil {
		columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(held.columns, columns))))
	}
	size := block.ExcerptSize(whole, columns) + overhead
	if !c.admits(size, len(whole)) {
		return
	}
	e := &excerpt{Block: block.Open(block.Excerpt(whole, columns)), columns: columns, size: size}
	e.referenced.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	if replaced := s.excerpt.Swap(e); replaced != nil {
		c.used -= replaced.size
	} else {
		c.segments = append(c.segments, s)
	}
	for c.used += size; c.used > c.budget; {
		c.sweep()
	}
}

// admits lets few large excerpts into a full cache. Reads that range over more
// than it holds would otherwise copy every block, and never find one again.
func (c *blockCache) admits(size, wholeSize int) bool {
	const oneIn = 16
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used+size <= c.budget || 2*size <= wholeSize || rand.IntN(oneIn) == 0
}

// sweep moves the hand by one segment.
func (c *blockCache) sweep() {
	c.hand %= len(c.segments)
	s := c.segments[c.hand]
	if s.excerpt.Load().referenced.Swap(false) {
		c.hand++
		return
	}
	last := len(c.segments) - 1
	c.segments[c.hand], c.segments[last] = c.segments[last], nil
	c.segments, c.used, c.hand = c.segments[:last], c.used-s.excerpt.Swap(nil).size, c.hand+1
}
