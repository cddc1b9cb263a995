package window

import (
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// candidates numbers, from 0 in each segment, the rows whose value a call may pick.
type candidates struct {
	tape        *tape
	field       int
	ignoreNulls bool
}

// tally is a position that knows how many candidates are before it. It is cheap to move a little.
type tally struct {
	segment     *segment
	at, counted int
}

func newCandidates(t *tape, c call) candidates {
	return candidates{tape: t, field: t.fieldOf(c.Args[0]), ignoreNulls: c.IgnoreNulls}
}

// before returns the number of candidates before a position.
func (c *candidates) before(t *tally, s *segment, at int) int {
	if !c.ignoreNulls {
		return at - s.head
	}
	for t.enter(s); t.at != at; {
		c.step(t, t.at < at)
	}
	return t.counted
}

// find returns the position of the candidate with the given number, or nowhere.
func (c *candidates) find(t *tally, s *segment, number int) int {
	if number < 0 || number >= s.tail-s.head {
		return nowhere
	}
	if !c.ignoreNulls {
		return s.head + number
	}
	for t.enter(s); t.counted > number; {
		c.step(t, false)
	}
	for ; t.at < s.tail; c.step(t, true) {
		if t.counted == number && !c.tape.isNullAt(t.at, c.field) {
			return t.at
		}
	}
	return nowhere
}

func (t *tally) enter(s *segment) {
	if t.segment != s {
		*t = tally{segment: s, at: s.head}
	}
}

func (c *candidates) step(t *tally, onward bool) {
	passed, direction := t.at, forward
	if !onward {
		passed, direction = t.at-1, backward
	}
	if t.at += direction; !c.tape.isNullAt(passed, c.field) {
		t.counted += direction
	}
}

// lag is LAG and LEAD.
type lag struct {
	candidates
	call         call
	here, picked tally
}

func (f *lag) compute(rows []row) (*vector.Vector, error) {
	distance, picks := int(clamp(f.call.N)), make([]int, len(rows))
	var missed []int32
	var defaults []int
	for i, r := range rows {
		switch {
		case distance > 0:
			picks[i] = f.find(&f.picked, r.segment, f.before(&f.here, r.segment, r.at)-distance)
		case distance < 0:
			picks[i] = f.find(&f.picked, r.segment, f.before(&f.here, r.segment, r.at+1)-distance-1)
		default:
			picks[i] = r.at
		}
		if picks[i] == nowhere && len(f.call.Args) > 1 {
			missed, defaults = append(missed, int32(i)), append(defaults, r.at)
		}
	}
	results := f.tape.gather(f.field, picks)
	if missed != nil {
		results.Scatter(missed, f.tape.gather(f.tape.fieldOf(f.call.Args[1]), defaults))
	}
	return results.As(f.call.Result.Type), nil
}

// nth is FIRST_VALUE, LAST_VALUE and NTH_VALUE.
type nth struct {
	candidates
	call               call
	start, end, picked tally
}

// ordinal returns which row of its frame c picks: from 1 at the start, or from -1 at the end.
func ordinal(c *plan.WindowCall) int64 {
	switch c.Function {
	case plan.FirstValue:
		return 1
	case plan.LastValue:
		return -1
	default:
		return clamp(c.N)
	}
}

func (f *nth) results(frames []frame) (*vector.Vector, error) {
	n, picks := int(ordinal(f.call.WindowCall)), make([]int, len(frames))
	for i, frame := range frames {
		s := frame.segment
		if f.call.Frame.Start.Kind == plan.UnboundedPreceding {
			frame.start = s.head
		}
		if f.call.Frame.End.Kind == plan.UnboundedFollowing {
			frame.end = s.tail
		}
		first, end := f.before(&f.start, s, frame.start), f.before(&f.end, s, frame.end)
		number := first + n - 1
		if n < 0 {
			number = end + n
		}
		if picks[i] = nowhere; first <= number && number < end {
			picks[i] = f.find(&f.picked, s, number)
		}
	}
	return f.tape.gather(f.field, picks).As(f.call.Result.Type), nil
}
