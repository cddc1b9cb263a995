package statement

import (
	"cmp"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/planner/bind"
)

var modelOptions = map[string]option{"DEFAULT_VERSION": {isName: true, set: setDefaultVersion}}

func setDefaultVersion(model *catalog.Object, _, name string) error {
	version, err := model.Version(name)
	if err == nil {
		model.Model.Default = version.Name
	}
	return err
}

func (x *execution) createModel(statement *syntax.CreateModel) (*Result, error) {
	if statement.OrAlter {
		return nil, sqlerr.At(statement.Pos(), sqlerr.Unsupported, "CREATE OR ALTER MODEL is not supported")
	}
	return x.create(catalog.KindModel, &statement.Creation, func(c creation) error {
		c.object.Model = &catalog.Model{}
		if err := x.addVersion(c.object, &statement.First); err != nil {
			return err
		}
		c.object.Model.Default = c.object.Model.Versions[0].Name
		if err := x.setOptions(c.object, statement.Options); err != nil {
			return err
		}
		return x.commitEdit(func(edit *catalog.Edit) error {
			if err := c.apply(edit); err != nil {
				return err
			}
			return x.instance.checkAcyclic(edit.Snapshot, c.object)
		})
	})
}

// addVersion copies functions, so that nothing that becomes of them changes the version.
// A copy runs with the rights of the model's owner, so only an owner of the original may make one.
func (x *execution) addVersion(model *catalog.Object, add *syntax.AddVersion) error {
	version := catalog.ModelVersion{Name: cmp.Or(add.Name, "V1"), Created: x.env.Now}
	if add.Methods == nil {
		source, err := x.resolve(catalog.KindModel, add.Copy.Model)
		if err != nil {
			return err
		}
		original, err := source.Version(add.Copy.Version)
		if err := cmp.Or(x.rights.Require(access.Ownership, source), err); err != nil {
			return err
		}
		version.Name = cmp.Or(add.Name, original.Name)
		for _, method := range original.Methods {
			version.Methods = append(version.Methods, x.copyMethod(method, source, model))
		}
	}
	for _, written := range add.Methods {
		function, err := x.resolve(catalog.KindFunction, written.Function)
		if err != nil {
			return err
		}
		switch err := x.rights.Require(access.Ownership, function); {
		case err != nil:
			return err
		case function.Routine.Secure:
			return sqlerr.New(sqlerr.Unsupported, "a SECURE function as the method of a model is not supported")
		case slices.ContainsFunc(version.Methods, func(m catalog.Method) bool { return m.Name == written.Name && m.Signature == function.Signature }):
			return sqlerr.New(sqlerr.Exists, "method %s%s is given twice; name the other with AS", written.Name, function.Signature)
		}
		method := catalog.Method{Name: written.Name, Signature: function.Signature, Routine: function.Routine}
		version.Methods = append(version.Methods, x.copyMethod(method, function, model))
	}
	if err := checkVersionName(model, version.Name); err != nil {
		return err
	}
	model.Model.Versions = append(model.Model.Versions, version)
	return nil
}

// copyMethod gives a method an id of its own, and keeps the meaning of its names as it goes from one object to another.
func (x *execution) copyMethod(method catalog.Method, from, to *catalog.Object) catalog.Method {
	if method.ID = x.instance.catalog.NewID(); from.Parent != to.Parent {
		method.Context = x.catalog.ContextOf(from, method.Context)
	}
	return method
}

// eachMethod replaces the methods of a model that is being edited.
func eachMethod(model *catalog.Model, change func(*catalog.Method)) {
	for i := range model.Versions {
		version := &model.Versions[i]
		version.Methods = slices.Clone(version.Methods)
		for j := range version.Methods {
			change(&version.Methods[j])
		}
	}
}

func checkVersionName(model *catalog.Object, name string) error {
	if slices.Contains(catalog.BuiltInAliases, name) {
		return sqlerr.New(sqlerr.Invalid, "%s is a built-in alias, and cannot be given to a version", name)
	}
	if _, err := model.Version(name); err == nil {
		return sqlerr.New(sqlerr.Exists, "version or alias %s already exists in model %s", name, model.Name)
	}
	return nil
}

func dropVersion(model *catalog.Object, name string) error {
	version, err := model.Version(name)
	if err != nil {
		return err
	}
	if name = version.Name; name == model.Model.Default {
		return sqlerr.New(sqlerr.Invalid, "cannot drop version %s, the default of model %s; set another DEFAULT_VERSION first", name, model.Name)
	}
	model.Model.Versions = slices.DeleteFunc(model.Model.Versions, func(v catalog.ModelVersion) bool { return v.Name == name })
	return nil
}

func alterVersion(model *catalog.Object, action *syntax.AlterVersion) error {
	version, err := model.Version(action.Name)
	switch {
	case err != nil:
		return err
	case action.Comment != nil:
		version.Comment = *action.Comment
		return nil
	}
	if version.Alias = ""; *action.Alias != "" {
		err = checkVersionName(model, *action.Alias)
	}
	version.Alias = *action.Alias
	return err
}

// Methods implements bind.FunctionCatalog. Each is a function whose parent is the model.
func (r resolver) Methods(name []string, versionName, methodName string) (routine.Overloads, error) {
	model, err := r.x.catalog.Resolve(r.context, catalog.KindModel, name)
	if err != nil {
		return nil, err
	}
	version, err := model.Version(versionName)
	if err := cmp.Or(r.x.rights.Require(access.Usage, model), err); err != nil {
		return nil, err
	}
	var overloads routine.Overloads
	var known []string
	for _, method := range version.Methods {
		if known = append(known, method.Name); method.Name == methodName {
			overloads = append(overloads, &catalog.Object{
				ID: method.ID, Parent: model.ID, Kind: catalog.KindFunction, Owner: model.Owner,
				Name: model.Name + "." + version.Name + "!" + method.Name, Signature: method.Signature, Routine: method.Routine,
			})
		}
	}
	if overloads == nil {
		return nil, sqlerr.New(sqlerr.NotFound, "version %s of model %s has no method %s%s", version.Name, model.Name, methodName, sqlerr.Suggest(methodName, known))
	}
	return overloads, nil
}

// loadMethod is Load for what Methods has returned.
func (r resolver) loadMethod(model, object *catalog.Object) (*udf.Function, bind.Catalog, error) {
	var home catalog.Context
	for _, version := range model.Model.Versions {
		for _, method := range version.Methods {
			if method.ID == object.ID {
				home = r.x.catalog.ContextOf(model, method.Context)
			}
		}
	}
	inSchema := *object
	inSchema.Parent = model.Parent
	function, err := r.x.load(&inSchema)
	return function, resolver{r.x.asOwnerOf(model), home}, err
}
