package statement

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Declared is what a CREATE of the MySQL dialect says that ours cannot.
type Declared struct {
	// Columns are by name.
	Columns   map[string]catalog.MySQLColumn
	Table     *catalog.MySQLTable
	Collation string
}

// NewColumn returns a column for a table, with no id yet.
func (a *Access) NewColumn(object *catalog.Object, definition syntax.ColumnDef) (catalog.Column, error) {
	var scratch catalog.Table
	if err := a.x.addColumn(object, &scratch, definition, vector.NullType); err != nil {
		return catalog.Column{}, err
	}
	return scratch.Columns[0], nil
}

// Alteration is a new definition of a table that the statement has locked.
type Alteration struct {
	Old, New *catalog.Object
	// Related are changed copies of other tables, to be saved with it.
	Related []*catalog.Object
	// Inspected says that the definition is valid only for the rows that the statement has seen.
	Inspected bool
	// Rows, if set, gives all the rows anew. The table is then replaced, as by CREATE OR REPLACE ... COPY GRANTS.
	Rows func(emit func(*vector.Batch) error) error
}

// Alter commits an alteration. The session must have no transaction open.
func (a *Access) Alter(change Alteration) error {
	err := a.alter(change)
	if errors.Is(err, errStale) {
		return errRedefined(change.Old)
	}
	return err
}

func (a *Access) alter(change Alteration) (err error) {
	x, old, object := a.x, change.Old, change.New
	definitions := x.catalog
	seen, _ := x.snapshot.Table(uint64(old.ID))
	object.Altered = x.env.Now
	inspected := true
	if change.Rows == nil {
		inspected, err = x.reshape(old, object)
	} else {
		err = x.rewrite(object, change.Rows)
	}
	if err != nil {
		return err
	}
	return x.commitEdit(func(edit *catalog.Edit) error {
		now, _ := x.snapshot.Table(uint64(old.ID))
		written := now.Version != seen.Version || x.writtenSince(old)
		isStale := func(related *catalog.Object) bool { return edit.Get(related.ID) != definitions.Get(related.ID) }
		if edit.Get(old.ID) != old || (inspected || change.Inspected) && written || slices.ContainsFunc(change.Related, isStale) {
			return errStale
		}
		if object.ID != old.ID {
			x.discard(edit, old)
		}
		for _, changed := range append(change.Related, object) {
			if err := edit.Put(changed); err != nil {
				return err
			}
		}
		if object.ID != old.ID {
			err = access.CopyGrants(edit, old.ID, object.ID)
		}
		return cmp.Or(err, x.instance.checkAcyclic(edit.Snapshot, object))
	})
}

// rewrite makes object a new table that holds the rows.
func (x *execution) rewrite(object *catalog.Object, rows func(emit func(*vector.Batch) error) error) (err error) {
	object.ID = x.instance.catalog.NewID()
	if err := x.chooseStorageKey(object.Table); err != nil {
		return err
	}
	if err := x.define(object, nil); err != nil {
		return err
	}
	if err := rows(x.writer(object).insert); err != nil {
		return err
	}
	for i, column := range object.Table.Columns {
		if column.IsIdentity() && err == nil {
			object.Table.Columns[i].Identity, err = x.instance.fork(column.Name, column.Identity)
		}
	}
	return cmp.Or(err, x.session.holdToo(x.ctx, object))
}
