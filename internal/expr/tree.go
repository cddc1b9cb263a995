package expr

import "github.com/dyntab/dyntab/internal/vector"

// Expr is a typed, immutable scalar expression. Every implicit cast is already in the tree.
type Expr interface {
	ResultType() vector.Type
}

// ColumnID names a column within one plan. No two different columns of a plan share one.
type ColumnID int32

// Column is a column of a plan node's output, and as an Expr a reference to it.
type Column struct {
	ID ColumnID
	// Name is for people to read; only the ID identifies.
	Name string
	Type vector.Type
}

// ResultType implements Expr.
func (c Column) ResultType() vector.Type { return c.Type }
