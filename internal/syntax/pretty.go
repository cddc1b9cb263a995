package syntax

import (
	"errors"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// PrettyOptions say how Pretty lays a script out.
type PrettyOptions struct {
	// Width is the length of line to aim for.
	Width int
	// Hoist moves the subqueries in FROM to common table expressions.
	Hoist bool
}

// Pretty lays out the queries, the DML, and the definitions of tables and views in a script.
// Any other statement, and the text between statements, is kept as written.
//
// The tree says where lines may break and which words are keywords, but the tokens that are
// printed are the source's own. So comments and the author's choice of spelling survive.
// Each result is parsed again, and a statement whose tree would change is kept as written.
func Pretty(script string, options PrettyOptions) (string, error) {
	var out strings.Builder
	rest := script
	for statements := NewSplitter(strings.NewReader(script)); ; {
		source, err := statements.Next()
		if err != nil { // A string can only come to its end.
			break
		}
		gap := rest[:firstToken(rest)]
		rest = rest[len(gap)+len(source.Text):]
		if out.Len() > 0 && !strings.Contains(gap, "\n") {
			gap = strings.TrimRightFunc(gap, isBlank) + "\n"
		}
		text := source.Text
		if !source.IsCommand() {
			if text, err = prettyStatement(text, options); err != nil {
				return "", source.Locate(err)
			}
		}
		out.WriteString(gap + text)
	}
	if text := strings.TrimRightFunc(out.String()+rest, isBlank); text != "" {
		return text + "\n", nil
	}
	return "", nil
}

// firstToken returns the offset of the first token that is not a semicolon.
func firstToken(text string) int {
	l := lexer{source: text}
	t := l.next()
	for t.is(";") {
		t = l.next()
	}
	return int(t.start)
}

func prettyStatement(text string, options PrettyOptions) (string, error) {
	statement, err := Parse(text)
	if errors.Is(err, sqlerr.Unsupported) {
		return text, nil
	} else if err != nil {
		return "", err
	}
	query, known := mainQuery(statement)
	if !known {
		return text, nil
	}
	if options.Hoist && query != nil {
		text, statement = hoistAll(text, statement)
	}
	laidOut := newLayout(text, statement, options.Width).statement()
	if again, err := Parse(laidOut); err == nil && meaning(again, hoisted{}) == meaning(statement, hoisted{}) {
		text = laidOut
	}
	return text, nil
}

// mainQuery returns the query of a statement, if it has one, and whether its kind is laid out.
func mainQuery(statement Statement) (query *Query, known bool) {
	switch s := statement.(type) {
	case *Query:
		return s, true
	case *Insert:
		return s.Source, true
	case *CreateTable:
		return s.Query, true
	case *CreateView:
		return s.Query, true
	case *CreateDynamicTable:
		return s.Query, true
	case *Update, *Delete, *Merge:
		return nil, true
	}
	return nil, false
}
