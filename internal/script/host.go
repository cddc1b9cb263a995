package script

import (
	"context"

	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Host is the session that a block runs in.
type Host interface {
	// Execute runs a statement to its end. The rows are left out unless they are wanted.
	Execute(ctx context.Context, sql *syntax.SQL, with Bindings, wantRows bool) (*Table, error)
	// Start runs a statement beside the block. The host cancels a job that outlasts the program.
	Start(ctx context.Context, sql *syntax.SQL, with Bindings) (Job, error)
	// Evaluate computes an expression, in which a variable needs no colon.
	Evaluate(ctx context.Context, e syntax.Expr, with Bindings) (vector.Value, error)
	// Cast converts a value as CAST does.
	Cast(value vector.Value, to vector.Type) (vector.Value, error)
}

// Bindings are the values that a statement or an expression can name.
type Bindings struct {
	// Variable finds a variable, or the column of a loop's row by a name of two parts.
	Variable func(name []string) (vector.Value, bool)
	// Parameters are the values of ? and :1, in order.
	Parameters []vector.Value
}

// Table is the whole result of a statement.
type Table struct {
	Names []string
	Types []vector.Type
	// Batches are not empty, and each weight is 1.
	Batches []*vector.Batch
	// Count is the number of rows that DML changed, or that any other statement returned.
	Count   int64
	IsDML   bool
	QueryID string
}

// Outcome is what a block returned: a Table, or else a Value, which is NULL if it returned nothing.
type Outcome struct {
	Value vector.Value
	Table *Table
}

// Program is a block to run.
type Program struct {
	// Name says in messages whose block this is, as in "procedure P".
	Name  string
	Block *syntax.Block
	// Arguments are variables in a scope around the block's.
	Arguments  map[string]vector.Value
	Parameters []vector.Value
}

// Run runs a program. A failure that no handler took wraps an *Exception, and has the kind of its cause.
func Run(ctx context.Context, host Host, program Program) (Outcome, error) {
	r := &run{ctx: ctx, host: host, parameters: program.Parameters, scope: &scope{}}
	r.status = newStatus()
	for name, value := range program.Arguments {
		r.scope.set(name, &variable{value: value})
	}
	r.outcome.Value = vector.NullValue(vector.VarcharType)
	err := r.block(program.Block)
	switch err := err.(type) { //nolint:errorlint // Control flow is never wrapped.
	case nil, returned:
		return r.outcome, nil
	case *Exception:
		return Outcome{}, err.uncaught(program.Name)
	default:
		return Outcome{}, err
	}
}
