package plan

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Node is one relational operator.
type Node interface {
	// Columns lists the output. Do not modify the slice.
	Columns() []expr.Column
	// Inputs lists the nodes that this one reads.
	Inputs() []Node
	// WithInputs returns a copy that reads other nodes, given in the order of Inputs.
	WithInputs(inputs []Node) Node
}

// Filter keeps the rows for which Predicate is true.
type Filter struct {
	Input     Node
	Predicate expr.Expr
}

// Project computes its items for each row, and outputs only those.
type Project struct {
	Input Node
	Items []Item
}

// Item is one output of a Project. It passes a column on when Expr is Column itself.
type Item struct {
	Column expr.Column
	Expr   expr.Expr
}

// PassThrough returns the items that pass the given columns on.
func PassThrough(columns []expr.Column) []Item {
	items := make([]Item, len(columns))
	for i, column := range columns {
		items[i] = Item{Column: column, Expr: column}
	}
	return items
}

// Union is UNION ALL. Each branch has the types of Output, by position.
type Union struct {
	Branches []Node
	Output   []expr.Column
}

// Expand calls a table function for each row, and pairs the row with each row
// of the result. With no real input, Input is a Values of one empty row.
type Expand struct {
	Input Node
	Call  *expr.TableCall
	// Results are the positions, among the function's columns, of those in Output.
	Results []int
	Output  []expr.Column
	// Keep are the input columns that are passed on, before Output.
	Keep []expr.Column
}

// Shared is one use of a subplan that is evaluated once for all its uses. Those
// hold the same *Subplan, which is not among Inputs and never refers to outer
// columns. Rewrite a subplan before making its uses, or replace it in all of them.
type Shared struct {
	Subplan *Subplan
	// Output names the columns of the subplan's root, by position.
	Output []expr.Column
}

// Subplan is what Shared nodes share.
type Subplan struct {
	Root Node
}

// Recursive is a recursive CTE: the rows of Anchor, and then those of Step again
// and again until it yields none. Both have the types of Output, by position.
type Recursive struct {
	// ID pairs the node with the Previous nodes inside Step.
	ID           int
	Anchor, Step Node
	Output       []expr.Column
}

// Previous yields the rows that the last round of the enclosing Recursive with this ID added.
type Previous struct {
	ID int
	// Output names all the columns of the Recursive, by position.
	Output []expr.Column
}

// Columns implements Node.
func (n *Filter) Columns() []expr.Column { return n.Input.Columns() }

// Columns implements Node.
func (n *Project) Columns() []expr.Column {
	columns := make([]expr.Column, len(n.Items))
	for i, item := range n.Items {
		columns[i] = item.Column
	}
	return columns
}

// Columns implements Node.
func (n *Union) Columns() []expr.Column { return n.Output }

// Columns implements Node.
func (n *Expand) Columns() []expr.Column { return slices.Concat(n.Keep, n.Output) }

// Columns implements Node.
func (n *Shared) Columns() []expr.Column { return n.Output }

// Columns implements Node.
func (n *Recursive) Columns() []expr.Column { return n.Output }

// Columns implements Node.
func (n *Previous) Columns() []expr.Column { return n.Output }

// Types returns the type of each column.
func Types(columns []expr.Column) []vector.Type {
	types := make([]vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	return types
}

// Position returns the index of the column with the given ID, or -1.
func Position(columns []expr.Column, id expr.ColumnID) int {
	return slices.IndexFunc(columns, func(column expr.Column) bool { return column.ID == id })
}

// ColumnMaker gives out the column IDs of one plan. The zero value is ready to use.
type ColumnMaker struct {
	last expr.ColumnID
}

// New returns a column with a new ID, which is never 0.
func (m *ColumnMaker) New(name string, t vector.Type) expr.Column {
	m.last++
	return expr.Column{ID: m.last, Name: name, Type: t}
}

// MakerAfter returns a maker for a finished plan, whose IDs no column of it has.
func MakerAfter(root Node) *ColumnMaker {
	var m ColumnMaker
	Walk(root, func(node Node) {
		for _, column := range node.Columns() {
			m.last = max(m.last, column.ID)
		}
	})
	return &m
}

// WithColumn returns a node that has the columns of input and one that holds e, which it also returns.
func WithColumn(input Node, e expr.Expr, maker *ColumnMaker) (Node, expr.Column) {
	if column, ok := e.(expr.Column); ok {
		return input, column
	}
	column := maker.New("KEY", e.ResultType())
	return &Project{Input: input, Items: append(PassThrough(input.Columns()), Item{Column: column, Expr: e})}, column
}
