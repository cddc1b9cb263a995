package catalog

import (
	"iter"
	"time"
)

// Drop marks an object that was dropped, and can still be brought back.
type Drop struct {
	// Number is shared by all that one statement dropped, and is higher for a later one.
	Number ID
	// On is when the object was dropped, and Until when it is lost for good.
	On, Until time.Time
}

// Dropped yields the objects that have been retired, in order of id. No other method of a snapshot finds them.
func (s *Snapshot) Dropped() iter.Seq[*Object] {
	return func(yield func(*Object) bool) { s.dropped.Copy().Scan(yield) }
}

// LastDropped returns the most recently dropped object of this kind and name that is in sight and still kept at a time, or nil.
func (s *Snapshot) LastDropped(parent ID, kind Kind, name string, now time.Time) (last *Object) {
	for object := range s.Dropped() {
		if object.Parent == parent && object.Kind == kind && object.Name == name && now.Before(object.Dropped.Until) && s.Shows(object) &&
			(last == nil || object.Dropped.Number > last.Dropped.Number) {
			last = object
		}
	}
	return last
}

// Stored returns the object with this id, dropped or not.
func (s *Snapshot) Stored(id ID) *Object {
	if object, dropped := s.dropped.Get(&Object{ID: id}); dropped {
		return object
	}
	return s.Get(id)
}

// Retire is Drop, but keeps what is not temporary for Restore.
func (e *Edit) Retire(id ID, drop Drop) {
	for _, object := range e.removeTree(id) {
		if object.Session == 0 {
			object = object.Clone()
			object.Dropped = drop
			e.dropped.Set(object)
		}
	}
}

// Restore brings back a dropped object and what was dropped with it. It fails as Put does.
func (e *Edit) Restore(dropped *Object) error {
	e.dropped.Delete(dropped)
	object := dropped.Clone()
	object.Dropped = Drop{}
	if err := e.Put(object); err != nil || object.Table != nil {
		return err
	}
	for child := range e.Dropped() {
		if child.Parent != dropped.ID || child.Dropped.Number != dropped.Dropped.Number {
			continue
		}
		if err := e.Restore(child); err != nil {
			return err
		}
	}
	return nil
}

// PassOnDropped gives the dropped objects of one owner to another.
func (e *Edit) PassOnDropped(owner, heir string) {
	for object := range e.Dropped() {
		if object.Owner == owner {
			object = object.Clone()
			object.Owner = heir
			e.dropped.Set(object)
			e.touched = append(e.touched, object.ID)
		}
	}
}

// Purge forgets the dropped objects whose time is up.
func (e *Edit) Purge(now time.Time) {
	for object := range e.Dropped() {
		if !now.Before(object.Dropped.Until) {
			e.dropped.Delete(object)
			e.touched = append(e.touched, object.ID)
		}
	}
}
