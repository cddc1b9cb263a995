package syntax

var (
	// columnAttributes are the unreserved words that may follow a column's name in place of a type.
	columnAttributes = words("COMMENT TAG MASKING PROJECTION DEFAULT PRIMARY CONSTRAINT REFERENCES")
	// constraintProperties change nothing, since keys are recorded and not enforced.
	constraintProperties = []string{
		"NOT ENFORCED", "NOT DEFERRABLE", "DEFERRABLE", "INITIALLY DEFERRED", "INITIALLY IMMEDIATE",
		"ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "MATCH FULL", "MATCH SIMPLE", "MATCH PARTIAL",
	}
)

// columnDef reads a column's definition and the keys written beside it.
func (p *parser) columnDef() (ColumnDef, []Constraint) {
	column := ColumnDef{Ident: p.ident()}
	if t := p.peek(); t.kind == wordToken && !t.in(reserved) && !t.in(columnAttributes) {
		column.Type = new(p.typeName())
	}
	var keys []Constraint
	for {
		p.refuse("COLLATE", "UNSIGNED", "ON UPDATE")
		switch {
		case p.accept("NOT NULL"):
			column.NotNull = true
		case p.accept("NULL"), p.annotation():
		case column.Default == nil && column.Identity == nil && p.accept("DEFAULT"):
			column.Default = new(p.fragment())
		case column.Default == nil && column.Identity == nil && p.accept("AUTOINCREMENT", "AUTO_INCREMENT", "IDENTITY"):
			column.Identity = p.identity()
		case p.accept("COMMENT"):
			column.Comment = p.stringValue()
		case p.atConstraint(), p.at("REFERENCES"):
			keys = append(keys, p.constraint([]Ident{column.Ident}))
		case p.at("AS"), p.at("GENERATED"):
			p.unsupported("a computed column")
		default:
			return column, keys
		}
	}
}

func (p *parser) identity() *Identity {
	identity := &Identity{Start: 1, Increment: 1}
	if p.accept("(") {
		identity.Start = p.integer()
		p.expect(",")
		identity.Increment = p.integer()
		p.expect(")")
	}
	for {
		switch {
		case p.accept("START WITH", "START"):
			p.accept("=")
			identity.Start = p.integer()
		case p.accept("INCREMENT BY", "INCREMENT"):
			p.accept("=")
			identity.Increment = p.integer()
		case !p.accept("ORDER", "NOORDER"):
			return identity
		}
	}
}

func (p *parser) atConstraint() bool {
	return p.at("CONSTRAINT") || p.at("PRIMARY KEY") || p.at("UNIQUE") || p.at("FOREIGN KEY") || p.at("CHECK")
}

// constraint reads a key. One that is written beside a column has no list of its own.
func (p *parser) constraint(beside []Ident) Constraint {
	c := Constraint{Place: p.place(), Columns: beside}
	if p.accept("CONSTRAINT") {
		c.Name = p.ident().Name
	}
	if c.Kind = ForeignKey; beside == nil || !p.at("REFERENCES") {
		c.Kind = p.constraintKind()
	}
	if beside == nil {
		c.Columns = parenthesizedList(p, p.ident)
	}
	if c.Kind == ForeignKey {
		p.expect("REFERENCES")
		c.References, c.ReferencedColumns = p.name(), p.optionalColumns()
	}
	p.constraintProperties(&c)
	return c
}

func (p *parser) constraintKind() ConstraintKind {
	switch {
	case p.accept("PRIMARY KEY"):
		return PrimaryKey
	case p.accept("UNIQUE KEY", "UNIQUE"):
		return UniqueKey
	case p.accept("FOREIGN KEY"):
		return ForeignKey
	case p.at("CHECK"):
		p.unsupported("a CHECK constraint")
	}
	p.expected("PRIMARY KEY, UNIQUE or FOREIGN KEY")
	return ""
}

func (p *parser) constraintProperties(c *Constraint) {
	for {
		switch t := p.peek(); {
		case p.accept("RELY", "NORELY"):
			c.Rely = t.is("RELY")
		case p.at("ENFORCED"):
			p.unsupported("an ENFORCED key")
		case c.Kind == ForeignKey && p.accept("ON UPDATE", "ON DELETE"):
			// As in Snowflake, the action is never taken.
			if !p.accept("CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION") {
				p.expected("a referential action")
			}
		case !p.accept(constraintProperties...):
			return
		}
	}
}
