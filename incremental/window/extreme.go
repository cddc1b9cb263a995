package window

import (
	"bytes"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// extreme slides MIN, MAX and MIN_BY, which are the first of a frame's values. It
// queues only the rows that no later one beats, so the first of them is the best.
//
// Carry: the best value so far.
type extreme struct {
	*values
	current frame
	queue   []contender
}

type contender struct {
	at    int
	value []byte
}

func (f *extreme) results(frames []frame) (*vector.Vector, error) {
	return f.asResults(f.states(frames)), nil
}

func (f *extreme) states(frames []frame) [][]byte {
	best := make([][]byte, len(frames))
	for i, next := range frames {
		if f.moveTo(next); len(f.queue) > 0 {
			best[i] = f.queue[0].value
		}
	}
	return best
}

func (f *extreme) moveTo(next frame) {
	if next.segment != f.current.segment || next.start < f.current.start || next.end < f.current.end {
		f.current.end, f.queue = next.start, f.queue[:0]
		if carry := next.segment.carryOf(f.call); len(carry) > 0 {
			f.queue = append(f.queue, contender{at: next.start, value: carry})
		}
	}
	for len(f.queue) > 0 && f.queue[0].at < next.start {
		f.queue = f.queue[1:]
	}
	for at := max(f.current.end, next.start); at < next.end; at++ {
		if value := f.at(at); value != nil {
			f.push(contender{at: at, value: value})
		}
	}
	f.current = next
}

func (f *extreme) push(c contender) {
	for len(f.queue) > 0 && bytes.Compare(f.queue[len(f.queue)-1].value, c.value) >= 0 {
		f.queue = f.queue[:len(f.queue)-1]
	}
	// A row that never leaves the frame needs no successor.
	if len(f.queue) == 0 || f.call.Frame.Start.Kind != plan.UnboundedPreceding {
		f.queue = append(f.queue, c)
	}
}
