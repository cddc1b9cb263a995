package statement

import (
	"context"
	"log/slog"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Options say how to open an Instance.
type Options struct {
	// Dir is the database's folder. Without one the database is in memory.
	Dir string
	// ManualClock, unless zero, is where a manual clock starts, or at the database's last time if that is later.
	ManualClock time.Time
	// MemoryBudget is the bytes for caches and operators together. 0 picks a default.
	MemoryBudget int64
	// Library holds the functions. Nil means the standard ones.
	Library *expr.Library
	// Logger may be nil, for silence.
	Logger *slog.Logger
}

var errNotImplemented = sqlerr.New(sqlerr.Internal, "not implemented")

// Instance is one open database. It is safe for concurrent use.
type Instance struct{}

// Open opens a database, and makes it if it is new.
func Open(Options) (*Instance, error) { return nil, errNotImplemented }

// Close closes the sessions that are still open, and then the database.
func (*Instance) Close() error { return nil }

// Catalog returns the latest definitions.
func (*Instance) Catalog() *catalog.Snapshot { return nil }

// NewSession starts a session in DYNTAB.PUBLIC.
func (*Instance) NewSession(user string) *Session { return nil }

// Session is one connection. It runs one statement at a time.
type Session struct{}

// Request is a statement to execute.
type Request struct {
	Statement syntax.Statement
	// Text is the statement's source, which SHOW and GET_DDL repeat.
	Text string
	// Parameters are the values of ? and :1, in order.
	Parameters []vector.Value
}

// Execute carries out a statement. Close its result when done; the next statement does so otherwise.
// Everything but a query has finished, and outside a transaction is durable, when Execute returns.
func (*Session) Execute(context.Context, Request) (*Result, error) { return nil, errNotImplemented }

// ExecuteText parses one statement and executes it.
func (*Session) ExecuteText(ctx context.Context, text string, parameters ...vector.Value) (*Result, error) {
	return nil, errNotImplemented
}

// Zone returns the session's time zone, in which to show a TIMESTAMP_LTZ.
func (*Session) Zone() *time.Location { return time.UTC }

// Context returns the current database, schema and time zone.
func (*Session) Context() catalog.Context { return catalog.Context{} }

// InTransaction reports whether a BEGIN is open.
func (*Session) InTransaction() bool { return false }

// Close rolls back the open transaction and drops the temporary objects. It may be called again.
func (*Session) Close() error { return nil }
