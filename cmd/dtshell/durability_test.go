//go:build unix

package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 5, "number of times that a working dtshell is killed")

// process is a dtshell that answers each statement with a line of JSON.
type process struct {
	*exec.Cmd
	in      io.Writer
	answers *bufio.Scanner
}

func startShell(t *testing.T, dir string) process {
	self, err := os.Executable()
	require.NoError(t, err)
	shell := exec.CommandContext(t.Context(), self, "--db", dir, "--format", "json", "--memory", "8MiB")
	shell.Env, shell.Stderr = []string{beShell + "=1"}, os.Stderr
	in, err := shell.StdinPipe()
	require.NoError(t, err)
	out, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	return process{shell, in, bufio.NewScanner(out)}
}

// ask reports whether the shell lived to answer.
func (p process) ask(t *testing.T, statement string) bool {
	if _, err := fmt.Fprintln(p.in, statement+";"); err != nil || !p.answers.Scan() {
		return false
	}
	require.NotContains(t, p.answers.Text(), `"error"`, statement)
	return true
}

// batchRows makes every fourth batch large enough to be ingested.
func batchRows(n int) int { return 10 + n%4/3*20000 }

// writeBatches adds numbered batches until the shell dies, and returns the last that was acknowledged.
func (p process) writeBatches(t *testing.T, last int, afterFirst func()) int {
	for n := last + 1; ; n++ {
		for _, statement := range []string{
			"BEGIN",
			fmt.Sprintf("INSERT INTO events SELECT %d, RANDOM() FROM TABLE(GENERATOR(ROWCOUNT => %d))", n, batchRows(n)),
			fmt.Sprintf("DELETE FROM events WHERE batch <= %d", n-4),
			fmt.Sprintf("INSERT INTO batches VALUES (%d)", n),
			"COMMIT",
		} {
			if !p.ask(t, statement) {
				return n - 1
			}
		}
		if n == last+1 {
			afterFirst()
		}
		if !p.ask(t, "ALTER DYNAMIC TABLE sizes REFRESH") {
			return n
		}
	}
}

func csvOf(t *testing.T, dir, statements string) string {
	got := dtshell(t, "", "--db", dir, "--format", "csv", "-c", statements)
	require.Zero(t, got.status, got.err)
	return strings.TrimSpace(got.out[strings.LastIndex(got.out, "ANSWER\n")+len("ANSWER\n"):])
}

func TestKilledShellLosesNothing(t *testing.T) {
	dir := t.TempDir()
	require.Zero(t, dtshell(t, `
		CREATE TABLE events (batch INT, noise INT); CREATE TABLE batches (n INT); CREATE TABLE copied (n INT);
		CREATE DYNAMIC TABLE sizes TARGET_LAG = DOWNSTREAM AS SELECT batch, COUNT(DISTINCT noise) size FROM events GROUP BY batch;
		CREATE DYNAMIC TABLE known TARGET_LAG = '100 milliseconds' AS SELECT n, size FROM batches JOIN sizes ON n = batch;
		CREATE STREAM fresh ON TABLE batches;
		CREATE TASK copier SCHEDULE = '1 second' AS INSERT INTO copied SELECT n FROM fresh; ALTER TASK copier RESUME`, "--db", dir).status)
	last := 0
	for range *kills {
		shell := startShell(t, dir)
		acknowledged := shell.writeBatches(t, last, func() {
			time.AfterFunc(rand.N(1200*time.Millisecond), func() { assert.NoError(t, shell.Process.Kill()) })
		})
		require.ErrorContains(t, shell.Wait(), "killed")

		checked := dtshell(t, "", "check", dir)
		require.Contains(t, checked.out, "0 skipped, 0 failed", checked.err)
		var err error
		last, err = strconv.Atoi(csvOf(t, dir, "SELECT MAX(n) answer FROM batches"))
		require.NoError(t, err)
		require.Contains(t, []int{acknowledged, acknowledged + 1}, last)
		var want []string
		for n := max(1, last-3); n <= last; n++ {
			want = append(want, fmt.Sprint(n, ":", batchRows(n)))
		}
		require.Equal(t, strings.Join(want, "\n"), csvOf(t, dir, "ALTER DYNAMIC TABLE known REFRESH; SELECT n || ':' || size answer FROM known ORDER BY n"))
		require.Equal(t, fmt.Sprint(last, " ", last), csvOf(t, dir,
			"SELECT COUNT(*) || ' ' || COUNT(DISTINCT n) answer FROM (SELECT n FROM copied UNION ALL SELECT n FROM fresh)"))
	}
}

func TestSecondProcessIsToldThatTheFolderIsInUse(t *testing.T) {
	dir := t.TempDir()
	first := startShell(t, dir)
	require.True(t, first.ask(t, "CREATE TABLE t AS SELECT 1 answer"))
	for _, args := range [][]string{{"--db", dir, "-c", "DROP TABLE t"}, {"check", dir}} {
		second := dtshell(t, "", args...)
		assert.Equal(t, exitFailure, second.status)
		assert.Contains(t, second.err, "in use by another process")
	}
	require.True(t, first.ask(t, "INSERT INTO t VALUES (2)"))
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	assert.Equal(t, "1\n2", csvOf(t, dir, "SELECT * FROM t ORDER BY 1"))
}

func TestOtherFoldersAreLeftUntouched(t *testing.T) {
	for _, name := range []string{"notes.txt", "FORMAT", "data", "spill"} {
		path := writeFile(t, name, "mine")
		dir := filepath.Dir(path)
		for _, args := range [][]string{{"--db", dir, "-c", "SELECT 1"}, {"--db", path, "-c", "SELECT 1"}, {"check", dir}, {"-c", "BACKUP TO '" + dir + "'"}} {
			assert.Equal(t, exitFailure, dtshell(t, "", args...).status, args)
			entries, _ := os.ReadDir(dir)
			content, _ := os.ReadFile(path)
			assert.Len(t, entries, 1, args)
			assert.Equal(t, "mine", string(content), args)
		}
	}
	missing := filepath.Join(t.TempDir(), "missing")
	assert.Contains(t, dtshell(t, "", "check", missing).err, "there is no database")
	assert.NoDirExists(t, missing)
}

func TestCheckingABackupOfADatabaseInMemory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "backups", "monday")
	require.Zero(t, dtshell(t, "CREATE TABLE t AS SELECT 'needle' answer; BACKUP TO '"+dir+"'").status)
	assert.Equal(t, "needle", csvOf(t, dir, "SELECT * FROM t"))
	sound := dtshell(t, "", "check", "--db", dir)
	assert.Zero(t, sound.status)
	assert.Contains(t, sound.out, "OK      table DYNTAB.PUBLIC.T\n")

	paths, err := filepath.Glob(filepath.Join(dir, "data", "*.sst"))
	require.NoError(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(content), "needle", "noodle")), 0o600))
	}
	damaged := dtshell(t, "", "check", dir)
	assert.Equal(t, exitFailure, damaged.status)
	assert.Contains(t, damaged.err, "damaged")
}
