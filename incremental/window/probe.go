package window

import (
	"bytes"
	"time"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// The directions of a walk, which are also the signs of comparing keys.
const (
	backward = -1
	forward  = 1
)

// probe tells when a walk away from one row, its origin, has left a reach behind.
// It counts only the rows that exist both before and after the change, so what it
// covers is enough for either.
type probe struct {
	*layout
	reach     *reach
	direction int
	// inverse asks which rows have the origin within their reach, and not which are within the origin's.
	inverse bool

	originPeers []byte
	remaining   []int64
	// limits has, for each edge, the farthest value that is covered.
	limits [][]byte
	slacks map[int]int64
}

func (p *probe) start(origin []byte) {
	if p.reach.peers {
		p.originPeers = p.peers(origin)
	}
	p.remaining, p.limits = p.remaining[:0], p.limits[:0]
	for _, c := range p.reach.counts {
		p.remaining = append(p.remaining, c.rows)
	}
	for _, edge := range p.reach.edges {
		limit := p.order(origin)
		if !p.inverse {
			limit = p.fields(origin, edge, edge+1)
		}
		p.limits = append(p.limits, p.widen(limit, origin, edge))
	}
}

// covers reports whether the walk must include the entry that both has just moved to.
func (p *probe) covers(both *arrangement.Cursor) bool {
	key := both.Key()
	covered := p.reach.peers && bytes.HasPrefix(key, p.originPeers)
	for i, c := range p.reach.counts {
		if p.remaining[i] <= 0 {
			continue
		}
		if covered = true; c.field == everyRow || !p.isNull(key, c.field) {
			p.remaining[i] -= min(both.OldWeight(), both.Weight())
		}
	}
	for i, edge := range p.reach.edges {
		if !p.inverse {
			edge = p.orderStart
		}
		covered = covered || bytes.Compare(p.fields(key, edge, edge+1), p.limits[i]) != p.direction
	}
	return covered
}

// widen moves a limit onward by the slack of an edge.
func (p *probe) widen(limit, origin []byte, edge int) []byte {
	if !p.types[edge].Kind.IsTimestamp() || vector.StartsWithNull(limit) {
		return limit
	}
	slack, known := p.slacks[edge]
	if !known {
		slack = slackOf(p.decodeOrder(p.order(origin)), p.decodeOrder(p.fields(origin, edge, edge+1)))
		p.slacks[edge] = slack
	}
	if slack == 0 {
		return limit
	}
	value, order := p.decodeOrder(limit), p.orders[p.orderStart]
	if order.Descending == (p.direction == forward) {
		slack = -slack
	}
	value.Int, _ = value.Int.Add(vector.Widen(slack)) // A timestamp is far from filling 128 bits.
	return vector.AppendKey(nil, value, order)
}

func (l *layout) decodeOrder(field []byte) vector.Value {
	return vector.DecodeKeys([][]byte{field}, l.types[l.orderStart:l.orderEnd], l.orders[l.orderStart:])[0].Value(0)
}

// slackOf returns how far an edge may step back as its timestamp goes on, given one
// pair of them. Calendars do that: a month before both 30 March at noon and 31 March
// at dawn is 28 February, and a day before is an hour off when the clocks change.
func slackOf(timestamp, edge vector.Value) int64 {
	const (
		shortestMonth, monthSlack = 27 * 24 * time.Hour, 26 * time.Hour
		shortestDay, daySlack     = 22 * time.Hour, 2 * time.Hour
		offsetValues              = 4096
	)
	unit := int64(1)
	if timestamp.Type.Kind == vector.TimestampTZ {
		unit = offsetValues
	}
	difference, _ := timestamp.Int.Sub(edge.Int)
	switch nanoseconds := difference.Abs().Float64() / float64(unit); {
	case nanoseconds >= float64(shortestMonth):
		return unit * int64(monthSlack)
	case nanoseconds >= float64(shortestDay) && timestamp.Type.Kind != vector.TimestampNTZ:
		return unit * int64(daySlack)
	default:
		return 0
	}
}
