package refresh

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// Redefine stores a table as its altered definition needs, and keeps its rows, which
// have NULL in any new column. The table must have been locked before the snapshot was taken.
func (r *Refresher) Redefine(ctx context.Context, tx *storage.Tx, snapshot *storage.Snapshot, old, table *catalog.Object) error {
	stored, _ := snapshot.Table(uint64(table.ID))
	schema := storage.Schema{Derived: true, Identity: stored.Schema.Identity, Timestamped: table.HasRowTimestamps()}
	all := allColumns(table.Table)
	for _, column := range table.Table.Columns {
		schema.Columns = append(schema.Columns, storage.Column{ID: uint32(column.ID), Type: column.Type})
	}
	if table.Dynamic.ImmutableWhere != "" || !slices.Equal(all, allColumns(old.Table)) {
		schema.Identity = all
	}
	for _, id := range table.Table.Key {
		schema.Key = append(schema.Key, uint32(id))
	}
	// The derived key stays after the clustering key.
	for _, id := range stored.Schema.Key {
		identifies := len(schema.Identity) < len(all) && slices.Contains(schema.Identity, id)
		derived := identifies || !slices.Contains(old.Table.Key, catalog.ColumnID(id))
		if derived && slices.Contains(all, id) && !slices.Contains(schema.Key, id) {
			schema.Key = append(schema.Key, id)
		}
	}
	if err := tx.Define(ctx, uint64(table.ID), schema); err != nil {
		return err
	}
	if slices.Equal(schema.Identity, stored.Schema.Identity) {
		return nil
	}
	// A row's id is a hash of its identity, so each needs a new one.
	if _, err := tx.Clear(ctx, snapshot, uint64(table.ID)); err != nil {
		return err
	}
	return r.copyRows(ctx, tx, snapshot, old, table)
}

// Clone gives a new dynamic table the rows and the progress that another has in a
// snapshot. Their definitions must have the same columns. Its first refresh builds its state.
func (r *Refresher) Clone(ctx context.Context, tx *storage.Tx, snapshot *storage.Snapshot, source, clone *catalog.Object) error {
	stored, _ := snapshot.Table(uint64(source.ID))
	stored.Schema.Timestamped = clone.HasRowTimestamps()
	if err := tx.Define(ctx, uint64(clone.ID), stored.Schema); err != nil {
		return err
	}
	if err := tx.Copy(ctx, snapshot, uint64(source.ID), uint64(clone.ID)); err != nil {
		return err
	}
	progress, initialized, err := ProgressOf(snapshot, source.ID)
	if !initialized {
		return err
	}
	progress.Cloned = true
	return progress.save(tx, clone.ID)
}

// copyRows adds the stored rows of one definition to another, matching columns by id.
func (r *Refresher) copyRows(ctx context.Context, tx *storage.Tx, snapshot *storage.Snapshot, from, to *catalog.Object) error {
	rows := &plan.Project{Input: scanOf(from)}
	stored := rows.Input.Columns()
	for i, column := range to.Table.Columns {
		item := plan.Item{Column: expr.Column{ID: expr.ColumnID(len(stored) + 1 + i), Name: column.Name, Type: column.Type}, Expr: expr.Null(column.Type)}
		if position := from.Table.IndexOfID(column.ID); position >= 0 {
			item = plan.Item{Column: stored[position], Expr: stored[position]}
		}
		rows.Items = append(rows.Items, item)
	}
	return rowWriter{refresher: r, tx: tx, table: to, step: incremental.Step{Env: &expr.Env{}, Source: Rows(snapshot)}}.add(ctx, rows)
}
