package statement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/refresh"
	"github.com/dyntab/dyntab/storage"
)

// The positions that stand for no one commit.
const (
	FromBeginning = ""
	FromNow       = "now"
)

// positionFormat holds a table's id, its time of creation and one of its versions. Only a commit that
// changed the table's rows serves, since a crash can take back any other and give its version out again.
const positionFormat = "%x.%x.%x"

// Change is one commit's change to a table, or a part of it.
type Change struct {
	Columns []Column
	Time    time.Time
	// Deleted and Inserted hold batches whose weights are all 1.
	Deleted, Inserted []*vector.Batch
	// Position is where to resume after the commit. Only its last part has one.
	Position string
}

// Subscriber reads a table's commits in order.
type Subscriber struct {
	// Start is the position that the first Change follows.
	Start string

	instance *Instance
	// identity has the user and the roles that the session had when it subscribed.
	identity *Session
	table    *catalog.Object
	version  storage.Version
	hold     *refresh.Hold
	// contents is the snapshot whose rows come first, or nil.
	contents *storage.Snapshot
}

// Subscribe starts to follow a table from a position. The caller must Run the subscriber.
func (s *Session) Subscribe(table, from string) (_ *Subscriber, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	parts, err := parseName(table)
	if err != nil {
		return nil, err
	}
	sub := &Subscriber{instance: s.instance, Start: from, identity: &Session{
		instance: s.instance, id: s.id, user: s.user, userID: s.userID,
		role: s.role, secondaryRoles: slices.Clone(s.secondaryRoles), allRoles: s.allRoles,
		database: s.database, schema: s.schema,
	}}
	x := sub.pin()
	defer func() {
		if sub.contents == nil {
			x.snapshot.Close()
		}
	}()
	if sub.table, err = x.resolve(catalog.KindTable, syntax.Name{Parts: parts}); err != nil {
		return nil, err
	}
	if sub.table.Table == nil {
		return nil, sqlerr.New(sqlerr.Invalid, "cannot subscribe to %s %s, which keeps no changes; make it a dynamic table", sub.table.Kind, sub.table.Name)
	}
	if err := sub.checkReadable(x); err != nil {
		return nil, err
	}
	stored, _ := x.snapshot.Table(uint64(sub.table.ID))
	switch sub.version = stored.Version; from {
	case FromBeginning:
		sub.contents = x.snapshot
	case FromNow:
		sub.Start = sub.position(sub.version)
	default:
		if sub.version, err = sub.versionAt(from, stored); err != nil {
			return nil, err
		}
	}
	sub.hold = s.instance.refresher.Hold(sub.table.ID, sub.version)
	return sub, nil
}

// pin returns the latest commit as the subscriber may see it. The caller must close its snapshot.
func (s *Subscriber) pin() *execution {
	x := &execution{instance: s.instance, session: s.identity}
	x.pin()
	return x
}

// checkReadable takes up the table's latest definition, if the subscriber may still read it.
func (s *Subscriber) checkReadable(x *execution) error {
	table := x.catalog.Get(s.table.ID)
	if table == nil {
		return sqlerr.New(sqlerr.NotFound, "%s %s has been dropped or replaced, or is no longer authorized", s.table.Kind, s.table.Name)
	}
	s.table = table
	if err := x.rights.Require(access.Select, table); err != nil {
		return err
	}
	return x.checkInitialized(table)
}

func (s *Subscriber) position(version storage.Version) string {
	return fmt.Sprintf(positionFormat, uint64(s.table.ID), uint64(s.table.Created.UnixMicro()), uint64(version))
}

func (s *Subscriber) versionAt(position string, stored storage.TableInfo) (storage.Version, error) {
	var id, created uint64
	var version storage.Version
	_, err := fmt.Sscanf(position, positionFormat, &id, &created, &version)
	switch {
	case err != nil || position != fmt.Sprintf(positionFormat, id, created, version):
		return 0, sqlerr.New(sqlerr.Invalid, "%q is not the position of a subscription", position)
	case position != s.position(version) || version > stored.Version:
		return 0, s.expired("it belongs to another table, or to one that this has replaced")
	case version < stored.LogStart:
		return 0, s.expired(pastRetention)
	}
	return version, nil
}

const pastRetention = "the changes after it are past DATA_RETENTION_TIME_IN_DAYS"

func (s *Subscriber) expired(why string) error {
	return fmt.Errorf("%w: cannot follow %s from this position: %s", storage.ErrExpired, s.table.Name, why)
}

// Run passes each change to emit, and waits for more until ctx ends or something fails. It never returns nil.
func (s *Subscriber) Run(ctx context.Context, emit func(Change) error) (err error) {
	defer sqlerr.Recover(&err)
	defer s.hold.Release()
	if s.contents != nil {
		err = s.emitContents(ctx, emit)
	}
	for err == nil {
		var later <-chan struct{}
		if later, err = s.emitNext(ctx, emit); later != nil {
			select {
			case <-later:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return err
}

func (s *Subscriber) emitContents(ctx context.Context, emit func(Change) error) error {
	defer s.contents.Close()
	parts, fields := s.newParts(s.instance.clock.Now().UTC(), emit)
	err := s.contents.Scan(ctx, storage.Read{Table: uint64(s.table.ID), Fields: fields}, func(rows *vector.Batch) error {
		return rows.Expand(parts.insert)
	})
	if err != nil {
		return err
	}
	return parts.finish(s.position(s.version))
}

// emitNext emits one commit. If there is none, it returns a channel to wait on.
func (s *Subscriber) emitNext(ctx context.Context, emit func(Change) error) (<-chan struct{}, error) {
	x := s.pin()
	defer x.snapshot.Close()
	if err := s.checkReadable(x); err != nil {
		return nil, err
	}
	logged, err := x.snapshot.NextLogged(uint64(s.table.ID), s.version)
	switch {
	case errors.Is(err, storage.ErrExpired):
		return nil, s.expired(pastRetention)
	case err != nil:
		return nil, err
	case logged == nil:
		return x.snapshot.Superseded(), nil
	}
	parts, fields := s.newParts(logged.Time, emit)
	if err := logged.Read(ctx, fields, parts.delete, parts.insert); err != nil {
		return nil, err
	}
	if err := parts.finish(s.position(logged.Version)); err != nil {
		return nil, err
	}
	s.version = logged.Version
	s.hold.Advance(s.version)
	return nil, nil
}

// changeParts cuts a commit into changes of about a batch each.
type changeParts struct {
	Change
	rows int
	emit func(Change) error
}

func (s *Subscriber) newParts(at time.Time, emit func(Change) error) (parts *changeParts, fields []uint32) {
	parts = &changeParts{Change: Change{Time: at}, emit: emit}
	for _, column := range s.table.Columns() {
		parts.Columns, fields = append(parts.Columns, Column{Name: column.Name, Type: column.Type}), append(fields, uint32(column.ID))
	}
	return parts, fields
}

func (p *changeParts) delete(rows *vector.Batch) error { return p.add(&p.Deleted, rows) }
func (p *changeParts) insert(rows *vector.Batch) error { return p.add(&p.Inserted, rows) }

func (p *changeParts) add(side *[]*vector.Batch, rows *vector.Batch) error {
	if p.rows >= vector.BatchSize {
		if err := p.emit(p.Change); err != nil {
			return err
		}
		p.Deleted, p.Inserted, p.rows = nil, nil, 0
	}
	*side, p.rows = append(*side, rows), p.rows+rows.Len()
	return nil
}

func (p *changeParts) finish(position string) error {
	p.Position = position
	return p.emit(p.Change)
}
