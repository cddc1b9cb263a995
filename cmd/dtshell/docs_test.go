package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/cmd/dtshell/internal/shell"
	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/udf/python"
)

// examplePart matches what a page may hold for its examples. docs/sqllogictest.md describes each.
var examplePart = regexp.MustCompile(`(?ms)^ *(?:` +
	`<!-- file (?P<name>\S+)\n(?P<content>.*?)^ *-->` +
	`|<!-- setup\n(?P<setup>.*?)^ *-->` +
	"|(?:<!-- error: (?P<error>[^\n]*?) -->\\s*)?```sql\n(?P<sql>.*?)^ *```(?:\\s*```output\n(?P<output>.*?)^ *```)?)")

var requirement = regexp.MustCompile(`(?m)^<!-- require python(.*)-->`)

func TestDocExamples(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			if required := requirement.FindSubmatch(text); required != nil {
				if err := python.Probe(t.Context(), strings.Fields(string(required[1]))...); err != nil {
					t.Skip(err)
				}
			}
			t.Chdir(t.TempDir())
			require.NoError(t, os.CopyFS("examples", os.DirFS(filepath.Join(root, "examples"))))
			runExamples(t, strings.ReplaceAll(string(text), "\r\n", "\n"))
		})
	}
}

func runExamples(t *testing.T, page string) {
	flags, err := parseShellFlags([]string{"--clock", "2026-01-01 00:00:00"})
	require.NoError(t, err)
	flags.database.CheckRefreshes = true
	db, err := engine.Open(flags.database)
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	var out strings.Builder
	sh, err := shell.New(db, shell.Options{Format: display.Formats[0], Out: &out, Err: &out})
	require.NoError(t, err)

	blocks := 0
	for _, match := range examplePart.FindAllStringSubmatch(page, -1) {
		part := func(name string) string { return match[examplePart.SubexpIndex(name)] }
		if name := part("name"); name != "" {
			require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
			require.NoError(t, os.WriteFile(name, []byte(part("content")), 0o600))
			continue
		}
		if part("sql") != "" {
			blocks++
		}
		out.Reset()
		script := cmp.Or(part("setup"), part("sql"))
		err := sh.Run(t.Context(), shell.Script{Text: strings.NewReader(script)})
		if part("error") == "" {
			require.NoError(t, err, "%s\n%s", script, &out)
		} else {
			require.Error(t, err, script)
			_, message, _ := strings.Cut(out.String(), "error: ")
			assert.Contains(t, strings.ToLower(message), strings.ToLower(part("error")), script)
		}
		assert.Equal(t, part("output"), out.String()[max(0, out.Len()-len(part("output"))):], script)
	}
	assert.Len(t, regexp.MustCompile("(?mi)^[ >]*```sql\\b").FindAllString(page, -1), blocks, "every example must have run")
}
