package window

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// SortKeys returns what the rows of a partition must be sorted by: the window's
// order, and then the edges of its RANGE frames. Those change no row's place, and
// are there to be encoded as the order is, so that the two compare as bytes.
func SortKeys(node *plan.Window) []plan.SortKey {
	keys := slices.Clone(node.Order)
	for _, c := range node.Calls {
		for _, bound := range [...]plan.Bound{c.Frame.Start, c.Frame.End} {
			if hasEdge(c.Frame, bound) {
				keys = append(keys, plan.SortKey{Column: bound.Edge, Order: node.Order[0].Order})
			}
		}
	}
	return keys
}

func hasEdge(frame plan.Frame, bound plan.Bound) bool {
	return frame.Range && (bound.Kind == plan.Preceding || bound.Kind == plan.Following)
}

// layout takes the key of a row apart.
type layout struct {
	columns []expr.Column
	types   []vector.Type
	orders  []vector.Order
	// The order is the fields from orderStart up to orderEnd.
	orderStart, orderEnd int
}

func newLayout(node *plan.Window, state State) layout {
	return layout{
		columns: state.Fields, types: plan.Types(state.Fields), orders: state.Orders,
		orderStart: len(node.Partition), orderEnd: len(node.Partition) + len(node.Order),
	}
}

func (l *layout) fieldOf(column expr.Column) int { return plan.Position(l.columns, column.ID) }

func (l *layout) edgeField(bound plan.Bound) int {
	return l.orderEnd + plan.Position(l.columns[l.orderEnd:], bound.Edge.ID)
}

func (l *layout) offset(key []byte, field int) int {
	return vector.KeyLength(key, l.types[:field], l.orders)
}

func (l *layout) partition(key []byte) []byte { return key[:l.offset(key, l.orderStart)] }

// peers returns the part of key that the rows of equal order share.
func (l *layout) peers(key []byte) []byte { return key[:l.offset(key, l.orderEnd)] }

// fields returns the fields of key from start up to end, which must be sort keys.
func (l *layout) fields(key []byte, start, end int) []byte {
	key = key[l.offset(key, start):]
	return key[:vector.KeyLength(key, l.types[start:end], l.orders[start:])]
}

func (l *layout) order(key []byte) []byte { return l.fields(key, l.orderStart, l.orderEnd) }

func (l *layout) isNull(key []byte, field int) bool {
	return vector.StartsWithNull(key[l.offset(key, field):])
}
