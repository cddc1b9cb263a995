package catalog

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Edit is the next snapshot in the making. Its Snapshot shows the changes so far.
type Edit struct {
	*Snapshot
	touched []ID
}

// Edit starts a draft on top of s. Only a draft that Catalog.Commit started is ever saved.
func (s *Snapshot) Edit() *Edit {
	return &Edit{Snapshot: &Snapshot{byID: s.byID.Copy(), byName: s.byName.Copy(), dropped: s.dropped.Copy(), session: s.session}}
}

// Put adds an object, or replaces the one with its id. The object must not be
// changed afterwards. It fails if the parent is gone or another object has the name.
func (e *Edit) Put(object *Object) error {
	if object.Parent != Account && e.Get(object.Parent) == nil {
		return sqlerr.New(sqlerr.NotFound, "the %s of %s %s does not exist", object.Kind.Container(), object.Kind, object.Name)
	}
	if holder, taken := e.byName.Get(object); taken && holder.ID != object.ID {
		return sqlerr.New(sqlerr.Exists, "%s %s already exists", holder.Kind, holder.Name)
	}
	if old, replaced := e.byID.Set(object); replaced {
		e.byName.Delete(old)
	}
	e.byName.Set(object)
	e.touched = append(e.touched, object.ID)
	return nil
}

// Drop removes an object and everything in it.
func (e *Edit) Drop(id ID) { e.removeTree(id) }

// removeTree is Drop, and returns the objects that it removes.
func (e *Edit) removeTree(id ID) []*Object {
	object := e.remove(id)
	if object == nil {
		return nil
	}
	var children []ID
	e.byName.Ascend(&Object{Parent: id}, func(child *Object) bool {
		if child.Parent == id {
			children = append(children, child.ID)
		}
		return child.Parent == id
	})
	removed := []*Object{object}
	for _, child := range children {
		removed = append(removed, e.removeTree(child)...)
	}
	return removed
}

// Swap gives each of two objects the other's name and place.
func (e *Edit) Swap(a, b *Object) error {
	first, second := a.Clone(), b.Clone()
	first.Parent, first.Name, second.Parent, second.Name = b.Parent, b.Name, a.Parent, a.Name
	e.remove(b.ID)
	if err := e.Put(first); err != nil {
		return err
	}
	return e.Put(second)
}

func (e *Edit) remove(id ID) *Object {
	object, found := e.byID.Delete(&Object{ID: id})
	if found {
		e.byName.Delete(object)
		e.touched = append(e.touched, id)
	}
	return object
}

// Change is what an edit did to one object. Old is nil for a new object, and New for one that is gone for good.
type Change struct {
	Old, New *Object
}

// ChangesSince returns the edit's net changes, in order of id.
func (e *Edit) ChangesSince(base *Snapshot) []Change {
	var changes []Change
	for _, id := range slices.Compact(slices.Sorted(slices.Values(e.touched))) {
		if change := (Change{Old: base.Stored(id), New: e.Stored(id)}); change.Old != change.New {
			changes = append(changes, change)
		}
	}
	return changes
}
