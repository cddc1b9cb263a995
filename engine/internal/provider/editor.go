package provider

import (
	"cmp"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
)

// editor is the executor's handle on a table's edits.
type editor struct {
	table *table
	// needs has the privileges for all that the executor has asked to do.
	needs []catalog.Privilege

	statement *Statement
	edits     *edits
	failure   error
}

var (
	_ sql.UpdatableTable   = (*table)(nil)
	_ sql.DeletableTable   = (*table)(nil)
	_ sql.InsertableTable  = (*table)(nil)
	_ sql.ReplaceableTable = (*table)(nil)
)

func (t *table) Inserter(*sql.Context) sql.RowInserter { return t.editor.needing(access.Insert) }
func (t *table) Deleter(*sql.Context) sql.RowDeleter   { return t.editor.needing(access.Delete) }

// Updater needs SELECT for ON DUPLICATE KEY UPDATE, which reads a row with no scan.
func (t *table) Updater(*sql.Context) sql.RowUpdater {
	return t.editor.needing(access.Update, access.Select)
}

func (t *table) Replacer(*sql.Context) sql.RowReplacer {
	return t.editor.needing(access.Insert, access.Delete)
}

func (e *editor) needing(privileges ...catalog.Privilege) *editor {
	e.needs = append(e.needs, privileges...)
	return e
}

// StatementBegin comes before the first row is read, so the rows are those from after the lock.
func (e *editor) StatementBegin(ctx *sql.Context) {
	if e.statement == nil && e.failure == nil {
		e.failure = e.begin(ctx)
	}
}

func (e *editor) begin(ctx *sql.Context) (err error) {
	if e.statement, err = e.table.database.provider.join(ctx); err != nil {
		return err
	}
	// Only a plain insert can do without the last writer's rows.
	lock := len(e.table.keys) > 0 || len(e.table.declared().ForeignKeys) > 0
	for _, privilege := range e.needs {
		if err := e.statement.access.Rights().Require(privilege, e.table.object); err != nil {
			return err
		}
		lock = lock || privilege != access.Insert
	}
	e.statement.checking = ctx
	e.edits, err = e.statement.editsOf(e.table, lock)
	return err
}

// DiscardChanges fails the statement, unless IGNORE skips the row, which has then changed nothing.
func (e *editor) DiscardChanges(_ *sql.Context, cause error) error {
	if _, skipped := errors.AsType[sql.IgnorableError](cause); !skipped && e.failure == nil {
		e.failure = cause
	}
	return nil
}

func (e *editor) StatementComplete(*sql.Context) error { return e.failure }

func (e *editor) Close(*sql.Context) error {
	s, failure := e.statement, e.failure
	e.statement, e.edits, e.failure = nil, nil, nil
	if s == nil {
		return failure
	}
	s.failure = cmp.Or(s.failure, failure)
	return s.leave(failure)
}

func (e *editor) Insert(ctx *sql.Context, row sql.Row) error { return e.Update(ctx, nil, row) }
func (e *editor) Delete(ctx *sql.Context, row sql.Row) error { return e.Update(ctx, row, nil) }

func (e *editor) Update(ctx *sql.Context, before, after sql.Row) (err error) {
	if e.StatementBegin(ctx); e.failure != nil {
		return e.failure
	}
	var values [2][]vector.Value
	for i, row := range []sql.Row{before, after} {
		if row == nil {
			continue
		}
		if values[i], err = e.table.fromRow(ctx, row); err != nil {
			return err
		}
	}
	return e.edits.replace(ctx, values[0], values[1])
}
