package catalog

import (
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// KindModel is the kind of a model.
const KindModel Kind = "model"

// Model is named versions of some functions.
type Model struct {
	// Versions are oldest first. There is at least one, the Default.
	Versions []ModelVersion
	Default  string
}

// ModelVersion is one version of a model. Its methods never change.
type ModelVersion struct {
	Name           string
	Alias, Comment string `json:",omitzero"`
	Created        time.Time
	Methods        []Method
}

// Method is a copy of a function. Those of one name are overloads.
type Method struct {
	ID              ID
	Name, Signature string
	Routine         *Routine
	// Context is where the function's own names are read.
	Context Context
}

// BuiltInAliases name the default version, the oldest and the newest.
var BuiltInAliases = []string{"DEFAULT", "FIRST", "LAST"}

// Aliases returns all that a version is called beside its name.
func (m *Model) Aliases(version *ModelVersion) []string {
	var aliases []string
	for i, holder := range []string{m.Default, m.Versions[0].Name, m.Versions[len(m.Versions)-1].Name} {
		if holder == version.Name {
			aliases = append(aliases, BuiltInAliases[i])
		}
	}
	if version.Alias != "" {
		aliases = append(aliases, version.Alias)
	}
	return aliases
}

// Version returns the version of a model that has a name or an alias, or for "" the default.
func (o *Object) Version(name string) (*ModelVersion, error) {
	var known []string
	for i := range o.Model.Versions {
		version := &o.Model.Versions[i]
		names := append(o.Model.Aliases(version), version.Name)
		if slices.Contains(names, name) || name == "" && version.Name == o.Model.Default {
			return version, nil
		}
		known = append(known, names...)
	}
	return nil, sqlerr.New(sqlerr.NotFound, "version %s of model %s does not exist%s", name, o.Name, sqlerr.Suggest(name, known))
}
