package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage"
)

// define tells storage the shape of a base table. Older rows read the given values in new columns, or NULL.
func (x *execution) define(object *catalog.Object, older map[catalog.ColumnID]*vector.Value) error {
	schema := storage.Schema{Key: fields(object.Table.Key), Timestamped: object.HasRowTimestamps()}
	for _, column := range object.Table.Columns {
		schema.Columns = append(schema.Columns, storage.Column{ID: uint32(column.ID), Type: column.Type, Default: older[column.ID]})
	}
	return x.transaction().Define(x.ctx, uint64(object.ID), schema)
}

// reshape fits the rows of a base table to its altered definition, and reports whether that depended on them.
func (x *execution) reshape(old, object *catalog.Object) (inspected bool, err error) {
	if object.Dynamic != nil {
		return false, x.reshapeDynamic(old, object)
	}
	if object.Kind != catalog.KindTable {
		return false, nil
	}
	if err := x.chooseStorageKey(object.Table); err != nil || sameShape(old, object) {
		return false, err
	}
	if err := x.lock(old); err != nil {
		return false, err
	}
	if x.catalog.Get(old.ID) != old {
		return false, errStale
	}
	older := map[catalog.ColumnID]*vector.Value{}
	for _, column := range object.Table.Columns {
		i := old.Table.IndexOfID(column.ID)
		switch {
		case i < 0:
			older[column.ID], err = x.valueInOlderRows(object, column)
			inspected = inspected || older[column.ID] == nil && (column.NotNull || column.Default != "" || column.IsIdentity())
		case isStricter(column, old.Table.Columns[i]):
			err, inspected = x.checkStoredValues(object, column, old.Table.Columns[i].Type), true
		}
		if err != nil {
			return false, err
		}
	}
	return inspected, x.define(object, older)
}

// reshapeDynamic fits the rows of a dynamic table to its altered columns, clustering key and region.
func (x *execution) reshapeDynamic(old, object *catalog.Object) error {
	if err := x.chooseStorageKey(object.Table); err != nil {
		return err
	}
	if err := x.checkRegionKeys(object); err != nil || object.Dynamic.Region == old.Dynamic.Region && sameShape(old, object) {
		return err
	}
	if err := x.lock(old); err != nil {
		return err
	}
	if x.catalog.Get(old.ID) != old {
		return errStale
	}
	return x.instance.refresher.Redefine(x.ctx, x.transaction().Tx, x.snapshot, old, object)
}

func isStricter(column, before catalog.Column) bool {
	return column.NotNull && !before.NotNull || column.Type.Precision < before.Type.Precision
}

// valueInOlderRows returns the value of a new column in the rows that are there already, or nil for NULL.
func (x *execution) valueInOlderRows(object *catalog.Object, column catalog.Column) (*vector.Value, error) {
	initial, err := x.resolver().defaultOf(object, column)
	if err != nil {
		return nil, err
	}
	constant := initial == nil || expr.ClassOf(initial) == expr.Immutable
	if initial != nil && constant {
		if value, err := expr.Evaluate(initial, x.env); err != nil || !value.Null {
			return &value, err
		}
	}
	switch stored, _ := x.snapshot.Table(uint64(object.ID)); {
	case stored.Rows > 0 && !constant:
		return nil, sqlerr.New(sqlerr.Unsupported, "adding column %s with a default that is not constant to a table that has rows is not supported", column.Name)
	case stored.Rows > 0 && column.NotNull:
		return nil, sqlerr.New(sqlerr.Invalid, "NOT NULL column %s needs a default, since table %s has rows", column.Name, object.Name)
	default:
		return nil, nil
	}
}

// checkStoredValues fails if a value in a table does not fit the new definition of its column.
func (x *execution) checkStoredValues(object *catalog.Object, column catalog.Column, before vector.Type) error {
	stored := expr.Column{ID: 1, Name: column.Name, Type: before}
	assigned, err := expr.Assign(stored, column.Type, column.Name)
	if err != nil {
		return err
	}
	convert, err := expr.Compile(assigned, []expr.Column{stored}, x.env)
	if err != nil {
		return err
	}
	read := storage.Read{Table: uint64(object.ID), Fields: []uint32{uint32(column.ID)}, Workers: 1}
	return x.snapshot.Scan(x.ctx, read, func(batch *vector.Batch) error {
		values, err := convert(batch)
		if err != nil {
			return err
		}
		return checkNulls(object, column, values)
	})
}

// writtenSince reports whether a table has changed after the statement's snapshot, as an insert may without its lock.
func (x *execution) writtenSince(table *catalog.Object) bool {
	latest := x.instance.store.Snapshot()
	defer latest.Close()
	now, _ := latest.Table(uint64(table.ID))
	then, _ := x.snapshot.Table(uint64(table.ID))
	return now.Version != then.Version
}
