package statement

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func TestPutAndGetKeepTheBytesAcrossARestart(t *testing.T) {
	content := "name,n\n" + strings.Repeat("ann,1\n", 200_000) // several chunks
	withFiles(t, map[string]string{"a.csv": content, "b.csv": "name,n\nbo,2\n"})
	options := Options{Dir: t.TempDir()}
	instance := open(t, options)
	c := connect(t, instance)
	c.run("CREATE STAGE s", "PUT file://./*.csv @s/plain AUTO_COMPRESS = FALSE")
	assert.Contains(t, c.run("PUT 'file://b.csv' @~"), "b.csv b.csv.gz 12")
	assert.Contains(t, c.run("PUT file://b.csv @~"), "SKIPPED")
	require.NoError(t, instance.Close())

	c = connect(t, open(t, options))
	c.run("GET @s/plain file://out")
	got, err := os.ReadFile("out/a.csv")
	require.NoError(t, err)
	assert.Equal(t, content, string(got))
	assert.Equal(t, "bo 2", c.run("SELECT * FROM @~/b.csv.gz"))
}

func TestStagePathCannotLeaveItsFolder(t *testing.T) {
	c := withFiles(t, map[string]string{"outside.csv": "name\nsecret\n"})
	require.NoError(t, os.Mkdir("in", 0o700))
	require.NoError(t, os.WriteFile("in/a.csv", []byte("name\nann\n"), 0o600))
	for link, target := range map[string]string{"in/up": "..", "in/file.csv": "../outside.csv", "in/same.csv": "a.csv"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("this system cannot make symbolic links: ", err)
		}
	}
	c.run("CREATE STAGE s URL = 'file://in'")
	assert.Equal(t, "a.csv same.csv", c.run("SELECT DISTINCT METADATA$FILENAME FROM @s ORDER BY 1"))
	for _, text := range []string{
		"LIST @s/../", "LIST @s/up/", "REMOVE @s/up/outside.csv", "SELECT $1 FROM @s/up/outside.csv", "GET @s/up/ file://out",
		"COPY INTO t FROM @s FILES = ('../outside.csv')", "COPY INTO t FROM @s FILES = ('file.csv')", "COPY INTO t FROM @s FILES = ('up/outside.csv')",
		"PUT file://outside.csv @s/up", "COPY INTO @s/up/new.csv FROM (SELECT 1) SINGLE = TRUE", "COPY INTO @s/../new FROM (SELECT 1)",
	} {
		c.fails(sqlerr.Denied, text)
	}
	c.run("COPY INTO @s/file.csv FROM (SELECT 1) SINGLE = TRUE OVERWRITE = TRUE", "REMOVE @s")
	assert.Equal(t, "secret", c.run("SELECT name FROM 'outside.csv'"))
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"in", "outside.csv"}, left)
}

func TestTableFromAFileAndBack(t *testing.T) {
	c := withFiles(t, map[string]string{"a.csv": "id;day;price\n1;03/04/2026;1,5\n"})
	_, err := c.try("CREATE TABLE u AS SELECT * FROM 'a.csv'")
	require.ErrorContains(t, err, "DATE_FORMAT")
	c.run("CREATE TABLE u AS SELECT * FROM 'a.csv' (DATE_FORMAT => 'DD/MM/YYYY')")
	for _, name := range []string{"b.csv", "b.tsv.gz", "b.json", "b.jsonl.zst", "new/b.parquet"} {
		c.run("COPY INTO '" + name + "' FROM u")
		assert.Equal(t, "2 2026-04-04 3.0", c.run("SELECT id + 1, day + 1, price * 2 FROM '"+name+"'"), name)
	}
	written, err := os.ReadFile("b.csv")
	require.NoError(t, err)
	assert.Equal(t, "ID,DAY,PRICE\n1,2026-04-03,1.5\n", string(written))
}

func TestConcurrentCopiesLoadAFileOnce(t *testing.T) {
	c := withFiles(t, map[string]string{"a.csv": "name\n" + strings.Repeat("ann\n", 10_000)})
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() {
			_, err := connect(t, c.instance).try("COPY INTO t FROM 'a.csv'")
			assert.NoError(t, err)
		})
	}
	sessions.Wait()
	assert.Equal(t, "10000", c.run("SELECT COUNT(*) FROM t"))
}

// dropFile puts a file in a folder as one that was finished a while ago.
func dropFile(t *testing.T, folder string, n int) {
	draft, past := filepath.Join(folder, ".draft"), time.Now().Add(-time.Minute)
	require.NoError(t, os.WriteFile(draft, []byte(strings.Repeat(strconv.Itoa(n)+"\n", 100)), 0o600))
	require.NoError(t, os.Chtimes(draft, past, past))
	require.NoError(t, os.Rename(draft, filepath.Join(folder, fmt.Sprintf("%d.csv", n))))
}

const pipeProcessVariable = "DYNTAB_TEST_PIPE_DATABASE"

// TestPipeLoadsEachFileOnceAcrossKills runs a pipe on the real clock in another process, which it kills again and again.
func TestPipeLoadsEachFileOnceAcrossKills(t *testing.T) {
	if dir := os.Getenv(pipeProcessVariable); dir != "" {
		runPipeUntilKilled(t, dir)
	}
	folder, options := t.TempDir(), Options{Dir: t.TempDir()}
	instance := open(t, options)
	connect(t, instance).run("CREATE TABLE t (n INT)", "CREATE STAGE s URL = 'file://"+filepath.ToSlash(folder)+"'", "CREATE PIPE p AS COPY INTO t FROM @s")
	require.NoError(t, instance.Close())

	const rounds, filesPerRound = 8, 50
	for round := range rounds {
		for i := range filesPerRound {
			dropFile(t, folder, round*filesPerRound+i)
		}
		process := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		process.Env = append(os.Environ(), pipeProcessVariable+"="+options.Dir)
		progress, err := process.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())
		// The last process lives until the pipe has caught up, and the others for a moment of its work.
		for rows := -1; rows < 0 || round == rounds-1 && rows < 100*rounds*filesPerRound; {
			_, err := fmt.Fscan(progress, &rows)
			require.NoError(t, err)
		}
		<-time.After(time.Duration(round*round) * time.Millisecond)
		require.NoError(t, process.Process.Kill())
		require.Error(t, process.Wait())
	}
	c := connect(t, open(t, options))
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 second'")
	assert.Equal(t, fmt.Sprint(rounds*filesPerRound, 100, 100), c.run("SELECT COUNT(*), MIN(c), MAX(c) FROM (SELECT COUNT(*) c FROM t GROUP BY n)"))
}

// runPipeUntilKilled prints how many rows the table has, for ever or for a minute.
func runPipeUntilKilled(t *testing.T, dir string) {
	instance, err := Open(Options{Dir: dir})
	require.NoError(t, err)
	c := connect(t, instance)
	for start := time.Now(); time.Since(start) < time.Minute; <-time.After(10 * time.Millisecond) {
		fmt.Println(c.run("SELECT COUNT(*) FROM t"))
	}
	t.Fatal("the process was not killed")
}
