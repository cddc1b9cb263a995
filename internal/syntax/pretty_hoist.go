package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// hoisted is a subquery of FROM that became a CTE.
type hoisted struct {
	name, alias string
	query       *Query
}

func (h hoisted) without(with []CTE) []CTE {
	return slices.DeleteFunc(slices.Clone(with), func(cte CTE) bool { return cte.Name.Name == h.name })
}

// hoistAll moves subqueries to the WITH of the statement's query, innermost first.
// A move counts only if putting the subquery back gives the tree from before it.
func hoistAll(text string, statement Statement) (string, Statement) {
	for {
		rewritten, moved, found := hoistOne(newMarks(text, statement), statement)
		if !found {
			return text, statement
		}
		next, err := Parse(rewritten)
		if err != nil {
			return text, statement
		}
		root, _ := mainQuery(next)
		for _, cte := range root.With {
			if cte.Name.Name == moved.name {
				moved.query = cte.Query
			}
		}
		if meaning(next, moved) != meaning(statement, hoisted{}) {
			return text, statement
		}
		text, statement = rewritten, next
	}
}

func hoistOne(m *marks, statement Statement) (rewritten string, moved hoisted, found bool) {
	root, _ := mainQuery(statement)
	// A move would renumber the parameters.
	if slices.ContainsFunc(m.tokens, func(t token) bool { return t.is("?") }) {
		return "", moved, false
	}
	table, before := nextToHoist(m, root)
	if table == nil {
		return "", moved, false
	}
	open := m.tokens[m.index[table.Place]]
	start, end := open.start, m.tokens[open.closer].end
	moved = hoisted{name: cteName(m, statement, table.Alias), alias: table.Alias.Name}
	name := strings.ToLower(moved.name)
	definition := " AS " + m.source[start:end]
	if moved.name == moved.alias {
		alias := m.tokens[m.aliasAfter(int(open.closer))]
		name, end = m.source[alias.start:alias.end], alias.end
	}
	var at int32
	switch {
	case root.With == nil:
		at, definition = m.tokens[m.index[root.Place]].start, " WITH "+name+definition+" "
	case before < len(root.With):
		at, definition = m.tokens[m.index[root.With[before].Name.Place]].start, " "+name+definition+", "
	default:
		last := m.index[root.With[before-1].Name.Place]
		for !m.tokens[last].is("AS") {
			last++
		}
		at, definition = m.tokens[m.tokens[last+1].closer].end, ", "+name+definition+" "
	}
	return m.source[:at] + definition + m.source[at:start] + " " + name + " " + m.source[end:], moved, true
}

// nextToHoist returns a subquery, and the index in root.With at which it would see the same names.
func nextToHoist(m *marks, root *Query) (*DerivedTable, int) {
	for i, cte := range root.With {
		if !root.Recursive && !mayRead(cte.Query, cte.Name.Name) {
			if table := innermostSubquery(m, cte.Query); table != nil {
				return table, i
			}
		}
	}
	return innermostSubquery(m, root.Body), len(root.With)
}

// innermostSubquery looks only where nothing from around a subquery is in scope:
// not in an expression, after LATERAL, or under another WITH.
func innermostSubquery(m *marks, within Node) (found *DerivedTable) {
	Walk(within, func(node Node) bool {
		switch n := node.(type) {
		case Expr:
			return false
		case *Query:
			return n.With == nil
		case *DerivedTable:
			if _, values := n.Query.Body.(*Values); found == nil && !n.Lateral && !values {
				if found = innermostSubquery(m, n.Query); found == nil && m.tokens[m.index[n.Place]].is("(") {
					found = n
				}
			}
			return false
		}
		return true
	})
	return found
}

// mayRead reports whether a table or CTE in tree has the name, or might have it.
func mayRead(tree any, name string) (reads bool) {
	inspect(tree, func(node any) bool {
		switch n := node.(type) {
		case *Table:
			reads = reads || n.Last() == name || n.Dynamic != nil
		case CTE:
			reads = reads || n.Name.Name == name
		}
		return !reads
	})
	return reads
}

// cteName returns the subquery's alias if that hides no table, and else a name that the statement does not use.
func cteName(m *marks, statement Statement, alias Alias) string {
	if alias.Name != "" && alias.Columns == nil && !mayRead(statement, alias.Name) {
		at := m.index[alias.Place]
		// Taking the alias away would take a comment before it too.
		if !m.commented(at) && !m.commented(at+1) {
			return alias.Name
		}
	}
	for n := 1; ; n++ {
		name := "SUBQUERY_" + strconv.Itoa(n)
		if !slices.ContainsFunc(m.tokens, func(t token) bool { return t.text == name }) {
			return name
		}
	}
}

// aliasAfter returns the index of the alias that follows a token.
func (m *marks) aliasAfter(i int) int {
	if m.tokens[i+1].is("AS") {
		return i + 2
	}
	return i + 1
}
