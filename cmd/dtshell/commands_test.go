package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const diamond = `CREATE TABLE a (n INT); CREATE TABLE b (n INT);
CREATE DYNAMIC TABLE pairs TARGET_LAG = DOWNSTREAM AS SELECT n FROM a JOIN b USING (n);
CREATE DYNAMIC TABLE "top<1>" TARGET_LAG = '1 minute' REFRESH_MODE = FULL AS SELECT MAX(n) AS n FROM pairs;
SELECT 'ready' AS mark;
`

// afterDiamond returns what commands print in a small pipeline.
func afterDiamond(t *testing.T, commands string) string {
	got := dtshell(t, diamond+commands, "--format", "csv", "--clock", "2026-01-01")
	require.Equal(t, output{out: got.out}, got)
	_, after, _ := strings.Cut(got.out, "ready\n")
	return after
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestCommands(t *testing.T) {
	data := writeFile(t, "two words.csv", "n\n4\n5\n")
	script := writeFile(t, "inner.sql", ".mode line\nSELECT 1 AS a, 2 AS bb;")
	for commands, want := range map[string]string{
		".tables":                          "schema,name,kind,rows\nPUBLIC,A,TABLE,0\nPUBLIC,B,TABLE,0\nPUBLIC,PAIRS,DYNAMIC TABLE,0\nPUBLIC,top<1>,DYNAMIC TABLE,1\n",
		".tables p%":                       "schema,name,kind,rows\nPUBLIC,PAIRS,DYNAMIC TABLE,0\n",
		".mode":                            "csv\n",
		".read " + script:                  " A = 1\nBB = 2\n",
		".quit\nSELECT 1 / 0":              "",
		".watch -n 0.001 -c 2 SELECT 1 x;": "X\n1\nX\n1\n",
		".graph": `A
└─▶ PAIRS  [INCREMENTAL, lag DOWNSTREAM]
    └─▶ top<1>  [FULL, lag 1 minute]
B
└─▶ PAIRS  (see above)
`,
		".graph mermaid": `flowchart LR
  n0[("A")]
  n1[("B")]
  n2["PAIRS<br>INCREMENTAL, lag DOWNSTREAM"]
  n3["top#lt;1#gt;<br>FULL, lag 1 minute"]
  n0 --> n2
  n1 --> n2
  n2 --> n3
`,
	} {
		assert.Equal(t, want, afterDiamond(t, commands), commands)
	}
	assert.Contains(t, afterDiamond(t, ".import '"+data+"' a\nSELECT SUM(n) AS s FROM a"), "\nS\n9\n")
	assert.Contains(t, afterDiamond(t, ".import '"+data+"' fresh\nSELECT SUM(n) AS s FROM fresh"), "\nS\n9\n")
	assert.Contains(t, afterDiamond(t, ".schema pairs"), "SELECT n FROM a JOIN b USING (n)")
	assert.Contains(t, afterDiamond(t, ".help"), ".watch")
}

func TestTheSchemaCanBeRunAgain(t *testing.T) {
	schema := afterDiamond(t, ".schema")
	got := dtshell(t, schema+"\n.graph")
	assert.Empty(t, got.err)
	assert.Contains(t, got.out, afterDiamond(t, ".graph"))
}

func TestWrongCommands(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop.sql")
	require.NoError(t, os.WriteFile(loop, []byte(".read "+loop), 0o600))
	for command, want := range map[string]string{
		".nope":         "unknown command .nope",
		".help me":      "usage: .help",
		".graph dot":    "usage: .graph [mermaid]",
		".import a.csv": "usage: .import",
		".maxrows -1":   "usage: .maxrows N",
		".mode xml":     "unknown format xml",
		".read missing": "open missing",
		".read " + loop: "nested more than",
		".schema nope":  "NOPE does not exist",
		".timer maybe":  "usage: .timer",
		".watch -n 0":   "usage: .watch",
	} {
		got := dtshell(t, command)
		assert.Equal(t, exitFailure, got.status, command)
		assert.Contains(t, got.err, want)
	}
}

func TestFormatting(t *testing.T) {
	const before, after = "select a -- why\nfrom (select 1 a) t;", "SELECT a -- why\nFROM (\n  SELECT 1 a\n) t;\n"
	assert.Equal(t, output{out: after}, dtshell(t, before, "fmt"))
	assert.Contains(t, dtshell(t, before, "fmt", "--hoist").out, "WITH t AS (")

	good, bad := writeFile(t, "good.sql", before), writeFile(t, "bad.sql", "select from")
	assert.Equal(t, output{status: exitFailure, out: good + "\n"}, dtshell(t, "", "fmt", "--check", good))
	got := dtshell(t, "", "fmt", "--write", bad, good)
	assert.Equal(t, exitFailure, got.status)
	assert.Contains(t, got.err, bad+": line 1, column 8")
	assert.Equal(t, "select from", readFile(t, bad))
	assert.Equal(t, after, readFile(t, good))
	assert.Equal(t, output{}, dtshell(t, "", "fmt", "--check", good))
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^dtshell \S+ go1\S+ \w+/\w+\n$`, dtshell(t, "", "--version").out)
}

func TestRewritingSuites(t *testing.T) {
	const pair = "query II\nSELECT 1, 2"
	for before, after := range map[string]string{
		"# Why.\n" + pair + "\n----\n1\t3\n# Note.\n\n" + pair: "# Why.\n" + pair + "\n----\n1\t2\n# Note.\n\n" + pair + "\n----\n1\t2",
		pair + "\n\n" + pair + "\n----\n":                      pair + "\n----\n1\t2\n\n" + pair + "\n----\n1\t2\n",
		pair + "\n----\n1\n3\n":                                pair + "\n----\n1\n2\n",
		pair + "\n----\n2 values hashing to 00\n":              pair + "\n----\n2 values hashing to 6ddb4095eb719e2a9f0a3f95677d24e0\n",
		"query I\r\nSELECT 1\r\n----\r\n2\r\n":                 "query I\r\nSELECT 1\r\n----\r\n1\r\n",
	} {
		file := writeFile(t, "case.slt", before)
		assert.Zero(t, dtshell(t, "", "test", "--rewrite", file).status, before)
		assert.Equal(t, after, readFile(t, file))
		assert.Zero(t, dtshell(t, "", "test", file).status, after)
	}
	for _, beyondRepair := range []string{"query I\nSELECT 1 / 0\n----\n1\n", "statement error\nSELECT 1\n", "query T\nSELECT 'a\\n\\nb'\n----\na\n"} {
		file := writeFile(t, "case.slt", beyondRepair)
		assert.Equal(t, exitFailure, dtshell(t, "", "test", "--rewrite", file).status, beyondRepair)
		assert.Equal(t, beyondRepair, readFile(t, file))
	}
}

func TestJUnitReport(t *testing.T) {
	good := writeFile(t, "good.slt", "statement ok\nSELECT 1\n")
	bad := writeFile(t, "bad.slt", "query T\nSELECT '<&>'\n----\nx\n")
	path := filepath.Join(t.TempDir(), "report.xml")
	assert.Equal(t, exitFailure, dtshell(t, "", "test", "--junit", path, good, bad).status)

	var report struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(readFile(t, path)), &report))
	assert.Equal(t, 2, report.Suite.Tests)
	assert.Equal(t, 1, report.Suite.Failures)
	require.Len(t, report.Suite.Cases, 2)
	assert.Empty(t, report.Suite.Cases[0].Failure)
	assert.Equal(t, "bad.slt", report.Suite.Cases[1].Name)
	assert.Contains(t, report.Suite.Cases[1].Failure, bad+":1: wrong result (- expected, + got):\n- x\n+ <&>\n")
}
