package storage

import "sync"

// counterReserve is how many values are set aside by one sync, and so may be skipped after a crash.
const counterReserve = 4096

// counters holds the counters that have been used since the store was opened.
type counters struct {
	drawing sync.Mutex
	byID    map[uint64]*counter
}

type counter struct{ drawn, reserved int64 }

// Draw adds n to a counter, and returns the count from before. Counters start at
// 0, and are outside transactions: no count is returned twice, even after a crash.
func (s *Store) Draw(id uint64, n int) (int64, error) {
	s.counters.drawing.Lock()
	defer s.counters.drawing.Unlock()
	c, err := s.counter(id)
	if err != nil {
		return 0, err
	}
	first, end := c.drawn, c.drawn+int64(n)
	if end > c.reserved {
		reserved := end + max(counterReserve, 16*int64(n))
		err := s.sequence(&staged{}, synced, func(next *commit) error {
			next.set(counterSpace.key(0, id), encodeFixed(reserved))
			return nil
		})
		if err != nil {
			return 0, err
		}
		c.reserved = reserved
	}
	c.drawn = end
	return first, nil
}

func (s *Store) counter(id uint64) (*counter, error) {
	if c := s.counters.byID[id]; c != nil {
		return c, nil
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	c := &counter{}
	if _, err := get(snapshot.reader, counterSpace.key(0, id), func(value []byte) error { return decodeFixed(value, &c.reserved) }); err != nil {
		return nil, err
	}
	if s.counters.byID == nil {
		s.counters.byID = map[uint64]*counter{}
	}
	c.drawn, s.counters.byID[id] = c.reserved, c
	return c, nil
}

// giveBack returns the writes that undo the reserves, so that a clean restart leaves no gap.
func (c *counters) giveBack() *staged {
	c.drawing.Lock()
	defer c.drawing.Unlock()
	writes := &staged{}
	for id, counter := range c.byID {
		counter.reserved = counter.drawn
		writes.set(counterSpace.key(0, id), encodeFixed(counter.drawn))
	}
	return writes
}
