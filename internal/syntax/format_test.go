package syntax

import (
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func split(t testing.TB, script io.Reader) []Source {
	var sources []Source
	for splitter := NewSplitter(script); ; {
		source, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			return sources
		}
		require.NoError(t, err)
		sources = append(sources, source)
	}
}

func corpus(t testing.TB, name string) []Source {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	sources := split(t, strings.NewReader(string(text)))
	require.NotEmpty(t, sources)
	return sources
}

// withoutSource clears the positions and source texts of a tree.
func withoutSource[T any](tree T) T {
	clearSource(reflect.ValueOf(tree))
	return tree
}

func clearSource(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		clearSource(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			clearSource(v.Index(i))
		}
	case reflect.Struct:
		switch v.Interface().(type) {
		case Place:
			v.SetZero()
		case Query, SelectItem, Fragment:
			v.FieldByName("Text").SetZero()
		}
		for i := range v.NumField() {
			clearSource(v.Field(i))
		}
	}
}

func checkRoundTrip(t *testing.T, query *Query) {
	printed := Format(query)
	again, err := ParseQuery(printed)
	if errors.Is(err, sqlerr.Limit) {
		return // Printing adds parentheses, which can take a query past the limit on nesting.
	}
	require.NoError(t, err, printed)
	assert.Equal(t, withoutSource(query), withoutSource(again), printed)
}

func TestFormatRoundTrips(t *testing.T) {
	for _, source := range corpus(t, "queries.sql") {
		query, err := ParseQuery(source.Text)
		if assert.NoError(t, source.Locate(err)) {
			checkRoundTrip(t, query)
		}
	}
}

// FuzzParse holds that any text gives a tree or an error with a place, that a query
// survives printing, and that the splitter never cuts a statement that parses.
func FuzzParse(f *testing.F) {
	for _, source := range append(corpus(f, "queries.sql"), corpus(f, "statements.sql")...) {
		f.Add(source.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		IsConnectionChatter(text)
		first, rest := Cut(text)
		require.True(t, strings.HasPrefix(text, first) && strings.HasSuffix(text, rest))
		statement, err := Parse(text)
		if err != nil {
			known, ok := errors.AsType[*sqlerr.Error](err)
			require.True(t, ok)
			require.Positive(t, known.Position.Line, err)
			return
		}
		if query, ok := statement.(*Query); ok {
			require.Len(t, split(t, strings.NewReader(text)), 1)
			checkRoundTrip(t, query)
		}
	})
}

func TestQuoting(t *testing.T) {
	assert.Equal(t, `A."b"."SELECT"."X ""Y""".C$1`, QuoteName("A", "b", "SELECT", `X "Y"`, "C$1"))
	assert.Equal(t, `'it''s \\ \n'`, QuoteString("it's \\ \n"))
}

func TestWalkReachesEveryNode(t *testing.T) {
	for _, source := range corpus(t, "queries.sql") {
		query, err := ParseQuery(source.Text)
		require.NoError(t, err)
		walked := map[*ColumnRef]bool{}
		Walk(query, func(node Node) bool {
			if column, ok := node.(*ColumnRef); ok {
				walked[column] = true
			}
			return true
		})
		all := map[*ColumnRef]bool{}
		collectColumns(reflect.ValueOf(query), all)
		assert.Len(t, walked, len(all), source.Text)
	}
}

func collectColumns(v reflect.Value, found map[*ColumnRef]bool) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if column, ok := v.Interface().(*ColumnRef); ok {
			found[column] = true
		}
		collectColumns(v.Elem(), found)
	case reflect.Slice:
		for i := range v.Len() {
			collectColumns(v.Index(i), found)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			collectColumns(v.Field(i), found)
		}
	}
}
