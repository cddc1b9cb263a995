package statement

import (
	"context"
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage"
)

// followSources commits the columns that a dynamic table's query now gives, for the
// refresh that holds its lock. It returns the definitions under which they fit.
func (in *Instance) followSources(ctx context.Context, id catalog.ID) (*catalog.Snapshot, error) {
	for range maxAttempts {
		if err := in.tryFollowing(ctx, id); !errors.Is(err, errStale) {
			return in.catalog.Snapshot(), err
		}
	}
	return nil, sqlerr.New(sqlerr.Conflict, "%w", errStale)
}

func (in *Instance) tryFollowing(ctx context.Context, id catalog.ID) error {
	var snapshot *storage.Snapshot
	definitions := in.catalog.Pin(func() { snapshot = in.store.Snapshot() })
	defer snapshot.Close()
	old := definitions.Get(id)
	if old == nil {
		return nil
	}
	x, err := in.executionFor(definitions, old)
	if err != nil {
		return err
	}
	defer x.snapshot.Close()
	_, object, err := x.planAsTable(old)
	if err != nil || object == old {
		return err
	}
	tx := in.store.Begin()
	defer tx.Rollback()
	if err := in.refresher.Redefine(ctx, tx, snapshot, old, object); err != nil {
		return err
	}
	if err := tx.Prepare(ctx); err != nil {
		return err
	}
	object.Altered = in.clock.Now()
	return in.publish(ctx, tx, func(edit *catalog.Edit) error {
		if edit.Get(id) != old {
			return errStale
		}
		return edit.Put(object)
	})
}

// following returns a dynamic table with the columns that its query's outputs need.
// That is the table itself unless a source has gained, lost or widened a column.
func (x *execution) following(old *catalog.Object, outputs []expr.Column) (*catalog.Object, error) {
	cannot := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s must be replaced, since its query now gives "+format, append([]any{old.Name}, args...)...)
	}
	if old.Dynamic.HasColumnList && len(outputs) != len(old.Table.Columns) {
		return nil, cannot("%d columns and not the %d of its column list", len(outputs), len(old.Table.Columns))
	}
	object := old.Clone()
	table := object.Table
	table.Columns = nil
	for i, output := range outputs {
		if !old.Dynamic.HasColumnList {
			if table.Index(output.Name) >= 0 {
				return nil, cannot("two columns named %s", output.Name)
			}
			i = old.Table.Index(output.Name)
		}
		now := storedType(output.Type)
		if i < 0 {
			table.AddColumn(catalog.Column{Name: output.Name, Type: now})
			continue
		}
		column := old.Table.Columns[i]
		if !slices.Contains(old.Dynamic.TypedColumns, column.ID) {
			if now.Kind != column.Type.Kind || now.Scale > column.Type.Scale {
				return nil, cannot("%s and not %s in column %s", now, column.Type, column.Name)
			}
			column.Type = widened(column.Type, now)
		}
		table.Columns = append(table.Columns, column)
	}
	if slices.Equal(table.Columns, old.Table.Columns) {
		return old, nil
	}
	if mayRenameFrozenColumn(old, object) {
		return nil, cannot("other columns in the place of some that its immutable region holds")
	}
	return object, x.forgetLostColumns(old, object)
}

// mayRenameFrozenColumn reports whether a table with an immutable region both loses and gains
// columns. That is how a renaming looks, and frozen rows could not get their values back.
func mayRenameFrozenColumn(old, object *catalog.Object) bool {
	gained := int(object.Table.LastColumnID - old.Table.LastColumnID)
	return object.Dynamic.ImmutableWhere != "" && gained > 0 && len(object.Table.Columns) < len(old.Table.Columns)+gained
}

// widened returns a type with room for the values of another of its kind, which has no more decimals.
func widened(t, other vector.Type) vector.Type {
	if t.Kind == vector.Number {
		t.Precision = min(max(t.Precision, other.Precision+t.Scale-other.Scale), vector.IntegerType.Precision)
	}
	t.Length = max(t.Length, other.Length)
	return t
}

// forgetLostColumns drops the keys of a dynamic table that name a column which
// it no longer has. It fails if the clustering key or the immutable region does.
func (x *execution) forgetLostColumns(old, object *catalog.Object) error {
	table := object.Table
	table.Constraints = slices.DeleteFunc(table.Constraints, func(key catalog.Constraint) bool {
		return len(table.NamesOf(key.Columns)) < len(key.Columns)
	})
	if err := x.chooseStorageKey(table); err != nil {
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s cannot lose a column of its clustering key: %s", old.Name, messageOf(err))
	}
	if _, err := x.instance.regionOf(object); err != nil {
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s cannot lose a column that its immutable region reads: %s", old.Name, messageOf(err))
	}
	return nil
}

// messageOf leaves out an error's position, which is in stored text and would mislead.
func messageOf(err error) string {
	if cause, is := errors.AsType[*sqlerr.Error](err); is {
		return cause.Message
	}
	return err.Error()
}
