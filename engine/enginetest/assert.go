package enginetest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/linediff"
	"github.com/dyntab/dyntab/internal/syntax"
)

const separator = " | "

// AssertRows checks that a query gives just these rows: in this order if it ends in ORDER BY, and otherwise in any.
//
// A row is its values as [engine.Rows.Text] spells them, with | between and any spaces around:
// "north | 12.50 | NULL". Text that could be misread, such as the empty string, is quoted as in Go.
func (db *DB) AssertRows(query string, want ...string) {
	db.t.Helper()
	var got []string
	columns := db.query(query, func(rows *engine.Rows, columns []engine.Column) {
		cells := make([]string, len(columns))
		for i := range cells {
			cells[i] = spell(rows, i, columns[i])
		}
		got = append(got, strings.Join(cells, separator))
	})
	want = slices.Clone(want)
	for i, row := range want {
		cells := strings.Split(row, "|")
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		want[i] = strings.Join(cells, separator)
	}
	if !isOrdered(query) {
		slices.Sort(want)
		slices.Sort(got)
	}
	if !slices.Equal(want, got) {
		db.t.Errorf("wrong rows (- want, + got) from: %s\n  %s%s", query, strings.Join(namesOf(columns), separator), linediff.Format(want, got))
	}
}

// spell never gives two values of a column the same text, nor any text with a | in it.
func spell(rows *engine.Rows, i int, column engine.Column) string {
	text := rows.Text(i)
	misleading := text == "NULL" || strings.HasPrefix(text, `"`) || text != strings.TrimSpace(text) || strings.ContainsFunc(text, unicode.IsControl)
	if rows.IsNull(i) || text != "" && !strings.Contains(text, "|") && (column.Type != "VARCHAR" || !misleading) {
		return text
	}
	return strings.ReplaceAll(strconv.Quote(text), "|", `\x7c`)
}

// isOrdered errs towards true, which can fail a test but never wrongly pass one.
func isOrdered(text string) bool {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return true
	}
	query, _ := parsed.(*syntax.Query)
	if chain, is := parsed.(*syntax.Chain); is {
		query, _ = chain.Statements[len(chain.Statements)-1].(*syntax.Query)
	}
	for ; query != nil; query, _ = query.Body.(*syntax.Query) {
		if len(query.OrderBy) > 0 || query.OrderByAll != nil {
			return true
		}
	}
	return false
}

func namesOf(columns []engine.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// AssertMode checks that a dynamic table's refresh mode is "INCREMENTAL" or "FULL", and if not says why.
func (db *DB) AssertMode(table, want string) {
	db.t.Helper()
	name, err := syntax.ParseName(table)
	db.check(table, err)
	show := "SHOW DYNAMIC TABLES IN SCHEMA"
	if schema := name.Parts[:len(name.Parts)-1]; len(schema) > 0 {
		show += " " + syntax.QuoteName(schema...)
	}
	var mode, reason string
	db.query(show, func(rows *engine.Rows, columns []engine.Column) {
		names := namesOf(columns)
		if rows.Text(slices.Index(names, "name")) != name.Last() {
			return
		}
		mode = rows.Text(slices.Index(names, "refresh_mode"))
		if i := slices.Index(names, "refresh_mode_reason"); !rows.IsNull(i) {
			reason = ": " + rows.Text(i)
		}
	})
	switch {
	case mode == "":
		db.t.Errorf("there is no dynamic table %s", name)
	case !strings.EqualFold(mode, want):
		db.t.Errorf("the refresh mode of %s is %s, not %s%s", name, mode, want, reason)
	}
}
