package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// drop never waits for the dynamic tables and views that read the object: their next use fails.
func (x *execution) drop(statement *syntax.Drop) (*Result, error) {
	object, err := x.find(catalogKind(statement.Kind), statement.Name)
	if excused(err, statement.IfExists) {
		parts, err := x.nameParts(statement.Name)
		if err != nil {
			return nil, err
		}
		return status("Drop statement executed successfully (%s already dropped).", parts[len(parts)-1]), nil
	}
	if err != nil {
		return nil, err
	}
	err = x.commitEdit(func(edit *catalog.Edit) error {
		if edit.Get(object.ID) != object {
			return errStale
		}
		x.discard(edit, object)
		if object.Task != nil {
			return x.suspendOrphans(edit, object)
		}
		if statement.Restrict {
			return checkReferences(x.catalog, edit.Snapshot)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	x.session.forget(x.catalog, object)
	return status("%s successfully dropped.", object.Name), nil
}

// checkReferences fails if a foreign key has lost its other end between two snapshots.
func checkReferences(before, after *catalog.Snapshot) error {
	for object := range after.All() {
		if object.Table == nil {
			continue
		}
		for _, key := range object.Table.Constraints {
			if referenced := before.Get(key.References); referenced != nil && after.Get(key.References) == nil {
				return sqlerr.New(sqlerr.Invalid, "cannot drop table %s with RESTRICT: a foreign key of table %s refers to it", referenced.Name, object.Name)
			}
		}
	}
	return nil
}
