package syntax

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func TestSplitter(t *testing.T) {
	for script, want := range map[string][]string{
		"a; b ;; c":                    {"a", "b", "c"},
		"\uFEFF-- x;\n/* ; */ a; // ;": {"a"},
		`a ';' '\';' ";" $$;$$; b`:     {`a ';' '\';' ";" $$;$$`, "b"},
		"a `;` -- it's\n; é":           {"a `;` -- it's", "é"},
		"a$$b; c":                      {"a$$b", "c"},
		"PUT file:///x/*.csv @s; b":    {"PUT file:///x/*.csv @s", "b"},
		"a; 'b; c":                     {"a", "'b; c"},
		"a; /* b; c":                   {"a", "/* b; c"},
	} {
		var got []string
		for _, source := range split(t, iotest.OneByteReader(strings.NewReader(script))) {
			got = append(got, source.Text)
		}
		assert.Equal(t, want, got, script)
	}
}

func TestSplitterReadsNoFurtherThanASemicolon(t *testing.T) {
	broken := errors.New("broken pipe")
	splitter := NewSplitter(io.MultiReader(strings.NewReader("a;"), strings.NewReader("DELETE FROM t"), iotest.ErrReader(broken)))
	source, err := splitter.Next()
	require.NoError(t, err)
	assert.Equal(t, "a", source.Text)
	assert.False(t, splitter.Pending())
	_, err = splitter.Next()
	assert.ErrorIs(t, err, broken, "a statement that was cut short must not run")
}

func TestLocateGivesPlacesInTheScript(t *testing.T) {
	sources := split(t, strings.NewReader("SELECT 1;\n  SELECT +; SELECT\n +"))
	for i, place := range []string{"line 2, column 11:", "line 3, column 3:"} {
		_, err := Parse(sources[i+1].Text)
		assert.ErrorContains(t, sources[i+1].Locate(err), place)
	}
	assert.EqualError(t, sources[1].Locate(sqlerr.New(sqlerr.Data, "bad")), "line 2, column 3: bad")
}

func TestCut(t *testing.T) {
	first, rest := Cut("SELECT ';' /* ; */; SELECT 2")
	assert.Equal(t, "SELECT ';' /* ; */", first)
	assert.Equal(t, " SELECT 2", rest)
}

func TestEndsInDollarString(t *testing.T) {
	for text, want := range map[string]bool{"AS $$ a": true, "$$a$$ $$": true, "$$a$$": false, "'$$'": false, "a -- $$": false} {
		assert.Equal(t, want, EndsInDollarString(text), text)
	}
}
