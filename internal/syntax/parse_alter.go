package syntax

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func (p *parser) alter(at Place) Statement {
	switch {
	case p.accept("SESSION"):
		return p.alterSession(at)
	case p.accept("SYSTEM"):
		p.expect("ADVANCE CLOCK BY")
		return &AdvanceClock{Place: at, By: p.stringValue()}
	}
	alter := &Alter{Place: at, Kind: p.objectKind("ALTER"), IfExists: p.accept("IF EXISTS")}
	if alter.Kind != WarehouseObject || !p.at("SUSPEND") && !p.at("RESUME") && !p.at("SET") {
		alter.Name = p.nameOf(alter.Kind)
	}
	if (alter.Kind == StageObject || alter.Kind == PipeObject) && p.accept("REFRESH") {
		return &RefreshFiles{Place: at, Kind: alter.Kind, IfExists: alter.IfExists, Name: alter.Name, Options: p.options()}
	}
	if alter.Kind == DynamicTableObject && (p.at(",") || p.at("REFRESH")) {
		return p.refresh(&Refresh{Place: at, IfExists: alter.IfExists, Tables: []Name{alter.Name}})
	}
	if action := p.programAction(alter.Kind); action != nil {
		alter.Actions = []Action{action}
	} else if alter.Kind == SequenceObject && p.at("INCREMENT") {
		alter.Actions = p.setActions()
	} else {
		alter.Actions = p.actions()
	}
	return alter
}

func (p *parser) alterSession(at Place) Statement {
	if p.accept("UNSET") {
		return &AlterSession{Place: at, Unset: list(p, p.word)}
	}
	p.expect("SET")
	options := p.options()
	if options == nil {
		p.expected("name = value")
	}
	return &AlterSession{Place: at, Set: options}
}

func (p *parser) refresh(refresh *Refresh) Statement {
	for p.accept(",") {
		refresh.Tables = append(refresh.Tables, p.name())
	}
	p.expect("REFRESH")
	p.accept("COPY SESSION") // every refresh that is asked for runs in the session that asked
	return refresh
}

func (p *parser) actions() []Action {
	switch t, at := p.peek(), p.place(); {
	case p.accept("RENAME"):
		return []Action{p.rename(at)}
	case p.accept("SWAP WITH"):
		return []Action{&Swap{Place: at, With: p.name()}}
	case p.accept("SET"):
		return p.setActions()
	case p.accept("UNSET"):
		p.refuse("TAG", "CONTACT")
		return list(p, p.unsetAction)
	case p.at("CLUSTER BY"):
		return []Action{&SetClusterBy{Place: at, Keys: p.clusterBy()}}
	case p.accept("DROP CLUSTERING KEY"):
		return []Action{&SetClusterBy{Place: at}}
	case p.accept("SUSPEND", "RESUME IF SUSPENDED", "RESUME"):
		return []Action{&Suspend{Place: at, Resume: t.is("RESUME"), Recluster: p.accept("RECLUSTER")}}
	case p.accept("ADD"):
		return slices.Concat(p.actionList(p.addActions, "ADD")...)
	case p.accept("DROP"):
		return slices.Concat(p.actionList(p.dropActions, "DROP")...)
	case p.accept("ALTER", "MODIFY"):
		return slices.Concat(p.actionList(p.modifyActions, t.text)...)
	}
	p.refuse("ABORT ALL QUERIES")
	p.expected("an action such as RENAME, SET, ADD or DROP")
	return nil
}

// actionList reads the items after a verb. They may be in parentheses, and each may repeat the verb.
func (p *parser) actionList(item func() []Action, verb string) [][]Action {
	p.refuse(governanceClauses...)
	if p.accept("COLUMN (", "(") {
		items := list(p, item)
		p.expect(")")
		return items
	}
	return list(p, func() []Action {
		p.accept(verb)
		return item()
	})
}

func (p *parser) rename(at Place) Action {
	if p.accept("TO") {
		return &Rename{Place: at, To: p.name()}
	}
	constraint := !p.accept("COLUMN") && p.accept("CONSTRAINT")
	from := p.ident()
	p.expect("TO")
	if constraint {
		return &RenameConstraint{Place: at, From: from, To: p.ident()}
	}
	return &RenameColumn{Place: at, From: from, To: p.ident()}
}

