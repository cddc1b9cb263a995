package window

import (
	"bytes"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// frame is the rows of a segment from start up to end.
type frame struct {
	segment    *segment
	start, end int
}

// frameFunction computes a result for each frame. The frames come in the order of their rows.
type frameFunction interface {
	results(frames []frame) (*vector.Vector, error)
}

// frameCarrier is a frameFunction with a small state, which it can resume from.
type frameCarrier interface {
	states(frames []frame) [][]byte
}

// framed is a function of each row's frame. Neighbours with the same frame share one result.
type framed struct {
	function   frameFunction
	start, end bound
}

// bound finds one end of successive frames.
type bound struct {
	plan.Bound
	tape    *tape
	isRange bool
	// past is 1 for the end of a frame, which is past its row, and 0 for the start.
	past int
	// The fields that the order is compared with, in a RANGE frame.
	targetStart, targetEnd int
	last                   row
}

func newFramed(t *tape, c call, function frameFunction) *framed {
	newBound := func(planned plan.Bound, past int) bound {
		b := bound{Bound: planned, tape: t, isRange: c.Frame.Range, past: past, targetStart: t.orderStart, targetEnd: t.orderEnd}
		if hasEdge(c.Frame, planned) {
			b.targetStart = t.edgeField(planned)
			b.targetEnd = b.targetStart + 1
		}
		return b
	}
	return &framed{function: function, start: newBound(c.Frame.Start, 0), end: newBound(c.Frame.End, 1)}
}

func (f *framed) compute(rows []row) (*vector.Vector, error) {
	frames, frameOf := make([]frame, 0, len(rows)), make([]int32, len(rows))
	for i, r := range rows {
		start := f.start.find(r)
		if next := (frame{r.segment, start, max(start, f.end.find(r))}); i == 0 || next != frames[len(frames)-1] {
			frames = append(frames, next)
		}
		frameOf[i] = int32(len(frames) - 1)
	}
	results, err := f.function.results(frames)
	if err != nil || len(frames) == len(rows) {
		return results, err
	}
	return results.Gather(frameOf), nil
}

func (f *framed) carries(rows []row) [][]byte {
	function, ok := f.function.(frameCarrier)
	if !ok || f.start.Kind != plan.UnboundedPreceding {
		return nil
	}
	frames := make([]frame, len(rows))
	for i, r := range rows {
		frames[i] = frame{r.segment, r.start, r.at}
	}
	return function.states(frames)
}

func (b *bound) find(r row) int {
	at := r.at + b.past
	switch {
	case b.Kind == plan.UnboundedPreceding:
		return r.start
	case b.Kind == plan.UnboundedFollowing:
		return r.end
	case b.isRange:
		return b.search(r)
	case b.Kind == plan.Preceding:
		at -= int(clamp(b.Rows))
	case b.Kind == plan.Following:
		at += int(clamp(b.Rows))
	}
	return max(r.start, min(at, r.end))
}

// search finds a bound of a RANGE frame, starting from where the last one was.
func (b *bound) search(r row) int {
	if b.last.segment != r.segment {
		b.last = row{r.segment, r.start}
	}
	target := b.tape.fields(b.tape.key(r.at), b.targetStart, b.targetEnd)
	isBefore := func(at int) bool {
		order := b.tape.key(at)[r.partitionLength:]
		return bytes.Compare(order[:min(len(order), len(target))], target) < b.past
	}
	at := b.last.at
	for at < r.end && isBefore(at) {
		at++
	}
	for at <= b.last.at && at > r.start && !isBefore(at-1) {
		at--
	}
	b.last.at = at
	return at
}

// slide moves f to next, and passes to change the rows that enter it and those
// that leave. When the two have nothing in common it calls restart, and no row leaves.
func (f *frame) slide(next frame, restart func(), change func(start, end int, weight int64)) {
	if next.segment != f.segment || next.start != f.start && (next.start >= f.end || next.end <= f.start) {
		*f = frame{next.segment, next.start, next.start}
		restart()
	}
	change(next.start, f.start, 1)
	change(f.end, next.end, 1)
	change(f.start, next.start, -1)
	change(next.end, f.end, -1)
	*f = next
}
