package statement

import (
	"cmp"
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/storage"
)

// transaction is writes that commit as one.
type transaction struct {
	*storage.Tx
	// written holds the definitions under which rows were written.
	written []*catalog.Object
	// nativeWrites counts the statements of our own executor that have written.
	nativeWrites int
	readOnly     bool
	savepoints   []savepoint
	loads        fileLoads
	streamReads
}

func (s *Session) newTransaction() *transaction {
	tx := &transaction{Tx: s.instance.store.Begin()}
	tx.Label, tx.moved = s.current.Label, map[catalog.ID]stream.Offset{}
	return tx
}

// begin opens a transaction, unless one is open.
func (s *Session) begin() {
	if s.open == nil {
		s.open = s.newTransaction()
		s.open.began, s.open.beganAt, s.open.seen = s.instance.latestVersion(), s.instance.clock.Now(), map[catalog.ID]stream.Offset{}
	}
}

// commit ends the open transaction, if there is one. If it fails, the transaction is rolled back.
func (s *Session) commit(ctx context.Context) error {
	if s.open == nil {
		return nil
	}
	defer s.rollback()
	return s.instance.commitRows(ctx, s.open)
}

func (s *Session) rollback() {
	if s.open != nil {
		s.open.Rollback()
		s.open = nil
	}
}

// commitRows commits a transaction, provided that its rows still fit their tables.
func (in *Instance) commitRows(ctx context.Context, tx *transaction) (err error) {
	if err := tx.Prepare(ctx); err != nil {
		return err
	}
	in.catalog.Pin(func() {
		latest := in.catalog.Snapshot()
		if err = cmp.Or(tx.checkWritten(latest), tx.saveOffsets(latest)); err == nil {
			err = tx.Commit(ctx)
		}
	})
	if err == nil {
		in.discardMemos(tx)
		tx.loads.committed()
		in.refresher.TrimLogs(ctx)
	}
	return err
}

func (tx *transaction) checkWritten(latest *catalog.Snapshot) error {
	for _, table := range tx.written {
		if isOutdated(table, latest) {
			return sqlerr.New(sqlerr.Conflict, "the transaction cannot commit: table %s was altered or dropped after it wrote to it", table.Name)
		}
	}
	return nil
}

// isOutdated reports whether rows that were made for a definition of a table may no longer fit it.
func isOutdated(table *catalog.Object, latest *catalog.Snapshot) bool {
	now := latest.Get(table.ID)
	return now == nil || !sameShape(now, table)
}

// sameShape reports whether two definitions of a table accept and store the same rows.
func sameShape(a, b *catalog.Object) bool {
	alike := slices.Equal(a.Table.Key, b.Table.Key) && a.HasRowTimestamps() == b.HasRowTimestamps()
	return alike && slices.EqualFunc(a.Table.Columns, b.Table.Columns, func(a, b catalog.Column) bool {
		return a.ID == b.ID && a.Type == b.Type && a.NotNull == b.NotNull
	})
}

// transaction returns where the statement writes.
func (x *execution) transaction() *transaction {
	if x.session.open != nil {
		return x.session.open
	}
	if x.own == nil {
		x.own = x.session.newTransaction()
	}
	return x.own
}

// commitEdit commits the statement's writes together with an edit of the catalog.
func (x *execution) commitEdit(edit func(*catalog.Edit) error) error {
	tx := x.transaction()
	if err := tx.Prepare(x.ctx); err != nil {
		return err
	}
	x.consumeClaimed()
	return x.instance.publish(x.ctx, tx.Tx, func(draft *catalog.Edit) error { return cmp.Or(edit(draft), tx.saveOffsets(draft.Snapshot)) })
}

// target finds the table that DML names. Without AUTOCOMMIT it opens a transaction.
func (x *execution) target(name syntax.Name) (*catalog.Object, error) {
	table, err := x.resolve(catalog.KindTable, name)
	switch {
	case err != nil:
		return nil, err
	case table.Kind != catalog.KindTable && (table.Dynamic == nil || table.Dynamic.ImmutableWhere == ""):
		return nil, sqlerr.At(name.Pos(), sqlerr.Invalid, "cannot change the rows of %s %s: they come from its query", table.Kind, table.Name)
	case !x.session.settings.flag("AUTOCOMMIT"):
		x.session.begin()
	}
	if table.Dynamic == nil {
		return table, nil
	}
	// Even an insert locks out refreshes, which move the region.
	if err := x.lockUnchanged(table, name); err != nil {
		return nil, err
	}
	return table, x.checkInitialized(table)
}

// lockedTarget is target for a statement that removes rows, which must see the last writer's.
func (x *execution) lockedTarget(name syntax.Name) (*catalog.Object, error) {
	table, err := x.target(name)
	if err != nil {
		return nil, err
	}
	return table, x.lockUnchanged(table, name)
}

// lockUnchanged locks a table, provided that the name still means that definition of it.
func (x *execution) lockUnchanged(table *catalog.Object, name syntax.Name) error {
	if err := x.lock(table); err != nil {
		return err
	}
	if now, _ := x.resolve(catalog.KindTable, name); now != table {
		return errStale
	}
	return nil
}

// lock waits for the other transactions that have locked a table, and then takes a new snapshot.
func (x *execution) lock(table *catalog.Object) error {
	if err := x.takeLock(table); err != nil {
		return err
	}
	x.pin()
	return nil
}

// write makes all the changes of a DML statement or none, and commits them unless a transaction is open.
func (x *execution) write(table *catalog.Object, change func(*tableWriter) error) (err error) {
	tx := x.transaction()
	if err := cmp.Or(x.session.CheckWritable(), tx.checkWritten(x.catalog)); err != nil {
		return err
	}
	before := tx.Savepoint()
	defer func() {
		if err == nil {
			return
		}
		tx.RollbackTo(before)
		if isOutdated(table, x.instance.catalog.Settled()) {
			err = errStale
		}
	}()
	defer sqlerr.Recover(&err)
	if err := change(x.writer(table)); err != nil {
		return err
	}
	if !x.foreign {
		tx.nativeWrites++
	}
	if !slices.Contains(tx.written, table) {
		tx.written = append(tx.written, table)
	}
	x.consumeClaimed()
	if tx != x.own {
		return nil
	}
	return x.instance.commitRows(x.ctx, tx)
}
