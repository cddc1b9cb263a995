package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// maxPosition is the last field of a record that $n can name.
const maxPosition = 4096

func isStagePart(r rune) bool { return !isBlank(r) && !strings.ContainsRune(";,()?'`\"", r) }

// atStage reports whether a stage comes next. After SET or SELECT, @name is a variable of MySQL's.
func (l *lexer) atStage() bool {
	rest, found := strings.CutPrefix(l.rest(), "@")
	if !found {
		return false
	}
	first, _ := utf8.DecodeRuneInString(rest)
	before := strings.TrimRightFunc(l.source[:l.offset], isBlank)
	word := before[len(strings.TrimRightFunc(before, isWordPart)):]
	return (isWordStart(first) || strings.ContainsRune(`~%"`, first)) && !strings.EqualFold(word, "SET") && !strings.EqualFold(word, "SELECT")
}

// stage reads a stage and its path as one token, since a path may hold what would start a comment.
func (l *lexer) stage() (tokenKind, string) {
	start := l.offset
	for l.take(isStagePart); strings.HasPrefix(l.rest(), `"`); l.take(isStagePart) {
		if kind, why := l.quotedName(`"`); kind == badToken {
			return kind, why
		}
	}
	return locationToken, l.source[start:l.offset]
}

// atURL reports whether a URL without quotes comes next.
func (l *lexer) atURL() bool {
	rest := l.rest()
	return len(rest) > len("file://") && rest[4] == ':' && strings.EqualFold(rest[:len("file://")], "file://")
}

func (l *lexer) url() (tokenKind, string) {
	return locationToken, l.take(func(r rune) bool { return r != ';' && !isBlank(r) })
}

func (p *parser) atLocation() bool {
	return p.peek().kind == locationToken || p.peek().kind == stringToken
}

func (p *parser) location() Location {
	if !p.atLocation() {
		p.expected("a stage such as @name, or a path in quotes")
	}
	location, err := ParseLocation(p.peek().text)
	if err != nil {
		panic(failure{sqlerr.Locate(err, p.place().Pos())})
	}
	location.Place = p.advance().place()
	location.Name.Place = location.Place
	return location
}

func (p *parser) stageLocation() Location {
	if !p.atLocation() || !strings.HasPrefix(p.peek().text, "@") {
		p.expected("a stage such as @name")
	}
	return p.location()
}

// ParseLocation parses @stage/path, @%table/path, @~/path, or any other text as a local path.
func ParseLocation(text string) (location Location, err error) {
	rest, staged := strings.CutPrefix(text, "@")
	if !staged {
		return Location{Path: text}, nil
	}
	location.Kind = NamedStage
	var name []byte
	quoted := false
	for i := range len(rest) {
		if quoted = quoted != (rest[i] == '"'); !quoted && rest[i] == '/' {
			location.Path = rest[i+1:]
			break
		}
		if !quoted && rest[i] == '%' && (i == 0 || rest[i-1] == '.') {
			location.Kind = TableStage
		} else {
			name = append(name, rest[i])
		}
	}
	if string(name) == "~" && location.Kind == NamedStage {
		location.Kind = UserStage
		return location, nil
	}
	location.Name, err = ParseName(string(name))
	return location, err
}

// files reads a location in FROM.
func (p *parser) files() *Files {
	if p.accept("DIRECTORY (") {
		directory := &Files{Location: p.stageLocation(), Directory: true}
		p.expect(")")
		directory.Alias = p.alias()
		return directory
	}
	files := &Files{Location: p.location()}
	if p.at("(") && p.ahead(2).is("=>") {
		files.Options = parenthesizedList(p, func() Option {
			name := p.word()
			option := Option{Place: name.Place, Name: name.Name}
			p.expect("=>")
			p.optionValue(&option)
			return option
		})
	}
	for i := range p.tokens {
		if t := &p.tokens[i]; t.kind == variableToken {
			n, _ := strconv.Atoi(t.text)
			files.Positions = max(files.Positions, min(n, maxPosition))
		}
	}
	files.Alias = p.alias()
	return files
}

func (f *formatter) files(files *Files) {
	f.writeIf(files.Directory, "DIRECTORY(")
	f.write(QuoteString(files.String()))
	f.writeIf(files.Directory, ")")
	enclosed(f, " (", files.Options, func(option Option) {
		f.write(option.Name, " => ")
		f.optionValue(option)
	}, ")")
	f.alias(files.Alias)
}

