package differential

import (
	"math/rand/v2"
	"slices"
)

// choices records the decisions behind one part of a scenario, with a child for
// each part within it. Zero is always the simplest decision and a missing one
// counts as zero, so any edit of the tree still spells a valid scenario.
type choices struct {
	picks []int
	parts []*choices
}

// chooser walks a tree of choices. With a random source it extends the tree as it goes.
type chooser struct {
	random             *rand.Rand
	at                 *choices
	nextPick, nextPart int
}

// pick returns a number from 0 up to but excluding n.
func (c *chooser) pick(n int) int {
	if c.nextPick == len(c.at.picks) && c.random != nil {
		c.at.picks = append(c.at.picks, c.random.IntN(n))
	}
	c.nextPick++
	if c.nextPick > len(c.at.picks) {
		return 0
	}
	return c.at.picks[c.nextPick-1] % n
}

// chance is true for the given percentage of calls.
func (c *chooser) chance(percent int) bool { return c.pick(100) >= 100-percent }

func (c *chooser) oneOf(options ...string) string { return options[c.pick(len(options))] }

// part starts a part that can be shrunk on its own, and returns the function that ends it.
func (c *chooser) part() (end func()) {
	if c.nextPart == len(c.at.parts) {
		c.at.parts = append(c.at.parts, &choices{})
	}
	c.nextPart++
	outer := *c
	*c = chooser{random: c.random, at: c.at.parts[c.nextPart-1]}
	return func() { *c = outer }
}

// repeat offers n parts, and calls each for about the given percentage of them.
func (c *chooser) repeat(n, percent int, each func()) {
	for range n {
		end := c.part()
		if c.chance(percent) {
			each()
		}
		end()
	}
}

// shrink simplifies the tree in place for as long as stillFails accepts the result.
// It must accept only scenarios shorter than the last, so that shrinking ends.
func (c *choices) shrink(stillFails func() bool) (progressed bool) {
	try := func(simpler choices) bool {
		before := *c
		if *c = simpler; stillFails() {
			progressed = true
			return true
		}
		*c = before
		return false
	}
	if len(c.picks) == 0 && len(c.parts) == 0 || try(choices{}) {
		return progressed
	}
	for _, inner := range c.parts {
		if len(inner.parts) > 0 && try(*inner) {
			break
		}
	}
	for i := len(c.parts) - 1; i >= 0; i-- {
		progressed = c.parts[i].shrink(stillFails) || progressed
	}
	for i := range c.picks {
		if c.picks[i] != 0 {
			picks := slices.Clone(c.picks)
			picks[i] = 0
			try(choices{picks, c.parts})
		}
	}
	return progressed
}
