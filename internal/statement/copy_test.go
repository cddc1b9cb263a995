package statement

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// withFiles returns a client that has a table T, in a folder with the given files.
func withFiles(t *testing.T, files map[string]string) client {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	c := connect(t, open(t, Options{}))
	c.run("CREATE TABLE t (id INT AUTOINCREMENT, name TEXT NOT NULL, n INT DEFAULT 7, doc VARIANT)")
	return c
}

func TestCopyMatchesEachFilesHeaderAndFillsDefaults(t *testing.T) {
	c := withFiles(t, map[string]string{"a.csv": "Name,N\nann,1\nbo,2\n", "b.csv": "doc;name\n[1];cy\n"})
	c.run("CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT SUM(n) AS n FROM t", "COPY INTO t FROM '*.csv'")
	assert.Equal(t, "1 ann 1 0 2 bo 2 0 3 cy 7 1", c.run("SELECT id, name, n, NVL(doc[0]::INT, 0) FROM t ORDER BY id"))
	assert.Equal(t, "10", c.run("ALTER DYNAMIC TABLE total REFRESH", "SELECT n FROM total"))
}

func TestCopyWithAColumnListAndAFormat(t *testing.T) {
	c := withFiles(t, map[string]string{"a.txt": "heading\n-|\"ann\"\n"})
	c.run(`COPY INTO t (n, name) FROM 'a.txt' FILE_FORMAT = (TYPE = CSV, FIELD_DELIMITER = '|' SKIP_HEADER = 1 NULL_IF = ('x', '-')) FORCE = TRUE`)
	assert.Equal(t, `"ann" true`, c.run("SELECT name, n IS NULL FROM t"))
}

func TestFailedCopyChangesNothing(t *testing.T) {
	c := withFiles(t, map[string]string{"a.csv": "name,n\n" + strings.Repeat("ann,1\n", 20_000), "b.csv": "name,n\nbo,2\ncy,many\n"})
	c.run("BEGIN", "INSERT INTO t (name) VALUES ('kept')")
	_, err := c.try("COPY INTO t FROM '*.csv'")
	require.ErrorContains(t, err, "file 'b.csv', line 3, column N, value 'many'")
	assert.Equal(t, "kept", c.run("COMMIT", "SELECT name FROM t"))
}

func TestCopyRefusesWhatItCannotHonour(t *testing.T) {
	c := withFiles(t, map[string]string{"a.csv": "name,n\nann,1\n"})
	for _, options := range []string{"FILE_FORMAT = (TYPE = AVRO)", "FILE_FORMAT = (MULTI_LINE = FALSE)", "LOAD_MODE = ADD_FILES_COPY"} {
		c.fails(sqlerr.Unsupported, "COPY INTO t FROM 'a.csv' "+options)
	}
	c.fails(sqlerr.NotFound, "COPY INTO t FROM 'a.csv' FILE_FORMAT = mine")
	c.fails(sqlerr.NotFound, "COPY INTO t FROM 'b*.csv'")
	c.fails(sqlerr.NotFound, "COPY INTO t (nme) FROM 'a.csv'")
}
