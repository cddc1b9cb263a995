package statement

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/storage"
)

// Access is one statement of a session that another executor carries out. It
// reads one snapshot, and changes nothing until Apply. The session can do nothing
// else until Close.
type Access struct {
	x *execution
	// retired are the snapshots from before each lock, which scans may still be reading.
	retired []*storage.Snapshot
	memos   map[catalog.ID]*KeyMemo
}

// Access starts a statement for another executor.
func (s *Session) Access(ctx context.Context) (*Access, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errClosed
	}
	s.closeLatest()
	x := &execution{instance: s.instance, session: s, env: s.newEnv(), foreign: true}
	x.ctx, x.cancel = s.statementContext(ctx)
	x.pin()
	return &Access{x: x, memos: map[catalog.ID]*KeyMemo{}}, nil
}

// Close ends the statement. Its scans must have ended.
func (a *Access) Close(failed bool) {
	for _, snapshot := range a.retired {
		snapshot.Close()
	}
	a.x.finish()
	s := a.x.session
	if failed && s.settings.flag("TRANSACTION_ABORT_ON_ERROR") {
		s.rollback()
	}
	s.mu.Unlock()
}

// Context ends when the statement is cancelled, or reaches its time limit.
func (a *Access) Context() context.Context { return a.x.ctx }

// Now returns the time at which the statement started.
func (a *Access) Now() time.Time { return a.x.env.Now }

// Rights returns what the statement may do. Asking for them before a scan or a write is the executor's job.
func (a *Access) Rights() access.Rights { return a.x.rights }

// Role returns the role that would own what the statement creates.
func (a *Access) Role() string { return a.x.session.role }

// Catalog returns the definitions that the statement sees.
func (a *Access) Catalog() *catalog.Snapshot { return a.x.catalog }

// Size returns about how many rows and bytes a table has. A view has none.
func (a *Access) Size(object *catalog.Object) (rows, bytes int64) {
	stored, _ := a.x.snapshot.Table(uint64(object.ID))
	return stored.Rows, stored.Bytes
}

// Scan passes the rows of a table or view to emit, with all their columns. Those of a
// table end with their id. Constraints are by column id, and rows outside them may still come.
func (a *Access) Scan(object *catalog.Object, constraints map[uint32]vector.Constraint, emit func(*vector.Batch) error) error {
	x := a.x
	if isRedefined(object, x.catalog.Get(object.ID)) {
		return errRedefined(object)
	}
	if object.View != nil {
		return a.scanView(object, emit)
	}
	if err := x.checkInitialized(object); err != nil {
		return err
	}
	read := storage.Read{Table: uint64(object.ID), Constraints: constraints}
	for _, column := range object.Table.Columns {
		read.Fields = append(read.Fields, uint32(column.ID))
	}
	read.Fields = append(read.Fields, storage.RowID)
	return x.snapshot.Scan(x.ctx, read, func(batch *vector.Batch) error { return batch.Expand(emit) })
}

func (a *Access) scanView(view *catalog.Object, emit func(*vector.Batch) error) error {
	parsed, err := syntax.Parse("SELECT * FROM " + QuotePath(a.x.catalog.Path(view)...))
	if err != nil {
		return err
	}
	query, err := planner.PlanAs(parsed.(*syntax.Query), bindColumns(view.Columns()), a.x.planning())
	if err != nil {
		return err
	}
	return a.x.run(query, emit)
}

func isRedefined(was, now *catalog.Object) bool {
	if now == nil || now == was || was.Table == nil {
		return now == nil
	}
	rules := func(t *catalog.Table) []any { return []any{t.Constraints, t.MySQL.Checks, t.MySQL.ForeignKeys} }
	return !sameShape(was, now) || !reflect.DeepEqual(rules(was.Table), rules(now.Table))
}

func errRedefined(object *catalog.Object) error {
	return sqlerr.New(sqlerr.Conflict, "%s %s was altered or dropped while the statement ran", object.Kind, object.Name)
}

// Target readies a table to be written. It locks it if asked to, or while any session is under LOCK TABLES.
func (a *Access) Target(table *catalog.Object, lock bool) error {
	x := a.x
	if table.Kind != catalog.KindTable {
		return sqlerr.New(sqlerr.Invalid, "cannot change the rows of %s %s: they come from its query", table.Kind, table.Name)
	}
	if !x.session.Autocommit() {
		x.session.begin()
	}
	if lock || x.instance.holding.Load() > 0 {
		return a.Lock(table)
	}
	return a.checkUnchanged(table)
}

// Lock waits for a table's other writers, and moves the statement to a snapshot that shows what they wrote.
func (a *Access) Lock(table *catalog.Object) error {
	x := a.x
	if err := x.takeLock(table); err != nil {
		return err
	}
	a.memos[table.ID] = x.instance.memoOf(table)
	a.retired, x.snapshot = append(a.retired, x.snapshot), nil
	x.pin()
	return a.checkUnchanged(table)
}

func (a *Access) checkUnchanged(table *catalog.Object) error {
	x := a.x
	if isRedefined(table, x.catalog.Get(table.ID)) {
		return errRedefined(table)
	}
	return nil
}

// TableChange is what a statement does to one table, which it has made a Target.
type TableChange struct {
	Table *catalog.Object
	// Deleted rows are as Scan gave them. Updated rows go on with their new values.
	Deleted, Updated, Inserted *vector.Batch
}

// Apply makes all the changes or none, and commits them unless a transaction is open.
func (a *Access) Apply(changes []TableChange) error {
	if len(changes) == 0 {
		return nil
	}
	x := a.x
	err := x.write(changes[0].Table, func(*tableWriter) error {
		for _, change := range changes {
			if err := change.write(x.writer(change.Table)); err != nil {
				return err
			}
		}
		tx := x.transaction()
		for _, change := range changes[1:] {
			if !slices.Contains(tx.written, change.Table) {
				tx.written = append(tx.written, change.Table)
			}
		}
		return nil
	})
	if errors.Is(err, errStale) {
		return errRedefined(changes[0].Table)
	}
	return err
}

func (c TableChange) write(w *tableWriter) error {
	if err := w.delete(c.Deleted); err != nil {
		return err
	}
	if err := w.update(c.Updated); err != nil {
		return err
	}
	return w.insert(c.Inserted)
}

// Default computes the value of a column that an insert leaves out. For AUTOINCREMENT it draws one.
func (a *Access) Default(table *catalog.Object, column catalog.Column) (vector.Value, error) {
	value, err := a.x.resolver().defaultOf(table, column)
	if err != nil || value == nil {
		return vector.NullValue(column.Type), err
	}
	return expr.Evaluate(value, a.x.env)
}

// NextIdentity returns the value that an AUTOINCREMENT column will draw next.
func (a *Access) NextIdentity(column catalog.Column) (int64, error) {
	return a.x.instance.peek(column.Name, column.Identity)
}

// PassIdentity keeps an ascending AUTOINCREMENT column from drawing a value up to used.
func (a *Access) PassIdentity(column catalog.Column, used int64) error {
	next, err := a.NextIdentity(column)
	if err != nil || used < next || column.Identity.Increment < 0 {
		return err
	}
	_, err = a.x.instance.store.Draw(uint64(column.Identity.Counter), int((used-next)/column.Identity.Increment+1))
	return err
}
