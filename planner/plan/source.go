package plan

import (
	"context"
	"math"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Table is what a plan knows of a stored table, base or dynamic.
type Table struct {
	ID   uint64
	Name string
	// Rows is the row count to plan with.
	Rows int64
	// Key lists the stable ids of the columns that the rows are stored in order of.
	Key []uint32
	// Unique lists the declared or derived keys. Nothing enforces them, so they serve estimates only.
	Unique [][]uint32
	// Read, unless nil, yields the rows in place of the stored ones. It serves one-off queries only.
	Read func(ctx context.Context, read Read, emit func(*vector.Batch) error) error
}

// Read asks for the rows of one table.
type Read struct {
	Table uint64
	// Fields are the stable ids of the columns wanted, or RowID.
	Fields      []uint32
	Constraints map[uint32]vector.Constraint
	// Workers is how many goroutines may call emit at once. With 1, a stored table's rows come in key order.
	Workers int
}

// RowID is the field of a Scan that yields the id of each row, as a NUMBER(38,0).
const RowID uint32 = math.MaxUint32

// Scan reads a stored table.
type Scan struct {
	Table *Table
	// Fields has the stable column id behind each column of Output.
	Fields []uint32
	Output []expr.Column
	// Constraints, by stable column id, let the scan skip rows that a Filter above would drop.
	Constraints map[uint32]vector.Constraint
}

// External reads rows that have no change log, such as those of INFORMATION_SCHEMA.
type External struct {
	Name string
	// Read passes batches of all the source's columns to emit, one at a time.
	Read func(ctx context.Context, emit func(*vector.Batch) error) error
	// Fields has the position in those batches of each column of Output.
	Fields []int
	Output []expr.Column
}

// Values yields fixed rows. Each expression has its column's type and reads no
// input. A row may have no columns, as for a SELECT with no FROM.
type Values struct {
	Rows   [][]expr.Expr
	Output []expr.Column
}

// Columns implements Node.
func (n *Scan) Columns() []expr.Column { return n.Output }

// Columns implements Node.
func (n *External) Columns() []expr.Column { return n.Output }

// Columns implements Node.
func (n *Values) Columns() []expr.Column { return n.Output }
