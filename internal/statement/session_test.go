package statement

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/refresh"
)

// client runs SQL in one session of a test.
type client struct {
	t *testing.T
	*Session
}

func open(t *testing.T, options Options) *Instance {
	options.ManualClock = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	instance, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, instance.Close()) })
	return instance
}

func connect(t *testing.T, instance *Instance) client {
	return client{t, instance.NewSession("root")}
}

// try returns the values of a statement's rows, with spaces between them.
func (c client) try(text string) (string, error) {
	result, err := c.ExecuteText(c.t.Context(), text)
	if err != nil {
		return "", err
	}
	batches, err := result.drain()
	var values []string
	for _, batch := range batches {
		for i := range batch.Len() {
			for _, value := range batch.Row(i) {
				values = append(values, expr.Display(value, time.UTC))
			}
		}
	}
	return strings.Join(values, " "), err
}

// run returns the rows of the last of some statements, which must succeed.
func (c client) run(texts ...string) (rows string) {
	c.t.Helper()
	for _, text := range texts {
		var err error
		rows, err = c.try(text)
		require.NoError(c.t, err, text)
	}
	return rows
}

func (c client) fails(kind sqlerr.Kind, text string) {
	c.t.Helper()
	_, err := c.try(text)
	assert.ErrorIs(c.t, err, kind, text)
}

func numbers(n int) string {
	return fmt.Sprintf("SELECT SEQ4() AS k, 1 AS v FROM TABLE(GENERATOR(ROWCOUNT => %d))", n)
}

func TestRestartGoesOnFromWhereItWas(t *testing.T) {
	dir := t.TempDir()
	first := open(t, Options{Dir: dir})
	connect(t, first).run("CREATE TABLE t AS "+numbers(1000), "CREATE SEQUENCE s", "SELECT s.NEXTVAL",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT MAX(k) AS top, COUNT(*) AS n FROM t",
		"DELETE FROM t WHERE k = 999", "CREATE TEMPORARY TABLE scratch (k INT)", "ALTER SYSTEM ADVANCE CLOCK BY '2 days'",
		"BEGIN", "DELETE FROM t")
	require.NoError(t, first.Close())

	second := open(t, Options{Dir: dir})
	c := connect(t, second)
	assert.Equal(t, "999 1000", c.run("SELECT * FROM d"))
	assert.Equal(t, "998 999", c.run("ALTER DYNAMIC TABLE d REFRESH", "SELECT * FROM d"))
	assert.Equal(t, "2026-01-03 true", c.run("SELECT CURRENT_DATE(), s.NEXTVAL > 1"))
	c.fails(sqlerr.NotFound, "SELECT * FROM scratch")

	table, err := second.Catalog().Resolve(c.Context(), "table", []string{"D"})
	require.NoError(t, err)
	snapshot := second.store.Snapshot()
	defer snapshot.Close()
	records, err := refresh.History(snapshot, table.ID)
	require.NoError(t, err)
	assert.Equal(t, refresh.Incremental, records[0].Action)
	assert.EqualValues(t, 1, records[0].RowsRead)
}

func TestStatementsOnTheKeySeek(t *testing.T) {
	instance := open(t, Options{})
	c := connect(t, instance)
	c.run("CREATE TABLE t (k INT PRIMARY KEY, v INT)", "INSERT INTO t "+numbers(100_000), "CREATE TABLE s AS SELECT 5 AS k UNION ALL SELECT 99999")
	for _, text := range []string{
		"SELECT v FROM t WHERE k = 70000",
		"UPDATE t SET v = 2 WHERE k = 50000",
		"DELETE FROM t WHERE k BETWEEN 10 AND 20",
		"MERGE INTO t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = 3 WHEN NOT MATCHED THEN INSERT VALUES (s.k, 0)",
	} {
		before := instance.store.Stats().RowsRead
		c.run(text)
		assert.Less(t, instance.store.Stats().RowsRead-before, int64(10_000), text)
	}
}

func TestConcurrentSessionsLoseNoUpdate(t *testing.T) {
	instance := open(t, Options{})
	c := connect(t, instance)
	c.run("CREATE TABLE t (k INT, v INT)", "INSERT INTO t VALUES (0, 0)",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(v) AS total, COUNT(*) AS n FROM t")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			worker := connect(t, instance)
			for range 10 {
				for _, text := range []string{
					"UPDATE t SET v = v + 1 WHERE k = 0", "INSERT INTO t VALUES (1, 0)", "ALTER DYNAMIC TABLE d REFRESH",
					"CREATE TABLE IF NOT EXISTS shared (k INT)",
				} {
					_, err := worker.try(text)
					assert.NoError(t, err, text)
				}
			}
		})
	}
	group.Wait()
	assert.Equal(t, "40 41", c.run("ALTER DYNAMIC TABLE d REFRESH", "SELECT * FROM d"))
}

