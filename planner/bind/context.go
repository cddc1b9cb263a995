package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// Context is what binding needs beside the syntax tree.
type Context struct {
	Catalog Catalog
	Library *expr.Library
	// Env evaluates what must be constant, such as the count of a LIMIT.
	Env *expr.Env
	// Variable returns a session variable by its name in upper case. Nil means that there are none.
	Variable func(name string) (vector.Value, bool)
	// Parameters are the values of ? and :1, in order.
	Parameters []vector.Value
	// Binds returns the variable of a script that :name means. With BareBinds, a name that
	// is no column may mean one too, as may a name of two parts. Nil means that there are none.
	Binds     func(name []string) (vector.Value, bool)
	BareBinds bool
	// Run returns the rows of a query, in order, for a PIVOT over a dynamic list.
	// Nil refuses such a PIVOT, as a dynamic table must.
	Run func(*Result) ([][]vector.Value, error)
}

// Result is a bound statement.
type Result struct {
	// Root outputs the statement's columns, under their names.
	Root plan.Node
	// Maker gives out further column ids for the plan.
	Maker *plan.ColumnMaker
	// Dependencies are in order of first mention.
	Dependencies []Dependency
	Uses         []matrix.Use
}
