package catalog

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// Routine is the definition of a procedure or a function. Its slices never change, so copies share them.
type Routine struct {
	Parameters []Parameter `json:",omitzero"`
	// Variadic takes any number of further arguments, of any types.
	Variadic bool `json:",omitzero"`
	// Aggregate and Window are the kinds of function that see many rows for one result.
	Aggregate bool `json:",omitzero"`
	Window    bool `json:",omitzero"`
	// Returns is the type of the result, unless that is a table, which may leave its Columns open.
	Returns      vector.Type
	ReturnsTable bool        `json:",omitzero"`
	Columns      []Parameter `json:",omitzero"`
	NotNull      bool        `json:",omitzero"`
	// Language is in upper case.
	Language string
	Body     string
	// Handler, RuntimeVersion, Packages and Imports are the clauses of those names.
	Handler        string   `json:",omitzero"`
	RuntimeVersion string   `json:",omitzero"`
	Packages       []string `json:",omitzero"`
	Imports        []string `json:",omitzero"`
	Traits         Traits   `json:",omitzero"`
	// Imported has an entry for each of Imports.
	Imported []ImportedFile `json:",omitzero"`
	// Strict gives NULL for a NULL argument, without running the body.
	Strict    bool `json:",omitzero"`
	Immutable bool `json:",omitzero"`
	Secure    bool `json:",omitzero"`
	// AsCaller runs a procedure with the rights and names of its caller, and not its owner's.
	AsCaller bool `json:",omitzero"`
}

// ImportedFile is a file of an IMPORTS clause as it was when the routine was created. The database keeps a copy by its hash.
type ImportedFile struct {
	Name, SHA256 string
}

// Traits say which optional methods a handler was found to have when it was created.
type Traits struct {
	// EndsPartitions says that a table function may make rows at the end of a partition.
	EndsPartitions bool `json:",omitzero"`
	// Retracts says that an aggregate can take a row back out of its state.
	Retracts bool `json:",omitzero"`
}

// Parameter is a parameter of a routine, or a column of its result.
type Parameter struct {
	Name string
	Type vector.Type
	// Default is the text of an expression, or "" if the argument is required.
	Default string `json:",omitzero"`
	// Constant requires an argument that is the same for every row.
	Constant bool `json:",omitzero"`
}

// IsRoutine reports whether several objects of the kind may share a name, each with its Signature.
func (k Kind) IsRoutine() bool { return k == KindProcedure || k == KindFunction }

// Overloads returns the routines of one name in a schema, in order of signature.
func (s *Snapshot) Overloads(parent ID, kind Kind, name string) []*Object {
	var found []*Object
	s.byName.Ascend(&Object{Parent: parent, Kind: kind, Name: name}, func(object *Object) bool {
		if object.Parent != parent || object.Kind != kind || object.Name != name {
			return false
		}
		if (object.Session == 0 || object.Session == s.session) && s.Shows(object) {
			// A temporary routine follows the permanent one that it hides.
			found = append(slices.DeleteFunc(found, func(hidden *Object) bool { return hidden.Signature == object.Signature }), object)
		}
		return true
	})
	return found
}

// Namesake returns the object, shown or not, that keeps another from taking its place and name, or nil.
func (s *Snapshot) Namesake(object *Object) *Object {
	holder, _ := s.byName.Get(object)
	return holder
}