func TestTransactionIsPrivateAndHoldsItsLock(t *testing.T) {
	instance := open(t, Options{})
	writer, other := connect(t, instance), connect(t, instance)
	writer.run("CREATE TABLE t AS SELECT 1 AS k", "BEGIN", "UPDATE t SET k = 2")
	assert.Equal(t, "1", other.run("ALTER SESSION SET LOCK_TIMEOUT = 0", "SELECT k FROM t"))
	other.fails(sqlerr.Conflict, "DELETE FROM t")
	writer.run("COMMIT")
	assert.Equal(t, "1", other.run("DELETE FROM t WHERE k = 2"))
}

func TestCommitRefusesRowsThatNoLongerFit(t *testing.T) {
	instance := open(t, Options{})
	writer, other := connect(t, instance), connect(t, instance)
	writer.run("CREATE TABLE t (k INT)", "BEGIN", "INSERT INTO t VALUES (NULL)")
	other.run("ALTER TABLE t ALTER COLUMN k SET NOT NULL")
	writer.fails(sqlerr.Conflict, "COMMIT")
	assert.Equal(t, "0", writer.run("SELECT COUNT(*) FROM t"))
}

func TestTemporaryTableEndsWithItsSession(t *testing.T) {
	instance := open(t, Options{})
	owner := connect(t, instance)
	owner.run("CREATE TEMPORARY TABLE scratch (k INT)")
	table, err := instance.Catalog().For(owner.id).Resolve(owner.Context(), "table", []string{"SCRATCH"})
	require.NoError(t, err)
	connect(t, instance).fails(sqlerr.NotFound, "SELECT * FROM scratch")
	require.NoError(t, owner.Close())
	assert.Nil(t, instance.Catalog().Get(table.ID))
	owner.fails(sqlerr.Invalid, "SELECT 1")
}

func TestResultThatWasCutShortIsAnError(t *testing.T) {
	c := connect(t, open(t, Options{}))
	abandoned, err := c.ExecuteText(t.Context(), numbers(100_000))
	require.NoError(t, err)
	c.fails(sqlerr.NotFound, "SELECT * FROM TABLE(RESULT_SCAN(-1))")
	_, err = abandoned.Next()
	assert.ErrorContains(t, err, "closed")
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	functions := library.Standard().Clone()
	functions.Define("FAULTY", func(name string, args []expr.Expr) (expr.Expr, error) {
		return expr.Boxed(name, args, vector.IntegerType, expr.Volatile, func(*expr.Env, []vector.Value) (vector.Value, error) { panic("fault") }), nil
	})
	c := connect(t, open(t, Options{Library: functions}))
	c.run("CREATE TABLE t (k INT)", "BEGIN", "INSERT INTO t VALUES (1)")
	c.fails(sqlerr.Internal, "SELECT FAULTY()")
	c.fails(sqlerr.Internal, "INSERT OVERWRITE INTO t SELECT FAULTY()")
	assert.Equal(t, "1", c.run("COMMIT", "SELECT k FROM t"))
}

func TestGetDDLMakesTheSameObjectsAgain(t *testing.T) {
	c := connect(t, open(t, Options{}))
	c.run(`CREATE TRANSIENT TABLE t ("a b" INT AUTOINCREMENT, s TEXT DEFAULT 'it''s', CONSTRAINT u UNIQUE (s) RELY) CLUSTER BY (s) DATA_RETENTION_TIME_IN_DAYS = 0`,
		"CREATE SECURE VIEW v (n COMMENT 'count') AS SELECT COUNT(*) FROM t", "CREATE SEQUENCE q START 4 INCREMENT -2",
		"CREATE DYNAMIC TABLE d (n FLOAT) LAG = '2 hours' WAREHOUSE = w AS SELECT n FROM v")
	for _, object := range []string{"'TABLE', 't'", "'VIEW', 'v'", "'SEQUENCE', 'q'", "'DYNAMIC_TABLE', 'd'"} {
		ask := "SELECT GET_DDL(" + object + ")"
		ddl := c.run(ask)
		assert.Equal(t, ddl, c.run(ddl, ask))
	}
}
