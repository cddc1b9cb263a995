package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// unsupportedStatements are known by their first words.
var unsupportedStatements = []string{

	"SAVEPOINT", "RELEASE SAVEPOINT", "ROLLBACK TO", "PREPARE", "REPLACE INTO", "EXPLAIN CHANGES",
}

func (p *parser) chain() Statement {
	at := p.place()
	statements := []Statement{p.statement()}
	for p.accept("->>") {
		statements = append(statements, p.statement())
	}
	if len(statements) == 1 {
		return statements[0]
	}
	return &Chain{Place: at, Statements: statements}
}

// statementRules maps a statement's first word to the rule that reads what follows it.
// It is filled by init, since the rules for blocks and tasks lead back to it.
var statementRules map[string]func(*parser, Place) Statement

func init() {
	statementRules = map[string]func(*parser, Place) Statement{
		"INSERT": (*parser).insert, "UPDATE": (*parser).update, "DELETE": (*parser).delete,
		"MERGE": (*parser).merge, "TRUNCATE": (*parser).truncate, "COPY": (*parser).copy,
		"CREATE": (*parser).create, "ALTER": (*parser).alter, "DROP": (*parser).drop,
		"UNDROP": (*parser).undrop, "COMMENT": (*parser).comment,
		"SHOW": (*parser).show, "DESCRIBE": (*parser).describeObject, "DESC": (*parser).describeObject,
		"EXPLAIN": (*parser).explain, "CHECK": (*parser).check, "BACKUP": (*parser).backup,
		"USE": (*parser).use, "SET": (*parser).setVariables, "UNSET": (*parser).unsetVariables,
		"BEGIN": (*parser).begin, "START": (*parser).startTransaction,
		"COMMIT": (*parser).commit, "ROLLBACK": (*parser).rollback,
		"GRANT": (*parser).grant, "REVOKE": (*parser).revoke,
		"PUT": stageCommand("PUT"), "GET": stageCommand("GET"), "LIST": stageCommand("LIST"), "LS": stageCommand("LIST"),
		"REMOVE": stageCommand("REMOVE"), "RM": stageCommand("REMOVE"),
		"CALL": (*parser).callProcedure, "EXECUTE": (*parser).execute,
	}
}

func (p *parser) statement() Statement {
	t := p.peek()
	if t.in(queryStarters) || t.is("(") {
		return p.query()
	}
	if p.atBlock() {
		return p.outermostBlock()
	}
	p.refuse(unsupportedStatements...)
	rule := statementRules[t.text]
	if t.kind != wordToken {
		p.expected("a statement")
	} else if rule == nil {
		known := append(slices.Sorted(maps.Keys(statementRules)), "SELECT")
		p.expected("a statement" + sqlerr.Suggest(t.text, known))
	}
	p.next++
	return rule(p, t.place())
}

func (p *parser) begin(at Place) Statement {
	p.accept("WORK", "TRANSACTION")
	if p.accept("NAME") {
		p.word()
	}
	return &Begin{Place: at}
}

func (p *parser) startTransaction(at Place) Statement {
	p.expect("TRANSACTION")
	return p.begin(at)
}

func (p *parser) commit(at Place) Statement {
	p.accept("WORK", "TRANSACTION")
	return &Commit{Place: at}
}

func (p *parser) rollback(at Place) Statement {
	p.accept("WORK", "TRANSACTION")
	return &Rollback{Place: at}
}

func (p *parser) use(at Place) Statement {
	use := &Use{Place: at}
	if p.accept("SECONDARY ROLES", "SECONDARY ROLE") {
		if use.Kind, use.AllRoles = SecondaryRoles, p.accept("ALL"); !use.AllRoles && !p.accept("NONE") {
			use.Roles = list(p, p.nameOrString)
		}
		return use
	}
	if next := p.ahead(1); next.kind == wordToken || next.kind == quotedToken || next.kind == stringToken {
		use.Kind = p.objectKind("USE")
	}
	if use.Name = p.nameOrString(); use.Kind == RoleObject {
		use.Roles = []Name{use.Name}
	}
	return use
}

func (p *parser) setVariables(at Place) Statement {
	set := &SetVariables{Place: at, Names: oneOrList(p, p.ident)}
	p.expect("=")
	set.Values = []Expr{p.expr()}
	switch value := set.Values[0].(type) {
	case *Subquery:
		return set
	case *Tuple:
		set.Values = value.Items
	}
	if len(set.Values) != len(set.Names) {
		p.fail(at, sqlerr.Invalid, "SET names %d variables but gives %d values", len(set.Names), len(set.Values))
	}
	return set
}

