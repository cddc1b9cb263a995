package syntax

import "strings"

func (p *parser) grant(at Place) Statement {
	grant := &Grant{Place: at}
	p.granted(grant)
	p.expect("TO")
	p.grantee(grant)
	grant.GrantOption = grant.Roles == nil && p.accept("WITH GRANT OPTION")
	if grant.RevokeCurrent = p.accept("REVOKE CURRENT GRANTS"); !grant.RevokeCurrent {
		p.accept("COPY CURRENT GRANTS")
	}
	return grant
}

func (p *parser) revoke(at Place) Statement {
	grant := &Grant{Place: at, Revoke: true, GrantOption: p.accept("GRANT OPTION FOR")}
	p.granted(grant)
	p.expect("FROM")
	p.grantee(grant)
	if grant.Cascade = p.accept("CASCADE"); !grant.Cascade {
		p.accept("RESTRICT")
	}
	return grant
}

// granted reads roles, or privileges and what they are on.
func (p *parser) granted(grant *Grant) {
	p.refuse("DATABASE ROLE", "APPLICATION ROLE", "CALLER", "INHERITED")
	if p.accept("ROLE") {
		grant.Roles = list(p, p.nameOrString)
		return
	}
	if !p.accept("ALL PRIVILEGES", "ALL") {
		grant.Privileges = list(p, p.privilege)
	}
	p.expect("ON")
	grant.Future = p.accept("FUTURE")
	if grant.Future || p.accept("ALL") {
		grant.Kind = p.pluralKind("GRANT ON")
		p.expect("IN")
		grant.InKind, grant.Name = p.containerKind(), p.name()
		return
	}
	grant.Kind, grant.Name = p.securable()
}

func (p *parser) privilege() Ident {
	at := p.place()
	var words []string
	for p.peek().kind == wordToken && !p.at("ON") && !p.at("TO") && !p.at("FROM") || p.at(".") {
		words = append(words, p.advance().text)
	}
	if words == nil {
		p.expected("a privilege, such as SELECT")
	}
	return Ident{Place: at, Name: strings.ReplaceAll(strings.Join(words, " "), " . ", ".")}
}

// securable reads ACCOUNT, or an object. One with no kind before its name is a table.
func (p *parser) securable() (ObjectKind, Name) {
	if p.accept("ACCOUNT") {
		return AccountObject, Name{}
	}
	kind := TableObject
	if next := p.ahead(1); (next.kind == wordToken || next.kind == quotedToken) && !next.is("TO") && !next.is("FROM") {
		kind = p.objectKind("GRANT ON")
	}
	return kind, p.nameOf(kind)
}

func (p *parser) containerKind() ObjectKind {
	if p.accept("DATABASE") {
		return DatabaseObject
	}
	p.expect("SCHEMA")
	return SchemaObject
}

func (p *parser) grantee(grant *Grant) {
	p.refuse("DATABASE ROLE", "APPLICATION", "SHARE")
	if grant.Roles == nil && p.at("USER") {
		p.unsupported("granting a privilege to a user, and not to a role,")
	}
	if grant.GranteeKind = UserObject; !p.accept("USER") {
		grant.GranteeKind = RoleObject
		p.accept("ROLE")
	}
	grant.Grantee = p.nameOrString()
}

func (p *parser) nameOrString() Name {
	if p.peek().kind == stringToken {
		return p.nameInString()
	}
	return p.name()
}

func (p *parser) showGrants(show *ShowGrants) Statement {
	switch {
	case p.accept("TO"):
		if show.To, show.Kind = true, UserObject; !p.accept("USER") {
			show.Kind = RoleObject
			p.expect("ROLE")
		}
		show.Name = p.nameOrString()
	case show.Future:
		p.expect("IN")
		show.Kind, show.Name = p.containerKind(), p.name()
	case p.accept("OF ROLE"):
		show.Of, show.Kind, show.Name = true, RoleObject, p.nameOrString()
	case p.accept("ON"):
		show.Kind, show.Name = p.securable()
	default:
		show.To, show.Kind = true, UserObject
	}
	return show
}

// copiesGrants looks for COPY GRANTS, which may stand anywhere among the options of a CREATE.
func (p *parser) copiesGrants() bool {
	for i := 0; p.ahead(i).kind != endToken && p.ahead(i).kind != badToken && !p.ahead(i).is("AS") && !p.ahead(i).is("->>") && !p.ahead(i).is(";"); i++ {
		if p.ahead(i).is("COPY") && p.ahead(i+1).is("GRANTS") {
			return true
		}
	}
	return false
}
