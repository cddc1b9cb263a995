package udf

import (
	"context"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
)

// Runtime runs the handlers of one language. It is safe for concurrent use, and
// returns promptly once ctx is done. It changes no vector that it is given.
//
// A result should have the declared type, and is cast if it has another. An error
// need not name the function, which the caller does. One without a sqlerr.Kind is Data.
type Runtime interface {
	// Check validates a function or procedure that is being created, and says what its handler can do.
	Check(ctx context.Context, f *Function) (catalog.Traits, error)
	// Columns computes the output of a table function that declares none, while a query is bound.
	Columns(ctx context.Context, call *Call) ([]catalog.Parameter, error)
	// Scalar returns a value for each row.
	Scalar(ctx context.Context, call *Call, rows Rows) (*vector.Vector, error)
	// Table starts a run of a table function, which the caller closes.
	Table(ctx context.Context, call *Call) (TableRun, error)
	// Aggregate does one round of work for many groups.
	Aggregate(ctx context.Context, call *Call, fold Fold) (Folded, error)
	// Window returns a value for each frame.
	Window(ctx context.Context, call *Call, rows Rows, frames []Frame) (*vector.Vector, error)
	// Procedure runs a procedure, with a value for each parameter.
	Procedure(ctx context.Context, call *Call, args []vector.Value, session Session) (Outcome, error)
}

// Function is a user's function or procedure, as one version of its definition has it.
type Function struct {
	Name string
	*catalog.Routine
	IsProcedure bool
	// Digest differs whenever the definition does. A runtime keys what it has compiled by it.
	Digest  string
	Runtime Runtime
}

// Call is one use of a function.
type Call struct {
	*Function
	// Arguments has one for each parameter, and then the extra ones of a Variadic function.
	Arguments []Argument
	// Output are the columns of a table function, declared or computed.
	Output []catalog.Parameter
	// Zone is the session's time zone. It is never nil.
	Zone *time.Location
}

// Argument describes an argument of a call.
type Argument struct {
	// Name is the parameter's. For an extra argument it is the one before =>, or else its column's, or else ARG<position>.
	Name string
	Type vector.Type
	// Value is set if the argument is the same for every row. It has its vector in Rows all the same.
	Value *vector.Value
	// Constant says that the parameter is declared CONSTANT. Value is then set, and a
	// handler that takes whole columns is to be given that one value instead.
	Constant bool
}

// Rows holds the arguments of some rows: a vector of length Len for each of Call.Arguments.
type Rows struct {
	Args []*vector.Vector
	Len  int
}

// TableRun is a table function at work on one partition after another. One goroutine uses it at a time.
//
// Emit may call other functions of the same runtime, so a run must not make those wait for it.
type TableRun interface {
	// Process takes the next rows. Ends lists in ascending order the rows that are the
	// last of their partitions. A partition may span calls, and is never empty.
	Process(ctx context.Context, rows Rows, ends []int32, emit func(Output) error) error
	// Close gives up the partition that is still open, if any.
	Close()
}

// Output is some rows of a table function, about vector.BatchSize at most. The receiver may keep it.
type Output struct {
	Columns []*vector.Vector
	// Source has for each row the input row that it was made for, in ascending
	// order. A row made at the end of a partition has that partition's last.
	Source []int32
	// AtEnd marks the rows made at the end of a partition. It may be nil if there are none.
	AtEnd []bool
}

// Fold asks for the states or results of some groups. Each group starts as a new
// handler, merges its States in order, and then takes its rows in order.
type Fold struct {
	// States has an entry for each group, which may be empty.
	States [][][]byte
	Rows
	// Groups has the group of each row, in ascending order.
	Groups []int32
	// Weights says how often each row is accumulated. A negative one retracts it,
	// which is asked only of a handler with that trait.
	Weights []int64
	// Save asks for the states, and Finish for the results. A state is taken before its result.
	Save, Finish bool
}

// Folded has what a Fold asked for, by group.
type Folded struct {
	States  [][]byte
	Results *vector.Vector
}

// Frame is the rows from Start up to End, which may be none, as seen from the row
// Current, which may lie outside. All three are positions in Rows.
type Frame struct {
	Start, End, Current int
}

// Session runs the statements of a procedure, with the procedure's rights. It is not safe for concurrent use.
type Session interface {
	// Execute runs one statement. Its parameters are written ? or :1.
	Execute(ctx context.Context, statement string, parameters []vector.Value) (*Table, error)
}

// StatementError is an error of Execute, with the SQLCODE and SQLSTATE that a script would see.
type StatementError struct {
	Err   error
	Code  int64
	State string
}

func (e *StatementError) Error() string { return e.Err.Error() }
func (e *StatementError) Unwrap() error { return e.Err }

// Table is the whole result of a statement or procedure. Every weight is 1.
type Table struct {
	Names   []string
	Types   []vector.Type
	Batches []*vector.Batch
	// QueryID and RowsAffected are those of a statement.
	QueryID      string
	RowsAffected int64
}

// Outcome is what a procedure returned: a Table, or else a Value. The caller casts it.
type Outcome struct {
	Value vector.Value
	Table *Table
}
