package syntax

import (
	"fmt"
	"strings"
)

// Format prints an Expr, a Body or a TableRef as SQL on one line. Parsing that
// gives the same tree, but for positions and source text. So an unnamed column,
// which is named by its text, may change its name.
func Format(node Node) string {
	var f formatter
	switch n := node.(type) {
	case Expr:
		f.expr(n)
	case *Query:
		f.query(n)
	case Body:
		f.body(n)
	case TableRef:
		f.tableRef(n)
	default:
		panic(fmt.Sprintf("cannot format a %T", node))
	}
	return f.String()
}

// contextualWords are not reserved, but in some place where a name may stand they mean something else.
var contextualWords = words("BOTH CONSTRAINT DEFAULT LATERAL LEADING RECURSIVE TRAILING")

// QuoteName spells a dotted name as SQL, with quotes around the parts that need them.
func QuoteName(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = part
		if !isWord(part) || part != strings.ToUpper(part) || reserved[part] || bareFunctions[part] || contextualWords[part] {
			quoted[i] = doubleQuote(part)
		}
	}
	return strings.Join(quoted, ".")
}

func doubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

var stringEscaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x00", `\x00`)

// QuoteString spells s as a string literal.
func QuoteString(s string) string { return "'" + stringEscaper.Replace(s) + "'" }

type formatter struct {
	strings.Builder
}

func (f *formatter) write(texts ...string) {
	for _, text := range texts {
		f.WriteString(text)
	}
}

func (f *formatter) writeIf(condition bool, text string) {
	if condition {
		f.WriteString(text)
	}
}

// separated prints items with a separator between them.
func separated[T any](f *formatter, separator string, items []T, item func(T)) {
	for i := range items {
		f.writeIf(i > 0, separator)
		item(items[i])
	}
}

// enclosed prints a list between two texts, or nothing if the list is empty.
func enclosed[T any](f *formatter, before string, items []T, item func(T), after string) {
	if len(items) > 0 {
		f.write(before)
		separated(f, ", ", items, item)
		f.write(after)
	}
}

// clause prints an expression between two texts, or nothing if it is nil.
func (f *formatter) clause(before string, e Expr, after string) {
	if e != nil {
		f.write(before)
		f.expr(e)
		f.write(after)
	}
}

func (f *formatter) ident(ident Ident) { f.write(QuoteName(ident.Name)) }

func (f *formatter) name(name Name) {
	f.clause("IDENTIFIER(", name.Dynamic, ")")
	f.write(QuoteName(name.Parts...))
}

func (f *formatter) qualifier(table []string) {
	if len(table) > 0 {
		f.write(QuoteName(table...), ".")
	}
}
