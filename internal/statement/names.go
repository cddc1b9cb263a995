package statement

import (
	"errors"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// catalogKind returns the catalog's name for a kind of object, which is SQL's in lower case.
func catalogKind(kind syntax.ObjectKind) catalog.Kind {
	return catalog.Kind(strings.ToLower(string(kind)))
}

// nameParts returns the parts of a name, evaluating IDENTIFIER($variable).
func (x *execution) nameParts(name syntax.Name) ([]string, error) {
	if name.Dynamic == nil {
		return name.Parts, nil
	}
	value, err := x.evaluate(name.Dynamic)
	if err != nil {
		return nil, err
	}
	if value.Null || value.Type.Kind != vector.Varchar {
		return nil, sqlerr.At(name.Pos(), sqlerr.Invalid, "IDENTIFIER needs a name as text, and not NULL")
	}
	parts, err := parseName(value.Str)
	return parts, sqlerr.Locate(err, name.Pos())
}

// parseName reads a name that arrives as a string.
func parseName(text string) ([]string, error) {
	name, err := syntax.ParseName(text)
	if err != nil || len(name.Parts) == 0 {
		return nil, sqlerr.New(sqlerr.Invalid, "'%s' is not a valid name", text)
	}
	return name.Parts, nil
}

// resolve finds the object that has a name in the namespace of kind, whatever its own kind.
func (x *execution) resolve(kind catalog.Kind, name syntax.Name) (*catalog.Object, error) {
	if kind.Namespace() == "" {
		return nil, sqlerr.At(name.Pos(), sqlerr.Unsupported, "objects of the kind %s are not supported", kind.SQL())
	}
	parts, err := x.nameParts(name)
	if err != nil {
		return nil, err
	}
	if kind.IsRoutine() {
		object, err := x.resolver().routineNamed(kind, parts, name)
		return object, sqlerr.Locate(err, name.Pos())
	}
	object, err := x.catalog.Resolve(x.session.Context(), kind, parts)
	return object, sqlerr.Locate(err, name.Pos())
}

// find is resolve for an object that must be of exactly that kind.
func (x *execution) find(kind catalog.Kind, name syntax.Name) (*catalog.Object, error) {
	object, err := x.resolve(kind, name)
	if err == nil && object.Kind != kind {
		return nil, wrongKind(object, kind, name)
	}
	return object, err
}

func wrongKind(object *catalog.Object, wanted catalog.Kind, name syntax.Name) error {
	return sqlerr.At(name.Pos(), sqlerr.Invalid, "%s is a %s, not a %s", object.Name, object.Kind, wanted)
}

// excused reports whether IF EXISTS covers the error of looking for an object.
func excused(err error, ifExists bool) bool { return ifExists && errors.Is(err, sqlerr.NotFound) }

// place returns the parent and the last part of a name that an object is to have.
func (x *execution) place(kind catalog.Kind, name syntax.Name) (catalog.ID, string, error) {
	parts, err := x.nameParts(name)
	if err != nil {
		return 0, "", err
	}
	last := parts[len(parts)-1]
	if kind == catalog.KindSchema && last == metadata.InformationSchema || kind.Container() == catalog.KindSchema && inInformationSchema(x.session.Context(), parts) {
		return 0, "", sqlerr.At(name.Pos(), sqlerr.Invalid, "schema %s is read-only", metadata.InformationSchema)
	}
	parent, err := x.catalog.ResolveParent(x.session.Context(), kind, parts)
	return parent, last, sqlerr.Locate(err, name.Pos())
}

// findColumn returns the position of a named column among those of object.
func findColumn(object *catalog.Object, name syntax.Ident) (int, error) {
	var names []string
	for i, column := range object.Columns() {
		if column.Name == name.Name {
			return i, nil
		}
		names = append(names, column.Name)
	}
	return 0, sqlerr.At(name.Pos(), sqlerr.NotFound, "column %s does not exist in %s %s%s",
		name.Name, object.Kind, object.Name, sqlerr.Suggest(name.Name, names))
}
