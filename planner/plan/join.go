package plan

import "github.com/dyntab/dyntab/internal/expr"

// JoinKind says which rows a Join outputs. A right join is a left join with its inputs swapped.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota // matching pairs
	LeftJoin                  // those, and unmatched left rows with NULLs
	FullJoin                  // those, and unmatched right rows with NULLs
	SemiJoin                  // left rows that have a match
	AntiJoin                  // left rows that have none
	MarkJoin                  // every left row, with whether it has a match; never NULL
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "full", "semi", "anti", "mark"}[k]
}

// OutputsPairs reports whether the join's output has the columns of both inputs.
func (k JoinKind) OutputsPairs() bool { return k <= FullJoin }

// Join matches a left and a right row when their Keys are equal and Condition is true.
//
// The binder puts the whole condition in Condition, and makes a subquery or
// LATERAL a Dependent join. Rewriting moves equalities to Keys and leaves no
// join dependent.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	// Condition may be nil, for true.
	Condition expr.Expr
	// Mark is the BOOLEAN column that a MarkJoin adds.
	Mark expr.Column
	// Dependent lets Right refer to the columns of Left, as if it ran once for each left row.
	Dependent bool
	// BuildLeft says that Left is the smaller input, and so the one to hash. It works for every kind.
	BuildLeft bool
}

// JoinKey is an equality between a column of each input. They have the same
// kind and, for numbers, the same scale.
type JoinKey struct {
	Left, Right expr.Column
	// NullsMatch makes it IS NOT DISTINCT FROM.
	NullsMatch bool
}

// Columns implements Node: the left columns, and then the right ones or the mark.
func (n *Join) Columns() []expr.Column { return appendColumns(nil, n) }

// appendColumns copies each column once, however deep a tree of joins is.
func appendColumns(columns []expr.Column, node Node) []expr.Column {
	n, ok := node.(*Join)
	if !ok {
		return append(columns, node.Columns()...)
	}
	columns = appendColumns(columns, n.Left)
	switch {
	case n.Kind.OutputsPairs():
		return appendColumns(columns, n.Right)
	case n.Kind == MarkJoin:
		return append(columns, n.Mark)
	default:
		return columns
	}
}
