package wire

import (
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// Backend is the database that is served.
type Backend interface {
	NewConnectionID() uint32
	// PasswordHash returns what mysql_native_password stores, or "" for a user who needs no password.
	PasswordHash(user string) (hash string, mayLogIn bool)
	// Connect starts the session of a client that has logged in. KILL calls hangUp.
	Connect(id uint32, client sql.Client, hangUp func()) (Session, error)
}

// Session is one client's.
type Session interface {
	// Run starts a statement. Each argument is nil, an int64, a uint64, a float64, a Decimal, a string or a []byte.
	Run(ctx context.Context, text string, args []any) (*Result, error)
	// Prepare checks the syntax of a statement, and counts its parameters.
	Prepare(ctx context.Context, text string) (parameters int, err error)
	// Cut splits a script after its first statement.
	Cut(ctx context.Context, script string) (first, rest string)
	Use(ctx context.Context, database string) error
	Status() Status
	// Close rolls back the open transaction.
	Close() error
}

// Decimal is an exact number in digits.
type Decimal string

// Status is what each response tells the client about its session.
type Status struct {
	InTransaction, Autocommit bool
	Warnings                  uint16
}

// Answer is a whole result in go-mysql-server's values. With no Schema it is only an Outcome.
type Answer struct {
	Schema  sql.Schema
	Rows    []sql.Row
	Outcome types.OkResult
}

// Result is a statement that has started. It has either an Answer, or Columns and Next.
type Result struct {
	Context *sql.Context
	Answer  *Answer

	Columns []statement.Column
	// Next returns nil after the last batch.
	Next func() (*vector.Batch, error)
	Zone *time.Location

	Close func() error
}
