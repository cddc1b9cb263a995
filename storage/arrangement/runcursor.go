package arrangement

// runCursor is a position in one run: on an entry, or off either end. After an
// error it is never on an entry.
type runCursor struct {
	entry
	valid bool

	run       *run
	consuming bool // a merge is reading the run for the last time
	page      *page
	pageIndex int
	position  int
	err       error
}

// seek moves to the first entry at or after key.
func (c *runCursor) seek(key []byte) {
	if c.turnTo(c.run.fences.search(key, 0)) {
		c.moveTo(c.page.search(key, 0))
	}
}

// seekAhead is seek for a key above the current entry's.
func (c *runCursor) seekAhead(key []byte) {
	index, low := c.run.fences.search(key, c.pageIndex), 0
	if index == c.pageIndex {
		low = c.position + 1
	}
	if c.turnTo(index) {
		c.moveTo(c.page.search(key, low))
	}
}

// seekBefore moves to the last entry before key.
func (c *runCursor) seekBefore(key []byte) {
	if c.turnTo(c.run.fences.search(key, 0)) {
		c.moveTo(c.page.search(key, 0) - 1)
	}
}

func (c *runCursor) last() {
	if c.turnTo(c.run.pageCount - 1) {
		c.moveTo(c.page.count - 1)
	}
}

// step moves one entry forward (+1) or back (-1), also from off an end.
func (c *runCursor) step(direction int) {
	if c.err == nil {
		c.moveTo(c.position + direction)
	}
}

// moveTo moves to a position in the current page, or just outside it.
func (c *runCursor) moveTo(position int) {
	switch {
	case position >= c.page.count:
		if c.pageIndex+1 == c.run.pageCount || !c.turnTo(c.pageIndex+1) {
			c.position, c.valid = c.page.count, false
			return
		}
		position = 0
	case position < 0:
		if c.pageIndex == 0 || !c.turnTo(c.pageIndex-1) {
			c.position, c.valid = -1, false
			return
		}
		position = c.page.count - 1
	}
	c.position, c.valid = position, true
	c.decode(c.page.at(position))
}

func (c *runCursor) turnTo(index int) bool {
	if c.err != nil {
		return false
	}
	if c.page != nil && index == c.pageIndex {
		return true
	}
	fetch := c.run.page
	if c.consuming {
		fetch = c.run.take
	}
	p, err := fetch(index)
	if err != nil {
		c.err, c.valid = err, false
		return false
	}
	c.page, c.pageIndex = p, index
	return true
}
