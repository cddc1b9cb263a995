package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type output struct {
	status   int
	out, err string
}

var elapsed = regexp.MustCompile(`"elapsed_ms":\d+\.\d+`)

func dtshell(t *testing.T, input string, args ...string) output {
	var out, err strings.Builder
	status := run(t.Context(), args, streams{strings.NewReader(input), &out, &err})
	return output{status, elapsed.ReplaceAllString(out.String(), `"elapsed_ms":0`), err.String()}
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFormats(t *testing.T) {
	const query = `SELECT * FROM VALUES ('日本', 12.50::NUMBER(4, 2)), ('a,"b"\nc', NULL), ('', -1) v (s, n)`
	for format, want := range map[string]string{
		"csv":  "S,N\n日本,12.50\n\"a,\"\"b\"\"\nc\",\n\"\",-1.00\n",
		"tsv":  "S\tN\n日本\t12.50\na,\"b\"\\nc\t\\N\n\t-1.00\n",
		"json": `{"columns":["S","N"],"rows":[["日本",12.50],["a,\"b\"\nc",null],["",-1.00]],"elapsed_ms":0}` + "\n",
		"table": `+-------+-------+
| S     |     N |
+-------+-------+
| 日本  | 12.50 |
| a,"b" |  NULL |
| c     |       |
|       | -1.00 |
+-------+-------+
`,
	} {
		assert.Equal(t, output{out: want}, dtshell(t, "", "--format", format, "-c", query), format)
	}
}

func TestJSONValues(t *testing.T) {
	got := dtshell(t, "SELECT TRUE, 'NaN'::FLOAT, '-inf'::FLOAT, 0.5::FLOAT, [1, '<'], X'0A', CURRENT_TIMESTAMP",
		"--format=json", "--clock", "2026-02-03 04:05:06.5")
	assert.Contains(t, got.out, `"rows":[[true,"NaN","-inf",0.5,"[1,\"<\"]","0A","2026-02-03 04:05:06.5"]]`)
}

func TestAStatementRunsAsSoonAsItIsRead(t *testing.T) {
	in, typed := io.Pipe()
	shown, out := io.Pipe()
	status := make(chan int)
	go func() {
		status <- run(t.Context(), []string{"--format", "json", "--keep-going"}, streams{in, out, io.Discard})
	}()
	lines := bufio.NewScanner(shown)
	for _, step := range [][2]string{
		{"SELECT 1 AS a WHERE FALSE;", `{"columns":["A"],"rows":[],"elapsed_ms":`},
		{"\nSELECT * FROM\n ordrs;", `{"error":"line 2, column 2: table ORDRS does not exist`},
		{"\nCREATE TABLE t (a INT);", `{"columns":["status"],"rows":[[`},
	} {
		_, err := io.WriteString(typed, step[0])
		require.NoError(t, err)
		require.True(t, lines.Scan())
		assert.Contains(t, lines.Text(), step[1])
	}
	require.NoError(t, typed.Close())
	assert.Equal(t, exitFailure, <-status)
}

func TestAFailedStatementEndsTheRun(t *testing.T) {
	script := writeFile(t, "script.sql", "SELECT 1 AS a;\n  SELECT FROM;\nSELECT 2 AS b")
	message := "error: " + script + ": line 2, column 10: syntax error at \"FROM\": expected an expression\n"
	assert.Equal(t, output{exitFailure, "A\n1\n", message}, dtshell(t, "", script, "--format", "csv"))
	assert.Equal(t, output{exitFailure, "A\n1\nB\n2\n", message}, dtshell(t, "", "--keep-going", "--format", "csv", script))
}

func TestADatabaseOnDiskOutlivesTheRun(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	require.Zero(t, dtshell(t, "CREATE TABLE t AS SELECT 7 AS a", "--db", dir, "--memory", "64MiB").status)
	assert.Equal(t, output{out: "A\n7\n"}, dtshell(t, "SELECT * FROM t", "--db", dir, "--format", "csv", "--dialect", "snowflake"))
}

func TestWrongUsage(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, args := range [][]string{
		{"--nonsense"}, {"-c"}, {"--format", "xml"}, {"--clock", "soon"}, {"--memory", "lots"}, {"--dialect", "oracle"},
		{missing}, {t.TempDir()}, {"test"}, {"test", missing}, {"serve", "--listen", "no-port"},
	} {
		got := dtshell(t, "", args...)
		assert.Equal(t, exitUsage, got.status, args)
		assert.Contains(t, got.err, "--help", args)
	}
	assert.Equal(t, output{out: usage}, dtshell(t, "", "--help"))
}

func TestRunningSuites(t *testing.T) {
	good := writeFile(t, "good.slt", "query I\nSELECT 1\n----\n1\n")
	bad := writeFile(t, "bad.slt", "# Wrong.\nquery I\nSELECT 1\n----\n2\n")
	assert.Equal(t, output{out: "ok   " + good + "\n1 passed, 0 failed\n"}, dtshell(t, "", "test", filepath.Dir(good)))
	got := dtshell(t, "", "test", bad, good)
	assert.Equal(t, exitFailure, got.status)
	assert.Contains(t, got.out, bad+":2: wrong result (- expected, + got):\n- 2\n+ 1\n")
	assert.Contains(t, got.out, "1 passed, 1 failed")
}
