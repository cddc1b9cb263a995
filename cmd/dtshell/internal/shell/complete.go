package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/internal/syntax"
)

// beforeTable are the words after which only a table makes sense.
var beforeTable = []string{"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "CLONE", ".SCHEMA", ".TABLES"}

// columns lists every column as its schema, table and name. It asks on a connection of its own,
// since a query on the user's would change their LAST_QUERY_ID(). If that fails, only keywords are offered.
func (s *Shell) columns(ctx context.Context) [][]string {
	conn, err := s.db.Connect()
	if err != nil {
		return nil
	}
	defer conn.Close() //nolint:errcheck // It has changed nothing.
	rows, _ := texts(ctx, conn, `SHOW COLUMNS IN ACCOUNT ->> SELECT "schema_name", "table_name", "column_name" FROM $1`)
	return rows
}

// candidates returns the end of before, the text up to the cursor, that is to be replaced, and what may replace it.
func candidates(entry, before string, columns [][]string) (prefix string, matches []string) {
	head := strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })
	switch earlier, word := strings.ToLower(strings.TrimSpace(head)), before[len(head):]; {
	case earlier == "" && strings.HasPrefix(word, "."):
		for _, c := range commands() {
			matches = append(matches, c.name)
		}
		return word, matching(word, matches)
	case earlier == ".mode":
		for _, format := range display.Formats {
			matches = append(matches, format.Name)
		}
		return word, matching(word, matches)
	case earlier == ".read" || earlier == ".import":
		return word, paths(word)
	}

	head = strings.TrimRightFunc(before, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$' })
	if quote := strings.LastIndexByte(before, '"'); strings.Count(before, `"`)%2 == 1 && !strings.Contains(before[quote:], "\n") {
		head = before[:quote]
	}
	prefix = before[len(head):]
	words := strings.Fields(strings.ToUpper(head))
	wantsTable := len(words) > 0 && slices.Contains(beforeTable, words[len(words)-1])
	names := namesFor(entry, wantsTable, columns)
	var keywords []string
	if !wantsTable && !strings.HasSuffix(head, ".") {
		keywords = slices.DeleteFunc(syntax.Keywords(), func(keyword string) bool { return slices.Contains(names, keyword) })
	}
	if prefix == "" {
		// The editor would take an empty prefix for the whole word back to a blank, so the candidates start with that.
		prefix = head[len(strings.TrimRightFunc(head, func(r rune) bool { return !unicode.IsSpace(r) })):]
		for i := range names {
			names[i] = prefix + names[i]
		}
		return prefix, matching(prefix, names)
	}
	matches = append(matching(prefix, names), matching(prefix, keywords)...)
	if prefix == strings.ToLower(prefix) && prefix[0] != '"' {
		for i := range matches {
			matches[i] = strings.ToLower(matches[i])
		}
	}
	return prefix, matches
}

// namesFor returns the schemas and tables, and unless only those are wanted, the columns of the tables
// that the entry mentions, or of all tables if it mentions none.
func namesFor(entry string, onlyTables bool, columns [][]string) (names []string) {
	mentioned := map[string]bool{}
	for _, text := range syntax.Spans(entry) {
		mentioned[strings.ToUpper(text)], mentioned[strings.Trim(text, `"`)] = true, true
	}
	anyMentioned := slices.ContainsFunc(columns, func(column []string) bool { return mentioned[column[1]] })
	for _, column := range columns {
		names = append(names, syntax.QuoteName(column[0]), syntax.QuoteName(column[1]))
		if !onlyTables && (mentioned[column[1]] || !anyMentioned) {
			names = append(names, syntax.QuoteName(column[2]))
		}
	}
	return names
}

func matching(prefix string, all []string) []string {
	all = slices.DeleteFunc(all, func(name string) bool { return !strings.HasPrefix(strings.ToUpper(name), strings.ToUpper(prefix)) })
	slices.Sort(all)
	return slices.Compact(all)
}

func paths(prefix string) (matches []string) {
	folder, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // A folder that cannot be read offers nothing.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, start) {
			if entry.IsDir() {
				name += string(filepath.Separator)
			}
			matches = append(matches, folder+name)
		}
	}
	return matches
}