func (f *formatter) optionValue(option Option) {
	switch {
	case option.Dynamic != nil:
		f.clause("", option.Dynamic, "")
	case option.List == nil:
		f.write(QuoteString(option.Value))
	default:
		f.write("(")
		enclosed(f, "", option.List, func(item Option) {
			f.writeIf(item.Name != "", item.Name+" = ")
			f.optionValue(item)
		}, "")
		f.write(")")
	}
}

func (p *parser) copy(at Place) Statement {
	start := p.next - 1
	if p.expect("INTO"); p.atLocation() {
		return p.unload(at)
	}
	statement := &Copy{Place: at, Table: p.name(), Columns: p.optionalColumns()}
	switch {
	case !p.accept("FROM"):
		statement.From = &Files{Location: Location{Place: at, Kind: TableStage, Name: statement.Table}}
	case p.at("("):
		statement.Query = parenthesized(p, p.query)
		statement.From = p.onlyFiles(statement.Query)
	default:
		statement.From = &Files{Location: p.location()}
	}
	statement.Options = p.options()
	statement.Text = p.textFrom(start)
	return statement
}

func (p *parser) onlyFiles(query *Query) *Files {
	var found []*Files
	Walk(query, func(node Node) bool {
		if files, is := node.(*Files); is && !files.Directory {
			found = append(found, files)
		}
		return true
	})
	if len(found) != 1 {
		p.fail(query.Place, sqlerr.Invalid, "the query of COPY INTO a table must read exactly one stage or file; use INSERT ... SELECT otherwise")
	}
	return found[0]
}

func (p *parser) unload(at Place) Statement {
	unload := &Unload{Place: at, To: p.location()}
	if p.expect("FROM"); p.at("(") {
		unload.Query = parenthesized(p, p.query)
	} else {
		all := []SelectItem{{Expr: &Star{Place: at}, Text: "*"}}
		unload.Query = &Query{Place: at, Body: &Select{Place: at, Items: all, From: []TableRef{&Table{Name: p.name()}}}}
	}
	for {
		if !unload.Partitioned && p.accept("PARTITION BY") {
			unload.Query, unload.Partitioned = ledBy(p.expr(), unload.Query), true
		}
		if p.option(&unload.Options) {
			continue
		}
		flag := p.peek()
		if !p.accept("HEADER", "SINGLE", "OVERWRITE") {
			return unload
		}
		unload.Options = append(unload.Options, Option{Place: flag.place(), Name: flag.text, Value: "TRUE"})
	}
}

// ledBy returns SELECT key::VARCHAR, * FROM (query) ORDER BY 1.
func ledBy(key Expr, query *Query) *Query {
	at := Place(key.Pos())
	text := &Cast{Place: at, Operand: key, Type: TypeName{Place: at, Name: "VARCHAR"}}
	const name = "PARTITION BY"
	items := []SelectItem{{Expr: text, Alias: name}, {Expr: &Star{Place: at}, Text: "*"}}
	return &Query{
		Place: at, Body: &Select{Place: at, Items: items, From: []TableRef{&DerivedTable{Place: at, Query: query}}},
		OrderBy: []OrderItem{{Expr: &ColumnRef{Name: Name{Place: at, Parts: []string{name}}}}},
	}
}

func (p *parser) executeFile(at Place) Statement {
	statement := &ExecuteFile{Place: at, File: p.stageLocation()}
	if p.at("USING") || p.at("DRY_RUN") {
		p.unsupported("a Jinja template")
	}
	return statement
}

// stageCommand returns the rule for PUT, GET, LIST or REMOVE.
func stageCommand(verb string) func(*parser, Place) Statement {
	return func(p *parser, at Place) Statement {
		command := &StageCommand{Place: at, Verb: verb}
		if verb == "PUT" {
			command.Local = p.localPath()
		}
		if command.Stage = p.stageLocation(); verb == "GET" {
			command.Local = p.localPath()
		}
		command.Options = p.options()
		return command
	}
}

func (p *parser) localPath() string {
	if !p.atLocation() || strings.HasPrefix(p.peek().text, "@") {
		p.expected("a local path such as file:///data/orders.csv")
	}
	return p.advance().text
}

func (p *parser) createPipe(pipe *CreatePipe) Statement {
	pipe.Options = p.options()
	p.expect("AS")
	enclosed := p.accept("(")
	at := p.place()
	p.expect("COPY")
	if pipe.Copy, _ = p.copy(at).(*Copy); pipe.Copy == nil {
		p.fail(at, sqlerr.Invalid, "a pipe must copy into a table")
	}
	if enclosed {
		p.expect(")")
	}
	return pipe
}