func (p *parser) unsetVariables(at Place) Statement {
	return &UnsetVariables{Place: at, Names: oneOrList(p, p.ident)}
}

func (p *parser) explain(at Place) Statement {
	explain := &Explain{Place: at, Refresh: p.accept("REFRESH")}
	p.accept("USING TABULAR")
	p.refuse("USING JSON", "USING TEXT")
	switch t := p.peek(); {
	case explain.Refresh && p.accept("DYNAMIC TABLE"):
		explain.DynamicTable = p.name()
	case explain.Refresh && t.kind == wordToken && !t.in(queryStarters):
		p.expected("a query, or DYNAMIC TABLE and a name")
	case t.kind == wordToken && !t.in(queryStarters):
		p.unsupported("EXPLAIN " + t.text)
	default:
		explain.Query = p.query()
	}
	return explain
}

func (p *parser) check(at Place) Statement {
	if p.accept("SYSTEM") {
		return &CheckSystem{Place: at}
	}
	p.expect("DYNAMIC TABLE")
	return &Check{Place: at, Table: p.name()}
}

func (p *parser) describeObject(at Place) Statement {
	describe := &Describe{Place: at, Kind: TableObject}
	if next := p.ahead(1); next.kind != endToken && next.kind != symbolToken {
		describe.Kind = p.objectKind("DESCRIBE")
	}
	describe.Name = p.nameOf(describe.Kind)
	p.accept("TYPE = COLUMNS")
	return describe
}

var (
	showClauses = words("LIKE IN FROM FOR STARTS LIMIT HISTORY")
	showScopes  = []ObjectKind{"ACCOUNT", "SESSION", DatabaseObject, SchemaObject, TableObject, ViewObject, DynamicTableObject, WarehouseObject, TaskObject}
)

func (p *parser) show(at Place) Statement {
	p.showsOwnRoutines()
	show := &Show{Place: at, Terse: p.accept("TERSE"), Kind: p.pluralKind("SHOW"), History: p.accept("HISTORY")}
	if show.Kind == "GRANT" || show.Kind == "FUTURE GRANT" {
		return p.showGrants(&ShowGrants{Place: at, Future: show.Kind != "GRANT"})
	}
	p.showPattern(show)
	if show.Kind == VersionObject && p.accept("IN MODEL") {
		show.InKind, show.In = ModelObject, p.name()
	} else if p.accept("IN", "FROM", "FOR") {
		for _, kind := range showScopes {
			if !p.ahead(1).is(".") && p.accept(string(kind)) {
				show.InKind = kind
				break
			}
		}
		if show.InKind == "" || p.peek().isName() && !p.at("STARTS WITH") && !p.atClause() {
			show.In = p.name()
		}
		p.showPattern(show)
	}
	if p.accept("STARTS WITH") {
		show.StartsWith = p.stringValue()
	}
	if p.accept("LIMIT") {
		show.Limit = new(p.count())
		if p.accept("FROM") {
			show.From = p.stringValue()
		}
	}
	return show
}

// showsOwnRoutines skips the USER of SHOW USER PROCEDURES and FUNCTIONS, since there are no others.
func (p *parser) showsOwnRoutines() {
	if p.at("USER PROCEDURES") || p.at("USER FUNCTIONS") {
		p.next++
	}
}

func (p *parser) showPattern(show *Show) {
	if show.Like == nil && p.accept("LIKE") {
		show.Like = new(p.stringValue())
	}
}

// pluralKind reads words up to the first that is a plural, and returns them in the singular.
func (p *parser) pluralKind(verb string) ObjectKind {
	var kind []string
	for p.peek().kind == wordToken && !p.peek().in(showClauses) {
		word := p.advance().text
		if stem, ok := strings.CutSuffix(word, "IES"); ok {
			word = stem + "YS"
		}
		stem, plural := strings.CutSuffix(word, "S")
		if plural && word != "ACCESS" {
			return ObjectKind(strings.Join(append(kind, stem), " "))
		}
		kind = append(kind, word)
	}
	if kind == nil {
		p.expected("a kind of object, such as TABLES")
	}
	p.fail(p.token(p.next-len(kind)).place(), sqlerr.Unsupported, "%s %s is not supported", verb, strings.Join(kind, " "))
	return ""
}
