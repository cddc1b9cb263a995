package plan

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// ClockFilter is a Filter of a refresh whose Predicate reads the clock. It does
// so only to compare Key with Bounds, which read no column. So as time passes, the
// verdict on a row changes only if a bound passes the row's Key.
type ClockFilter struct {
	Input     Node
	Predicate expr.Expr
	Key       expr.Column
	// Bounds are held as Key is.
	Bounds []expr.Expr
}

// Expiry is a Filter of a refresh whose Predicate is stricter than at the last
// one, and retracts the rows that no longer pass. Their Key is within Expired.
type Expiry struct {
	Input     Node
	Predicate expr.Expr
	Key       expr.Column
	Expired   []Interval
}

// Interval is the values from Low to High, inclusive. If either is NULL it is all values, NULL among them.
type Interval struct {
	Low, High vector.Value
}

// Swept returns the values that a bound passed as it moved, and whether it did.
func Swept(from, to vector.Value) (Interval, bool) {
	order := from.Compare(to)
	if order > 0 {
		from, to = to, from
	}
	return Interval{Low: from, High: to}, order != 0
}

// Columns implements Node.
func (n *ClockFilter) Columns() []expr.Column { return n.Input.Columns() }

// Inputs implements Node.
func (n *ClockFilter) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *ClockFilter) WithInputs(inputs []Node) Node {
	return edited(n, func(c *ClockFilter) { c.Input = inputs[0] })
}

// Columns implements Node.
func (n *Expiry) Columns() []expr.Column { return n.Input.Columns() }

// Inputs implements Node.
func (n *Expiry) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Expiry) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Expiry) { c.Input = inputs[0] })
}
