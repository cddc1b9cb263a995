package provider

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
)

// Statement is the reads and writes of one statement.
type Statement struct {
	// LocksReads makes it lock each table that it reads, as FOR UPDATE asks.
	LocksReads bool
	// Describes shows it the keys that are no use for seeking, as SHOW needs.
	Describes bool

	access *statement.Access
	// own is the session, if it was started for this statement alone.
	own   *statement.Session
	edits []*edits
	// checking is the context of the writes, in which foreign keys are followed at the end.
	checking *sql.Context
	// failure is that of an editor, which the executor does not always pass on.
	failure error

	// The executor leaves scans open when it fails, and runs some on other goroutines.
	mu      sync.Mutex
	scans   map[*scan]bool
	lookups map[lookupKind]lookups
}

type statementKey struct{}

// Begin starts a statement of a session, and returns the context to run it in. End it.
func Begin(ctx *sql.Context, session *statement.Session) (*Statement, *sql.Context, error) {
	access, err := session.Access(ctx.Context)
	if err != nil {
		return nil, nil, err
	}
	s := &Statement{access: access, scans: map[*scan]bool{}, lookups: map[lookupKind]lookups{}}
	ctx = ctx.WithContext(context.WithValue(access.Context(), statementKey{}, s))
	return s, ctx, nil
}

// Now returns the time on the database's clock when the statement began.
func (s *Statement) Now() time.Time { return s.access.Now() }

// End applies the statement's writes unless it has failed, and returns the error that it ends with.
func (s *Statement) End(failure error) (err error) {
	defer func() {
		s.access.Close(err != nil)
		if s.own != nil {
			_ = s.own.Close() // It has no temporary objects, so there is nothing to fail.
		}
	}()
	defer sqlerr.Recover(&err)
	for open := range s.scans {
		open.stop()
	}
	if err := cmp.Or(context.Cause(s.access.Context()), failure, s.failure); err != nil {
		return err
	}
	if err := s.cascade(s.checking); err != nil {
		return err
	}
	changes := make([]statement.TableChange, len(s.edits))
	for i, edits := range s.edits {
		if changes[i], err = edits.change(); err != nil {
			return err
		}
	}
	return s.access.Apply(changes)
}

// join returns the statement of a context, or else starts one. Call leave when done with it.
func (p Provider) join(ctx *sql.Context) (*Statement, error) {
	if p.NewSession == nil {
		if s, carried := ctx.Value(statementKey{}).(*Statement); carried {
			return s, nil
		}
		return nil, errors.New("the context carries no statement")
	}
	session := p.NewSession()
	s, _, err := Begin(ctx, session)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	s.own = session
	return s, nil
}

// leave ends a statement that join started.
func (s *Statement) leave(failure error) error {
	if s.own == nil {
		return failure
	}
	return s.End(failure)
}

func (p Provider) with(ctx *sql.Context, use func(*Statement) error) error {
	s, err := p.join(ctx)
	if err != nil {
		return err
	}
	return s.leave(use(s))
}

// lookup finds an object by its name in any case, or returns nil. The exact spelling comes first.
func (s *Statement) lookup(parent catalog.ID, kind catalog.Kind, name string) *catalog.Object {
	return lookupIn(s.access.Catalog(), parent, kind, name)
}

func lookupIn(definitions *catalog.Snapshot, parent catalog.ID, kind catalog.Kind, name string) *catalog.Object {
	for _, spelling := range []string{name, strings.ToUpper(name)} {
		if object := definitions.Lookup(parent, kind, spelling); object != nil {
			return object
		}
	}
	for _, object := range definitions.Children(parent, kind) {
		if strings.EqualFold(object.Name, name) {
			return object
		}
	}
	return nil
}
