package engine_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// stockEngine returns a function that runs statements on an engine of go-mysql-server's own.
func stockEngine(t *testing.T, provider sql.DatabaseProvider, session sql.Session, database string) func(string) ([]sql.Row, error) {
	stock := sqle.NewDefault(provider)
	t.Cleanup(func() { _ = stock.Close() })
	session.SetCurrentDatabase(database)
	return func(text string) ([]sql.Row, error) {
		ctx := sql.NewContext(t.Context(), sql.WithSession(session))
		_, rows, _, err := stock.Query(ctx, text)
		if err != nil {
			return nil, err
		}
		return sql.RowIterToRows(ctx, rows)
	}
}

func TestStockEngineReadsADynamicTable(t *testing.T) {
	db, conn := open(t, engine.Options{CheckRefreshes: true})
	query := stockEngine(t, db.Provider(), sql.NewBaseSession(), "dyntab")
	for _, text := range []string{"CREATE TABLE t (k INT PRIMARY KEY, g VARCHAR(3))", "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')"} {
		_, err := query(text)
		require.NoError(t, err, text)
	}
	exec(t, conn, "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT g, COUNT(*) AS n FROM t GROUP BY g")
	_, err := query("INSERT INTO t VALUES (4, 'c'), (1, 'c')")
	assert.ErrorContains(t, err, "duplicate primary key")
	_, err = query("UPDATE t SET g = 'b' WHERE k = 2")
	require.NoError(t, err)
	exec(t, conn, "ALTER DYNAMIC TABLE d REFRESH")
	rows, err := query("SELECT * FROM d ORDER BY g")
	require.NoError(t, err)
	assert.Equal(t, []sql.Row{{"a", int64(1)}, {"b", int64(2)}}, rows)
}

func TestDynamicTableOverAnAttachedDatabase(t *testing.T) {
	db, conn := open(t, engine.Options{ManualClock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)})
	provider := memory.NewDBProvider(memory.NewDatabase("shop"))
	query := stockEngine(t, provider, memory.NewSession(sql.NewBaseSession(), provider), "shop")
	change := func(text string) {
		_, err := query(text)
		require.NoError(t, err, text)
	}
	change("CREATE TABLE sales (amount DECIMAL(6, 2))")
	change("INSERT INTO sales VALUES (1.25), (NULL)")
	source := engine.Source{Provider: provider, Database: "shop"}
	require.NoError(t, db.Attach("outside", source))
	assert.ErrorIs(t, db.Attach("dyntab", source), engine.ErrExists)
	assert.ErrorIs(t, db.Attach("other", engine.Source{Provider: provider, Database: "none"}), engine.ErrNotFound)

	exec(t, conn, "CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT SUM(amount) AS amount FROM outside.sales")
	change("INSERT INTO sales VALUES (2)")
	exec(t, conn, "ALTER SYSTEM ADVANCE CLOCK BY '2 minutes'")
	assert.Equal(t, "3.25", firstRow(t, conn, "SELECT amount FROM total").Text(0))
	assert.Equal(t, "FULL", firstRow(t, conn, `SHOW DYNAMIC TABLES ->> SELECT "refresh_mode" FROM $1`).Text(0))

	exec(t, conn, "USE ROLE public")
	_, err := conn.Exec(t.Context(), "SELECT * FROM outside.sales")
	assert.ErrorIs(t, err, engine.ErrNotFound)
}

func TestMySQLTablesSurviveARestart(t *testing.T) {
	options := engine.Options{Dir: t.TempDir(), Dialect: engine.MySQL}
	db, conn := open(t, options)
	exec(t, conn, "CREATE TABLE t (k TINYINT AUTO_INCREMENT PRIMARY KEY, e ENUM('z', 'a') DEFAULT 'a')", "INSERT INTO t (e) VALUES ('z')")
	require.NoError(t, db.Close())
	_, conn = open(t, options)
	_, err := conn.Exec(t.Context(), "INSERT INTO t (k) VALUES (1)")
	assert.ErrorIs(t, err, engine.ErrData)
	exec(t, conn, "INSERT INTO t () VALUES ()")
	assert.Equal(t, "z,a", firstRow(t, conn, "SELECT GROUP_CONCAT(CONCAT(e) ORDER BY k) FROM t").Text(0))
}

func TestOnlyAnAdministratorReachesFilesFromMySQL(t *testing.T) {
	db, conn := open(t, engine.Options{Dialect: engine.MySQL})
	in, out := filepath.ToSlash(filepath.Join(t.TempDir(), "in")), filepath.ToSlash(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, os.WriteFile(in, []byte("7\n"), 0o600))
	exec(t, conn, "CREATE TABLE t (a INT)", "GRANT ALL ON TABLE t TO ROLE public", "CREATE USER ann")
	ann, err := db.ConnectAs("ann")
	require.NoError(t, err)
	load, dump := "LOAD DATA INFILE '"+in+"' INTO TABLE t", "SELECT 1 INTO OUTFILE '"+out+"'"
	for dialect, texts := range map[engine.Dialect][]string{
		engine.MySQL: {
			load, dump, "SELECT 1 INTO DUMPFILE '" + out + "'", "SELECT * FROM t INTO OUTFILE '" + out + "'",
			"SELECT (SELECT LOAD_FILE('" + in + "'))",
		},
		engine.Snowflake: {"SELECT @@port, LOAD_FILE('" + in + "')", "SET @x = load_file('" + in + "')", "SELECT @@port INTO OUTFILE '" + out + "'"},
	} {
		for _, text := range texts {
			_, err := ann.Exec(engine.WithDialect(t.Context(), dialect), text)
			assert.ErrorIs(t, err, engine.ErrDenied, text)
		}
	}
	assert.NoFileExists(t, out)
	assert.Equal(t, int64(1), firstRow(t, ann, "SELECT COUNT(*) FROM information_schema.processlist").Value(0))

	exec(t, conn, load, dump)
	assert.Equal(t, int64(7), firstRow(t, conn, "SELECT a FROM t").Value(0))
	assert.FileExists(t, out)
}

func TestCommentsForMariaDBAreSkipped(t *testing.T) {
	_, conn := open(t, engine.Options{Dialect: engine.MySQL})
	exec(t, conn, "/*M!999999 enable the sandbox mode */\n-- dump\n/*!40101 SET @x = 1 */", "-- next\n/*M!100616 SET @x = 2 */")
	assert.Equal(t, "1", firstRow(t, conn, "# one\n# two\nSELECT @x").Text(0))
}