func (p *parser) setActions() []Action {
	p.refuse("TAG", "SECURE", "CONTACT")
	set := &SetOptions{Place: p.place()}
	var actions []Action
	for {
		if p.at(", IMMUTABLE") || p.at(", FROZEN") {
			p.next++
		}
		if p.atImmutable() {
			actions = append(actions, &SetImmutable{Place: p.place(), Where: p.immutableWhere()})
		} else if !p.option(&set.Options) {
			break
		}
	}
	if set.Options != nil {
		actions = append(actions, set)
	}
	if actions == nil {
		p.expected("name = value")
	}
	return actions
}

func (p *parser) unsetAction() Action {
	p.refuse(governanceClauses...)
	at := p.place()
	if p.accept("IMMUTABLE WHERE", "IMMUTABLE", "FROZEN WHERE", "FROZEN") {
		return &SetImmutable{Place: at}
	}
	return &UnsetOptions{Place: at, Names: []Ident{p.word()}}
}

func (p *parser) addActions() []Action {
	if p.atConstraint() {
		return []Action{&AddConstraint{p.constraint(nil)}}
	}
	p.accept("COLUMN")
	add := &AddColumn{Place: p.place(), IfNotExists: p.accept("IF NOT EXISTS")}
	column, keys := p.columnDef()
	p.requireTypes([]ColumnDef{column})
	add.Column = column
	actions := []Action{add}
	for _, key := range keys {
		actions = append(actions, &AddConstraint{key})
	}
	return actions
}

func (p *parser) dropActions() []Action {
	if p.atConstraint() {
		drop := &DropConstraint{p.existingConstraint()}
		p.accept("CASCADE", "RESTRICT")
		return []Action{drop}
	}
	p.accept("COLUMN")
	// IF EXISTS is written once, for the whole list.
	ifExists := p.accept("IF EXISTS")
	var actions []Action
	for more := true; more; more = p.ahead(1).isName() && p.accept(",") {
		actions = append(actions, &DropColumn{Place: p.place(), IfExists: ifExists, Column: p.ident()})
	}
	return actions
}

// existingConstraint reads a reference to a key: its name, or its kind and columns.
func (p *parser) existingConstraint() Constraint {
	at := p.place()
	if p.accept("CONSTRAINT") {
		return Constraint{Place: at, Name: p.ident().Name}
	}
	return Constraint{Place: at, Kind: p.constraintKind(), Columns: p.optionalColumns()}
}

func (p *parser) modifyActions() []Action {
	if p.atConstraint() {
		c := p.existingConstraint()
		if !p.at("RELY") && !p.at("NORELY") {
			p.expected("RELY or NORELY")
		}
		p.constraintProperties(&c)
		return []Action{&AlterConstraint{c}}
	}
	p.accept("COLUMN")
	column := p.ident()
	actions := []Action{p.columnChange(column)}
	for p.peek().kind == wordToken {
		actions = append(actions, p.columnChange(column))
	}
	return actions
}

func (p *parser) columnChange(column Ident) Action {
	change := &AlterColumn{Place: p.place(), Column: column}
	switch {
	case p.accept("SET NOT NULL", "NOT NULL"):
		change.NotNull = new(true)
	case p.accept("DROP NOT NULL", "NULL"):
		change.NotNull = new(false)
	case p.accept("SET DEFAULT"):
		change.Default = new(p.fragment())
	case p.accept("DROP DEFAULT"):
		change.DropDefault = true
	case p.accept("COMMENT"):
		change.Comment = new(p.stringValue())
	case p.accept("UNSET COMMENT"):
		change.Comment = new("")
	case p.accept("SET DATA TYPE", "SET TYPE", "TYPE"):
		change.Type = new(p.typeName())
	case p.accept("SET", "UNSET"):
		p.refuse(governanceClauses...)
		p.fail(change.Place, sqlerr.Unsupported, "changing %s of a column is not supported", p.word().Name)
	default:
		p.refuse("COLLATE")
		change.Type = new(p.typeName())
	}
	return change
}
