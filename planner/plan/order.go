package plan

import (
	"math"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// SortKey is one column to sort by.
type SortKey struct {
	Column expr.Column
	vector.Order
}

// Sort orders the result of a one-off query. Only Project, Filter and Limit
// above it keep that order, and a refresh ignores it.
type Sort struct {
	Input Node
	Order []SortKey
}

// NoLimit is the Count of an OFFSET with no LIMIT.
const NoLimit int64 = math.MaxInt64

// Limit passes on the rows in the order that they come, and stops its input
// early. It is for a LIMIT with no ORDER BY. A refresh treats it as a TopK with
// no Order, so that its rows do not depend on history.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// TopK keeps, in each partition, the rows ranked from Offset+1 to Offset+Count.
// Ties in ROW_NUMBER break by the row's encoded value. Its output has no order.
type TopK struct {
	Input     Node
	Partition []expr.Column
	Order     []SortKey
	// Ranking is RowNumber, Rank or DenseRank.
	Ranking       WindowFunction
	Offset, Count int64
	// Rank, unless its ID is 0, is an added column that holds the rank.
	Rank expr.Column
}

// Window passes its input's columns on, and adds one for each call. Ties in
// Order break by the row's encoded value.
type Window struct {
	Input     Node
	Partition []expr.Column
	Order     []SortKey
	Calls     []WindowCall
}

// WindowFunction is what a WindowCall computes.
type WindowFunction uint8

// The window functions.
const (
	RowNumber WindowFunction = iota
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile      // N buckets
	Lag        // the first argument N rows back, or ahead if N < 0, or else the optional second, of the same type
	FirstValue // of the frame
	LastValue  // of the frame
	NthValue   // the Nth of the frame, from its end if N < 0
	OverFrame  // Aggregate, over the frame
)

func (f WindowFunction) String() string {
	return [...]string{
		"ROW_NUMBER", "RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST", "NTILE",
		"LAG", "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE", "AGGREGATE",
	}[f]
}

// WindowCall is one window function over columns of the input.
type WindowCall struct {
	Function    WindowFunction
	Args        []expr.Column
	N           int64
	IgnoreNulls bool
	// Aggregate is set for OverFrame. It holds the arguments, and has the same Result.
	Aggregate *AggregateCall
	// Frame is always explicit for the functions that have one.
	Frame  Frame
	Result expr.Column
}

// Frame is the rows around the current one that a call sees.
type Frame struct {
	// Range measures by the values of Order, so that peers share a frame, and not by rows.
	Range      bool
	Start, End Bound
}

// BoundKind is the form of one end of a Frame.
type BoundKind uint8

// The forms of a Bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a Frame.
type Bound struct {
	Kind BoundKind
	// Rows is the distance of Preceding or Following in a ROWS frame.
	Rows int64
	// Edge stands for the distance in a RANGE frame. It is an input column that
	// holds the value of the one Order column at this end of the row's frame,
	// such as ts - INTERVAL '3 days', with that column's kind and scale. It never
	// decreases as the Order column grows, and is NULL when that is.
	Edge expr.Column
}

// Columns implements Node.
func (n *Sort) Columns() []expr.Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Limit) Columns() []expr.Column { return n.Input.Columns() }

// Columns implements Node.
func (n *TopK) Columns() []expr.Column {
	if n.Rank.ID == 0 {
		return n.Input.Columns()
	}
	return slices.Concat(n.Input.Columns(), []expr.Column{n.Rank})
}

// Columns implements Node.
func (n *Window) Columns() []expr.Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Result)
	}
	return columns
}
