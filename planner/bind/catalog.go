package bind

import (
	"context"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// Catalog resolves names in one schema context. A name has one or more parts,
// outermost first and already case-folded. The binder gives errors their position.
type Catalog interface {
	// Relation finds a table or view, or fails with sqlerr.NotFound.
	Relation(name []string) (*Relation, error)
	// Sequence returns the expression for name.NEXTVAL, or fails with sqlerr.NotFound.
	Sequence(name []string) (expr.Expr, error)
	// Function binds a call of a scalar function that the library lacks, such
	// as GET_DDL. It returns nil and no error if it has none of that name.
	Function(name []string, args []expr.Expr) (expr.Expr, error)
	// TableFunction binds a call of a table function that the library lacks, such
	// as RESULT_SCAN. It returns nil and no error if it has none of that name.
	TableFunction(name []string, args []Argument) (*Relation, error)
}

// FunctionCatalog is a Catalog that has users' functions.
type FunctionCatalog interface {
	Catalog
	// Overloads returns the functions of a name, or nil.
	Overloads(name []string) routine.Overloads
	// Methods returns the methods of a name in a version of a model, which for "" is the default.
	Methods(model []string, version, method string) (routine.Overloads, error)
	// Load returns a function that may be called, and the catalog that its SQL is read in.
	Load(function *catalog.Object) (*udf.Function, Catalog, error)
}

// Argument is an argument of a table function. Its Name is "" if it was given by position.
type Argument struct {
	Name  string
	Value expr.Expr
}

// Relation is something that FROM can name. Exactly one of Table, View and Read is set.
type Relation struct {
	// ID is the catalog's id of the object, or 0 if it has none.
	ID uint64
	// Name is for messages and EXPLAIN.
	Name string
	// Columns of a view give only names. If it has none, its query names them.
	Columns []Column

	Table *plan.Table
	View  *View
	// Read passes the rows of a source with no change log to emit, with all their columns.
	Read func(ctx context.Context, emit func(*vector.Batch) error) error
	// Hidden is how many of the last columns of files * leaves out.
	Hidden int
	// Attached says that Read yields a table of another provider, and not a system view.
	Attached bool

	// Past is nil if the relation has no history. Historical says that it is part of a history itself.
	Past       Past
	Historical bool

	// Pseudo are more columns of a Table, which * leaves out.
	Pseudo []PseudoColumn

	// Default returns the default of the column at a position, or nil for NULL.
	// Only the target of DML needs it, and it may itself be nil.
	Default func(position int) (expr.Expr, error)
}

// Column is a column of a Relation.
type Column struct {
	// ID is the stable id of a stored column.
	ID   uint32
	Name string
	Type vector.Type
}

// PseudoColumn is computed from a table's columns and from what no change log
// records, so a dynamic table cannot read it.
type PseudoColumn struct {
	Names   []string
	Compute func(columns []expr.Column) (expr.Expr, error)
	// Stored, if Compute is nil, is the field of a scan that yields the value.
	Stored Column
}

// View is the definition of a view.
type View struct {
	// Query is SQL text, whose names Catalog resolves.
	Query   string
	Catalog Catalog
}

// Dependency is a table, view or function that a query reads, directly or through a view.
type Dependency struct {
	ID   uint64
	Name string
	// IsView says that the object is a view or a function, whose own sources are listed as well.
	IsView bool
	// Boundary says that every use is inside DYNAMIC_TABLE_REFRESH_BOUNDARY.
	Boundary bool
	// Columns has the stable ids of the stored columns that the query names, in ascending order.
	Columns []uint32
}
