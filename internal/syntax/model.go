package syntax

import "slices"

// ModelObject is the kind of a model, and VersionObject what SHOW VERSIONS lists.
const (
	ModelObject   ObjectKind = "MODEL"
	VersionObject ObjectKind = "VERSION"
)

// ModelRef is a version of a model. Version may be an alias, and is "" for the default.
type ModelRef struct {
	Model   Name
	Version string
}

// CreateModel is CREATE MODEL, with its first version.
type CreateModel struct {
	Creation
	First AddVersion
}

// AddVersion is ADD VERSION name FROM some functions, or else from the version that it is a Copy of.
type AddVersion struct {
	Ident
	Methods []Method
	Copy    ModelRef
}

// Method is a function, and the name that a model gives it.
type Method struct {
	Name     string
	Function Name
}

// DropVersion is DROP VERSION name.
type DropVersion struct {
	Ident
}

// AlterVersion sets the Alias or the Comment of a version. An empty one is unset.
type AlterVersion struct {
	Ident
	Alias, Comment *string
}

func (*CreateModel) statement() {}
func (*AddVersion) action()     {}
func (*DropVersion) action()    {}
func (*AlterVersion) action()   {}

func (p *parser) createModel(model *CreateModel) Statement {
	name := Ident{Place: p.place()}
	if p.accept("WITH VERSION") {
		name = p.versionName()
	}
	model.First, model.Options = p.versionSource(name), p.options()
	return model
}

// versionName also reads DEFAULT, FIRST and LAST.
func (p *parser) versionName() Ident {
	if p.peek().kind == stringToken {
		name := p.nameOrString()
		return Ident{Place: name.Place, Name: name.Last()}
	}
	return p.word()
}

func (p *parser) versionSource(name Ident) AddVersion {
	version := AddVersion{Ident: name}
	switch {
	case p.accept("FROM MODEL"):
		version.Copy = p.modelRef()
	case p.accept("FROM FUNCTION"):
		version.Methods = list(p, p.method)
	default:
		p.expected("FROM FUNCTION or FROM MODEL")
	}
	return version
}

func (p *parser) method() Method {
	method := Method{Name: "PREDICT", Function: p.nameOf(FunctionObject)}
	if p.accept("AS") {
		method.Name = p.word().Name
	}
	return method
}

// modelRef reads model [VERSION name].
func (p *parser) modelRef() ModelRef {
	ref := ModelRef{Model: p.name()}
	if p.accept("VERSION") {
		ref.Version = p.versionName().Name
	}
	return ref
}

// modelAction reads an action that only ALTER MODEL has, or returns nil.
func (p *parser) modelAction() Action {
	switch {
	case p.accept("ADD VERSION"):
		return new(p.versionSource(p.versionName()))
	case p.accept("DROP VERSION"):
		return &DropVersion{p.versionName()}
	case !p.accept("MODIFY VERSION", "VERSION"):
		return nil
	}
	alter := &AlterVersion{Ident: p.versionName()}
	switch {
	case p.accept("SET ALIAS ="):
		alter.Alias = new(p.versionName().Name)
	case p.accept("UNSET ALIAS"):
		alter.Alias = new("")
	case p.accept("SET COMMENT ="):
		alter.Comment = new(p.stringValue())
	case p.accept("UNSET COMMENT"):
		alter.Comment = new("")
	default:
		p.expected("SET or UNSET, of ALIAS or COMMENT")
	}
	return alter
}

// modelAlias is WITH name AS MODEL. The parser replaces each use of it by what it stands for.
type modelAlias struct {
	name string
	ModelRef
}

// acceptModelAlias reads an item of a WITH clause if it names a model.
func (p *parser) acceptModelAlias() bool {
	if !p.ahead(1).is("AS") || !p.ahead(2).is("MODEL") {
		return false
	}
	name := p.ident().Name
	p.expect("AS MODEL")
	p.models = append(p.models, modelAlias{name, p.modelRef()})
	return true
}

// atMethod reports whether a name is that of a model before "!", or the MODEL of MODEL(...)!.
func (p *parser) atMethod(name Name) bool {
	return p.at("!") || name.String() == "MODEL" && p.at("(") && p.token(int(p.peek().closer)+1).is("!")
}

func (p *parser) methodCall(name Name) *Call {
	ref := ModelRef{Model: name}
	if p.accept("(") {
		if ref.Model = p.name(); p.accept(",") {
			ref.Version = p.versionName().Name
		}
		p.expect(")")
	} else {
		for _, alias := range p.models {
			if slices.Equal(name.Parts, []string{alias.name}) {
				ref = alias.ModelRef
			}
		}
	}
	p.expect("!")
	call := &Call{Name: Name{Place: name.Place, Parts: []string{p.word().Name}}, Of: &ref}
	return p.callRest(call)
}

func (f *formatter) modelPrefix(ref *ModelRef) {
	f.write("MODEL(")
	f.name(ref.Model)
	f.writeIf(ref.Version != "", ", "+QuoteName(ref.Version))
	f.write(")!")
}
