package catalog

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// PublicSchema is the schema that every database starts with, and that db..t means.
const PublicSchema = "PUBLIC"

// Resolve finds an object by a name of one to three parts, already case-folded
// and completed from the context. The result is in the namespace of kind, so
// asking for a table may find a view. The error is NotFound, with a suggestion.
func (s *Snapshot) Resolve(in Context, kind Kind, name []string) (*Object, error) {
	parent, err := s.ResolveParent(in, kind, name)
	if err != nil {
		return nil, err
	}
	last := name[len(name)-1]
	if kind == KindSchema && last == "" {
		last = PublicSchema
	}
	if object := s.Lookup(parent, kind, last); object != nil {
		return object, nil
	}
	var siblings []string
	for _, sibling := range s.Children(parent, kind) {
		siblings = append(siblings, sibling.Name)
	}
	missing := "does not exist"
	if s.shown != nil {
		missing += " or not authorized"
	}
	return nil, sqlerr.New(sqlerr.NotFound, "%s %s %s%s", kind, strings.Join(name, "."), missing, sqlerr.Suggest(last, siblings))
}

// ResolveParent finds where an object of this kind and name is, or would be.
func (s *Snapshot) ResolveParent(in Context, kind Kind, name []string) (ID, error) {
	qualifier := name[:len(name)-1]
	switch {
	case kind.Container() == "" && len(qualifier) > 0:
		return 0, sqlerr.New(sqlerr.Invalid, "%s has too many parts to name a %s", strings.Join(name, "."), kind)
	case kind.Container() == "":
		return Account, nil
	case len(qualifier) == 0:
		current := in.Schema
		if kind.Container() == KindDatabase {
			current = in.Database
		}
		if current == "" {
			return 0, sqlerr.New(sqlerr.NotFound, "there is no current %s for %s %s; qualify the name, or run USE %s",
				kind.Container(), kind, name[0], strings.ToUpper(string(kind.Container())))
		}
		qualifier = []string{current}
	}
	parent, err := s.Resolve(in, kind.Container(), qualifier)
	if err != nil {
		return 0, err
	}
	return parent.ID, nil
}

// Path returns the parts of the object's qualified name, outermost first.
func (s *Snapshot) Path(object *Object) []string {
	var path []string
	for ; object != nil; object = s.Get(object.Parent) {
		path = append(path, object.Name)
	}
	slices.Reverse(path)
	return path
}

// QualifiedName returns the object's Path with dots between the parts, for people to read.
func (s *Snapshot) QualifiedName(object *Object) string { return strings.Join(s.Path(object), ".") }

// ContextOf completes a context that is stored in the definition of object.
func (s *Snapshot) ContextOf(object *Object, stored Context) Context {
	if stored.Database == "" {
		path := s.Path(object)
		stored.Database, stored.Schema = path[0], path[1]
	}
	return stored
}
