package statement

import (
	"cmp"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
)

func (x *execution) insert(statement *syntax.Insert) (*Result, error) {
	find := x.target
	if statement.Overwrite {
		find = x.lockedTarget
	}
	table, err := find(statement.Table)
	if err != nil {
		return nil, err
	}
	if x.request.feed != nil {
		return x.appendTo(table, statement.Columns)
	}
	query, err := planner.PlanInsert(statement, x.resolver().relationOf(table), x.planning())
	if err != nil {
		return nil, err
	}
	var inserted int64
	err = x.write(table, func(w *tableWriter) error {
		if statement.Overwrite {
			if err := w.clear(); err != nil {
				return err
			}
		}
		return x.run(query, func(batch *vector.Batch) error {
			inserted += int64(batch.Len())
			return w.insert(batch)
		})
	})
	return newReport(rowsInserted).add(inserted).outcome(inserted), err
}

// tableWriter changes the rows of one table in the statement's transaction.
// Apart from insert, its methods take batches in the layout of planner.PlanMerge,
// or the leading part of it that they need.
type tableWriter struct {
	x     *execution
	tx    *transaction
	table *catalog.Object
	id    uint64
	width int
	// frozen tests the rows of a dynamic table. It is made when first needed.
	frozen expr.Filter
}

func (x *execution) writer(table *catalog.Object) *tableWriter {
	return &tableWriter{x: x, tx: x.transaction(), table: table, id: uint64(table.ID), width: len(table.Table.Columns)}
}

// insert adds rows that have all the table's columns, of their types.
func (w *tableWriter) insert(batch *vector.Batch) error {
	if err := w.checkNulls(batch); err != nil || batch.Len() == 0 {
		return err
	}
	if w.table.Dynamic != nil {
		return w.changeFrozen(batch)
	}
	return w.tx.Insert(w.x.ctx, w.id, batch)
}

func (w *tableWriter) insertNew(batch *vector.Batch) error { return w.insert(w.newValues(batch)) }

func (w *tableWriter) update(batch *vector.Batch) error {
	if err := w.checkNulls(w.newValues(batch)); err != nil || batch.Len() == 0 {
		return err
	}
	if w.table.Dynamic != nil {
		return cmp.Or(w.delete(batch), w.insertNew(batch))
	}
	return w.tx.Update(w.x.ctx, w.id, columnRange(batch, 0, 2*w.width+1))
}

func (w *tableWriter) delete(batch *vector.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	if w.table.Dynamic != nil {
		return w.changeFrozen(columnRange(batch, 0, w.width).Negate())
	}
	return w.tx.Delete(w.x.ctx, w.id, columnRange(batch, 0, w.width+1))
}

// clear deletes the rows that the statement sees.
func (w *tableWriter) clear() error {
	if w.table.Dynamic != nil {
		return sqlerr.New(sqlerr.Invalid, "cannot empty dynamic table %s: only the rows of its immutable region can be changed", w.table.Name)
	}
	_, err := w.tx.Clear(w.x.ctx, w.x.snapshot, w.id)
	return err
}

func (w *tableWriter) newValues(batch *vector.Batch) *vector.Batch {
	return columnRange(batch, w.width+1, 2*w.width+1)
}

func columnRange(batch *vector.Batch, start, end int) *vector.Batch {
	return &vector.Batch{Columns: batch.Columns[start:end:end], Weights: batch.Weights}
}

func (w *tableWriter) checkNulls(batch *vector.Batch) error {
	for i, column := range w.table.Table.Columns {
		if err := checkNulls(w.table, column, batch.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkNulls(table *catalog.Object, column catalog.Column, values *vector.Vector) error {
	if column.NotNull && slices.Contains(values.Nulls, true) {
		return sqlerr.New(sqlerr.Data, "NULL result in a non-nullable column: %s of table %s is NOT NULL", column.Name, table.Name)
	}
	return nil
}
