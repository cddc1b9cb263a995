package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

func (x *execution) alter(statement *syntax.Alter) (*Result, error) {
	old, err := x.alteredObject(statement)
	if excused(err, statement.IfExists || statement.Kind == syntax.WarehouseObject) {
		// A warehouse that was never created is the default worker pool, which has no settings.
		return succeeded(), nil
	}
	if err != nil {
		return nil, err
	}
	if swap, is := statement.Actions[0].(*syntax.Swap); is {
		return succeeded(), x.swap(old, swap.With)
	}
	if old.Task != nil {
		return succeeded(), x.alterTask(old, statement.Actions)
	}
	object := old.Clone()
	for _, action := range statement.Actions {
		if err := x.applyAction(object, action); err != nil {
			return nil, sqlerr.Locate(err, action.Pos())
		}
	}
	if err := x.commitAltered(old, object); err != nil {
		return nil, sqlerr.Locate(err, statement.Actions[0].Pos())
	}
	x.session.follow(x.catalog, old, object)
	return succeeded(), nil
}

// alteredObject finds what ALTER names. ALTER TABLE also reaches a dynamic table, as in Snowflake.
func (x *execution) alteredObject(statement *syntax.Alter) (*catalog.Object, error) {
	kind, name := catalogKind(statement.Kind), statement.Name
	if name.IsZero() {
		name.Parts = []string{x.session.warehouse}
	}
	object, err := x.resolve(kind, name)
	if err == nil && object.Kind != kind && (kind != catalog.KindTable || object.Table == nil) {
		return nil, wrongKind(object, kind, name)
	}
	return object, err
}

// commitAltered saves a changed copy of old.
func (x *execution) commitAltered(old, object *catalog.Object) error {
	object.Altered = x.env.Now
	if old.HasRowTimestamps() && !object.HasRowTimestamps() {
		object.Table.TimestampErasures++
	}
	inspected, err := x.reshape(old, object)
	if err != nil {
		return err
	}
	return x.commitEdit(func(edit *catalog.Edit) error {
		if edit.Get(old.ID) != old || inspected && x.writtenSince(old) {
			return errStale
		}
		moved := object.Name != old.Name || object.Parent != old.Parent
		if err := edit.Put(object); err != nil || !moved && object.Dynamic == nil && object.Model == nil {
			return err
		}
		return x.instance.checkAcyclic(edit.Snapshot, object)
	})
}

func (x *execution) applyAction(object *catalog.Object, action syntax.Action) error {
	switch action := action.(type) {
	case *syntax.Rename:
		return x.rename(object, action.To)
	case *syntax.SetOptions:
		return x.setAlteredOptions(object, action.Options)
	case *syntax.UnsetOptions:
		return unsetOptions(object, action.Names)
	case *syntax.Suspend:
		return x.suspend(object, action)
	case *syntax.SetRights:
		object.Routine.AsCaller = action.AsCaller
		return nil
	case *syntax.AddVersion:
		return x.addVersion(object, action)
	case *syntax.DropVersion:
		return dropVersion(object, action.Name)
	case *syntax.AlterVersion:
		return alterVersion(object, action)
	case *syntax.SetImmutable:
		return x.setRegion(object, action.Where)
	case *syntax.AlterColumn:
		if action.Comment != nil {
			return setColumnComment(object, action.Column, *action.Comment)
		}
	}
	if object.Table == nil {
		return cannotAlter(object)
	}
	return x.applyTableAction(object, action)
}

func cannotAlter(object *catalog.Object) error {
	return sqlerr.New(sqlerr.Invalid, "this form of ALTER does not apply to %s %s", object.Kind, object.Name)
}

func (x *execution) setAlteredOptions(object *catalog.Object, options []syntax.Option) (err error) {
	switch object.Kind {
	case catalog.KindSequence:
		// Values are counted from the start, so a new increment needs a new start.
		if *object.Sequence, err = x.instance.fork(object.Name, *object.Sequence); err != nil {
			return err
		}
	case catalog.KindDynamicTable:
		return x.alterDynamicOptions(object, options)
	}
	return x.alterOptions(object, options)
}

// rename leaves the definitions that name the object as they are. An
// unqualified name is in the session's schema, so it may move the object.
func (x *execution) rename(object *catalog.Object, to syntax.Name) error {
	parent, name, err := x.place(object.Kind, to)
	if err != nil {
		return err
	}
	if parent != object.Parent {
		x.fixContexts(object)
	}
	object.Parent, object.Name = parent, name
	return nil
}

// fixContexts keeps the meaning of the names in a definition that is about to leave its schema.
func (x *execution) fixContexts(object *catalog.Object) {
	if object.View != nil {
		object.View.Context = x.catalog.ContextOf(object, object.View.Context)
	}
	if object.Dynamic != nil {
		object.Dynamic.Context = x.catalog.ContextOf(object, object.Dynamic.Context)
	}
	if object.Model != nil {
		eachMethod(object.Model, func(method *catalog.Method) { method.Context = x.catalog.ContextOf(object, method.Context) })
	}
	for i, column := range object.Columns() {
		if column.Default != "" {
			object.Columns()[i].Context = x.catalog.ContextOf(object, column.Context)
		}
	}
}

func (x *execution) swap(object *catalog.Object, with syntax.Name) error {
	other, err := x.find(object.Kind, with)
	switch {
	case err != nil:
		return err
	case object.Routine != nil || object.Task != nil:
		return cannotAlter(object)
	case other.ID == object.ID:
		return sqlerr.At(with.Pos(), sqlerr.Invalid, "cannot swap %s %s with itself", object.Kind, object.Name)
	case other.Session != object.Session:
		return sqlerr.At(with.Pos(), sqlerr.Invalid, "cannot swap a temporary %s with a permanent one", object.Kind)
	}
	first, second := object.Clone(), other.Clone()
	if first.Parent != second.Parent {
		x.fixContexts(first)
		x.fixContexts(second)
	}
	return x.commitEdit(func(edit *catalog.Edit) error {
		if edit.Get(object.ID) != object || edit.Get(other.ID) != other {
			return errStale
		}
		if err := edit.Swap(first, second); err != nil {
			return err
		}
		return x.instance.checkAcyclic(edit.Snapshot, edit.Get(object.ID), edit.Get(other.ID))
	})
}

func (x *execution) suspend(object *catalog.Object, action *syntax.Suspend) error {
	switch {
	case action.Recluster && object.Table != nil:
		return property(anyText).set(object, catalog.AutomaticClustering, either(action.Resume, "ON", "OFF"))
	case object.Kind == catalog.KindWarehouse:
		return property(anyText).set(object, catalog.WarehouseState, either(action.Resume, "STARTED", "SUSPENDED"))
	case object.Dynamic == nil:
		return cannotAlter(object)
	default:
		return x.suspendDynamic(object, action.Resume)
	}
}

func setInitiallySuspended(object *catalog.Object, name, value string) error {
	value, err := boolean(name, value)
	if err != nil {
		return err
	}
	return property(anyText).set(object, catalog.WarehouseState, either(value == "true", "SUSPENDED", "STARTED"))
}
