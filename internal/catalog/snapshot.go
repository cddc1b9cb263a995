package catalog

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"
)

// Snapshot is every object at one version. It is immutable, and safe for concurrent use.
type Snapshot struct {
	byID, byName *btree.BTreeG[*Object]
	// dropped has the retired objects, by id.
	dropped *btree.BTreeG[*Object]
	// session is whose temporary objects are seen, or 0.
	session SessionID
	// shown picks the objects that can be found by name. Nil picks all.
	shown func(*Object) bool
}

func emptySnapshot() *Snapshot {
	lowerID := func(a, b *Object) bool { return a.ID < b.ID }
	return &Snapshot{
		byID: btree.NewBTreeG(lowerID), dropped: btree.NewBTreeG(lowerID),
		byName: btree.NewBTreeG(func(a, b *Object) bool {
			return cmp.Or(
				cmp.Compare(a.Parent, b.Parent),
				cmp.Compare(a.Kind.Namespace(), b.Kind.Namespace()),
				cmp.Compare(a.Name, b.Name),
				cmp.Compare(a.Signature, b.Signature),
				cmp.Compare(a.Session, b.Session),
			) < 0
		}),
	}
}

// For returns the snapshot as one session sees it: with its temporary objects,
// which hide permanent ones of the same name.
func (s *Snapshot) For(session SessionID) *Snapshot {
	seen := *s
	seen.session = session
	return &seen
}

// Showing returns the snapshot in which only some objects can be found by name
// or listed, or for nil all of them. Get and All still give every object.
func (s *Snapshot) Showing(shown func(*Object) bool) *Snapshot {
	if shown == nil && s.shown == nil {
		return s
	}
	seen := *s
	seen.shown = shown
	return &seen
}

// Shows reports whether Showing has left an object in sight.
func (s *Snapshot) Shows(object *Object) bool { return s.shown == nil || s.shown(object) }

// Get returns the object with this id, or nil.
func (s *Snapshot) Get(id ID) *Object {
	object, _ := s.byID.Get(&Object{ID: id})
	return object
}

// Lookup returns the child of parent that has this name in the namespace of kind, or nil.
func (s *Snapshot) Lookup(parent ID, kind Kind, name string) *Object {
	if object, ok := s.byName.Get(&Object{Parent: parent, Kind: kind, Name: name, Session: s.session}); ok && s.Shows(object) {
		return object
	}
	if object, ok := s.byName.Get(&Object{Parent: parent, Kind: kind, Name: name}); ok && s.Shows(object) {
		return object
	}
	return nil
}

// Children returns the children of parent in the namespace of kind, in name order.
func (s *Snapshot) Children(parent ID, kind Kind) []*Object {
	var children []*Object
	s.byName.Ascend(&Object{Parent: parent, Kind: kind}, func(object *Object) bool {
		if object.Parent != parent || object.Kind.Namespace() != kind.Namespace() {
			return false
		}
		if (object.Session == 0 || object.Session == s.session) && s.Shows(object) {
			children = append(children, object)
		}
		return true
	})
	return children
}

// Within returns the objects in the namespace of kind that lie anywhere below
// ancestor, ordered by their qualified names.
func (s *Snapshot) Within(ancestor ID, kind Kind) []*Object {
	if container := s.Get(ancestor); kind.Container() == "" || container != nil && container.Kind == kind.Container() {
		return s.Children(ancestor, kind)
	}
	var objects []*Object
	for _, container := range s.Within(ancestor, kind.Container()) {
		objects = append(objects, s.Children(container.ID, kind)...)
	}
	return objects
}

// All yields every object in order of id, the temporary ones of all sessions included.
func (s *Snapshot) All() iter.Seq[*Object] {
	return func(yield func(*Object) bool) { s.byID.Copy().Scan(yield) }
}
