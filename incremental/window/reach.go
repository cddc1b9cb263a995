package window

import (
	"github.com/dyntab/dyntab/planner/plan"
)

// everyRow is the field of a count that skips no NULL.
const everyRow = -1

// farthest is more rows than any partition has, and few enough to add to.
const farthest = 1 << 60

// reach is how far some calls look from a row in one direction: the farthest of all that it lists.
type reach struct {
	all    bool
	peers  bool
	counts []count
	// edges are the fields that hold the end of a RANGE frame.
	edges []int
	// anchors are counted from the partition's end in this direction. As long as
	// those rows stay as they are, the ones between them and the row do not matter.
	anchors []count
}

// isLocal reports whether r ends at the row itself.
func (r *reach) isLocal() bool { return !r.all && !r.peers && len(r.counts)+len(r.edges) == 0 }

// count is a number of rows whose field is not NULL.
type count struct {
	field int
	rows  int64
}

// sight is what the calls of a window look at.
type sight struct {
	back, ahead reach
	// running says that a call depends on all the earlier rows, through a state that a checkpoint can hold.
	running bool
}

// resumes reports whether a span can start at a checkpoint.
func (s *sight) resumes() bool { return s.running && !s.back.all && !s.ahead.all }

func (s *sight) add(c *plan.WindowCall, l *layout) {
	switch c.Function {
	case plan.RowNumber:
		s.running = true
	case plan.Rank, plan.DenseRank:
		s.running, s.back.peers = true, true
	case plan.PercentRank, plan.CumeDist, plan.Ntile:
		s.back.all, s.ahead.all = true, true
	case plan.Lag:
		side := &s.back
		if c.N < 0 {
			side = &s.ahead
		}
		side.counts = append(side.counts, candidateCount(c, l, c.N))
	case plan.OverFrame:
		s.addBounds(c.Frame, l)
		s.ahead.all = s.ahead.all || c.Frame.End.Kind == plan.UnboundedFollowing
		if c.Frame.Start.Kind == plan.UnboundedPreceding {
			s.running = true
			s.back.all = s.back.all || !hasSmallState(c.Aggregate)
		}
	default:
		s.addBounds(c.Frame, l)
		s.addNth(c, l)
	}
}

// addBounds adds the ends of a frame that are not unbounded.
func (s *sight) addBounds(frame plan.Frame, l *layout) {
	for _, bound := range [...]plan.Bound{frame.Start, frame.End} {
		if isUnbounded(bound) {
			continue
		}
		side := &s.back
		if bound.Kind == plan.Following {
			side = &s.ahead
		}
		if hasEdge(frame, bound) {
			side.edges = append(side.edges, l.edgeField(bound))
		}
		if frame.Range {
			s.back.peers, s.ahead.peers = true, true
		} else if bound.Kind != plan.CurrentRow {
			side.counts = append(side.counts, count{field: everyRow, rows: min(bound.Rows, farthest)})
		}
	}
}

// addNth adds the unbounded ends of the frame of FIRST_VALUE and its like, which stop looking once they have their row.
func (s *sight) addNth(c *plan.WindowCall, l *layout) {
	n := ordinal(c)
	wanted := candidateCount(c, l, n)
	// The call counts from the near end of its frame, and onward.
	near, far, behind, onward, past := c.Frame.Start, c.Frame.End, &s.back, &s.ahead, plan.Following
	if n < 0 {
		near, far, behind, onward, past = far, near, onward, behind, plan.Preceding
	}
	switch {
	case isUnbounded(near):
		behind.anchors = append(behind.anchors, wanted)
	case !isUnbounded(far):
	case near.Kind == past && c.Frame.Range:
		onward.all = true
	default:
		if near.Kind == past {
			wanted.rows += min(near.Rows, farthest)
		}
		onward.counts = append(onward.counts, wanted)
	}
}

func isUnbounded(bound plan.Bound) bool {
	return bound.Kind == plan.UnboundedPreceding || bound.Kind == plan.UnboundedFollowing
}

// candidateCount is as many of the rows that c may pick as the size of n.
func candidateCount(c *plan.WindowCall, l *layout, n int64) count {
	n = clamp(n)
	wanted := count{field: everyRow, rows: max(n, -n)}
	if c.IgnoreNulls {
		wanted.field = l.fieldOf(c.Args[0])
	}
	return wanted
}

func clamp(n int64) int64 { return max(-farthest, min(n, farthest)) }
