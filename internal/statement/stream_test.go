package statement

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

var streamSeeds = flag.Int("stream-seeds", 3, "how many random histories the tests of streams run")

func eachStreamSeed(t *testing.T, test func(*testing.T, *rand.Rand)) {
	for seed := range uint64(*streamSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

// randomWrite changes a table (k, v) whose keys repeat.
func randomWrite(r *rand.Rand, table string) string {
	k, v := r.IntN(8), r.IntN(6)
	switch r.IntN(14) {
	case 0, 1, 2, 3, 4:
		return fmt.Sprintf("INSERT INTO %s VALUES (%d, %d), (%d, NULL), (%[2]d, %[3]d)", table, k, v, r.IntN(8))
	case 5, 6, 7:
		return fmt.Sprintf("UPDATE %s SET v = %d WHERE k = %d", table, v, k)
	case 8:
		return fmt.Sprintf("UPDATE %s SET k = (k + 1) %% 8 WHERE v = %d", table, v)
	case 9, 10, 11:
		return fmt.Sprintf("DELETE FROM %s WHERE k = %d OR v = %d", table, k, v)
	case 12:
		return fmt.Sprintf("MERGE INTO %s USING (SELECT %d AS n) ON k = n WHEN MATCHED THEN UPDATE SET v = NULL WHEN NOT MATCHED THEN INSERT VALUES (n, 0)", table, k)
	default:
		return fmt.Sprintf("INSERT OVERWRITE INTO %s SELECT * FROM %[1]s WHERE k <> %d", table, k)
	}
}

// applyChanges keeps a replica by row id. A change that came twice, or not at all, leaves it wrong for good.
const applyChanges = `MERGE INTO replica r
	USING (SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT' OR NOT METADATA$ISUPDATE) c
	ON r.id = c.METADATA$ROW_ID AND (c.METADATA$ISUPDATE OR c.METADATA$ACTION = 'DELETE')
	WHEN MATCHED AND c.METADATA$ACTION = 'DELETE' THEN DELETE
	WHEN MATCHED THEN UPDATE SET k = c.k, v = c.v
	WHEN NOT MATCHED THEN INSERT VALUES (c.METADATA$ROW_ID, c.k, c.v)`

func TestAStreamAndTaskKeepAReplica(t *testing.T) {
	eachStreamSeed(t, func(t *testing.T, r *rand.Rand) {
		options := Options{Dir: t.TempDir()}
		instance := open(t, options)
		connect(t, instance).run("CREATE TABLE t (k INT, v INT)", "INSERT INTO t VALUES (1, 1), (2, 2)", "CREATE TABLE replica (id TEXT, k INT, v INT)",
			"CREATE STREAM changes ON TABLE t SHOW_INITIAL_ROWS = TRUE",
			"CREATE TASK replicate SCHEDULE = '1 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('changes') AS "+applyChanges, "ALTER TASK replicate RESUME")
		for round := range 6 {
			var group sync.WaitGroup
			start := func(statement func(*rand.Rand) string) {
				c, r := connect(t, instance), rand.New(rand.NewPCG(r.Uint64(), 0))
				group.Go(func() { c.runInTransactions(r, 12, statement) })
			}
			for range 3 {
				start(func(r *rand.Rand) string { return randomWrite(r, "t") })
			}
			start(func(*rand.Rand) string { return applyChanges })
			c := connect(t, instance)
			for range 8 {
				c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 minute'")
			}
			group.Wait()
			// The restart finds changes unconsumed, and a consumer in mid-transaction.
			c.run(randomWrite(r, "t"), "BEGIN", applyChanges, randomWrite(r, "t"))
			require.NoError(t, instance.Close())
			if instance = open(t, options); round%2 == 1 {
				c = connect(t, instance)
				c.run("ALTER SYSTEM ADVANCE CLOCK BY '3 minutes'")
				require.Equal(t, c.run("SELECT k, v FROM t ORDER BY k, v"), c.run("SELECT k, v FROM replica ORDER BY k, v"))
				require.Equal(t, "false 0", c.run("SELECT SYSTEM$STREAM_HAS_DATA('changes'), COUNT(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(ERROR_ONLY => TRUE))"))
			}
		}
	})
}

// runInTransactions runs statements alone, or a few together to commit or roll back.
func (c client) runInTransactions(r *rand.Rand, n int, statement func(*rand.Rand) string) {
	for range n {
		texts := []string{statement(r)}
		if end := []string{"", "COMMIT", "ROLLBACK"}[r.IntN(3)]; end != "" {
			texts = []string{"BEGIN", texts[0], randomWrite(r, "t"), end}
		}
		for _, text := range texts {
			if _, err := c.try(text); !errors.Is(err, sqlerr.Conflict) {
				assert.NoError(c.t, err, text)
			}
		}
	}
}

func TestConsumersNeverShareAChange(t *testing.T) {
	instance := open(t, Options{})
	c := connect(t, instance)
	c.run("CREATE TABLE t (k INT)", "CREATE TABLE got (k INT)", "CREATE STREAM s ON TABLE t")
	const consumers, rounds, consume = 6, 40, "INSERT INTO got SELECT k FROM s"
	var group sync.WaitGroup
	for i := range consumers {
		c := connect(t, instance)
		group.Go(func() {
			for round := range rounds {
				texts := [][]string{{consume}, {"BEGIN", "SELECT * FROM s", consume, "COMMIT"}, {"BEGIN", consume, "ROLLBACK"},
					{"CREATE OR REPLACE STREAM s ON TABLE t AT (STREAM => 's')"}}[(i+round)%(3+i/5)]
				for _, text := range append(texts, fmt.Sprintf("INSERT INTO t VALUES (%d)", i*rounds+round)) {
					_, err := c.try(text)
					assert.NoError(t, err, text)
				}
			}
		})
	}
	group.Wait()
	assert.Equal(t, fmt.Sprint(consumers*rounds, consumers*rounds), c.run(consume, "SELECT COUNT(*), COUNT(DISTINCT k) FROM got"))
}

func TestATransactionReadsAStreamAsOfItsStart(t *testing.T) {
	instance := open(t, Options{})
	a, b := connect(t, instance), connect(t, instance)
	a.run("CREATE TABLE t (k INT)", "CREATE TABLE got (k INT)", "CREATE STREAM s ON TABLE t", "INSERT INTO t VALUES (1)", "BEGIN")
	b.run("INSERT INTO t VALUES (2)", "ALTER SESSION SET LOCK_TIMEOUT = 0")
	assert.Equal(t, "1", a.run("SELECT k FROM s"))
	b.run("INSERT INTO got SELECT k FROM s", "INSERT INTO t VALUES (3)")
	assert.Equal(t, "1", a.run("SELECT k FROM s"))
	assert.Equal(t, "0", a.run("INSERT INTO got SELECT k FROM s"), "the row has gone to the other consumer")
	b.fails(sqlerr.Conflict, "INSERT INTO got SELECT k FROM s")
	assert.Equal(t, "3", a.run("COMMIT", "SELECT k FROM s"))
}

func TestQueryIDsOutliveARestart(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	first := open(t, options)
	a, b := connect(t, first), connect(t, first)
	id := a.run("CREATE TABLE t (k INT)", "BEGIN", "INSERT INTO t VALUES (1)", "SELECT LAST_QUERY_ID()")
	b.run("INSERT INTO t VALUES (2)")
	a.run("COMMIT", "INSERT INTO t VALUES (3)")
	require.NoError(t, first.Close())
	c := connect(t, open(t, options))
	assert.Equal(t, "2", c.run("SELECT k FROM t BEFORE (STATEMENT => '"+id+"')"))
	assert.Equal(t, "1 2", c.run("SELECT k FROM t AT (STATEMENT => '"+id+"') ORDER BY k"))
}

// The changes of a view must lead from a copy that was made at the start to one made at the end.
func TestChangesLeadFromOneCopyToTheNext(t *testing.T) {
	views := []string{
		"SELECT k, v FROM a",
		"SELECT a.k, b.v FROM a JOIN b ON a.v = b.k WHERE a.k <> 3",
		"SELECT x.k, y.v + b.v AS v FROM a x, a y, b WHERE x.v = y.k AND y.v = b.k",
		"WITH u AS (SELECT * FROM a UNION ALL SELECT * FROM b WHERE v > 1) SELECT p.k, q.v FROM u p JOIN u q ON p.v = q.k",
		"SELECT d.k, b.v FROM d JOIN b USING (k)",
	}
	eachStreamSeed(t, func(t *testing.T, r *rand.Rand) {
		c := connect(t, open(t, Options{}))
		c.run("CREATE TABLE a (k INT, v INT) CLUSTER BY (k)", "CREATE TABLE b (k INT, v INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT k FROM a")
		for i, query := range views {
			c.run(fmt.Sprintf("CREATE VIEW v%d AS %s", i, query), fmt.Sprintf("CREATE TABLE copies%d (hour INT, k INT, v INT)", i))
		}
		const hours = 8
		for hour := range hours {
			for range r.IntN(6) {
				c.run(randomWrite(r, "a"), randomWrite(r, "b"))
			}
			c.run("ALTER DYNAMIC TABLE d REFRESH")
			for i := range views {
				c.run(fmt.Sprintf("INSERT INTO copies%d SELECT %d, * FROM v%[1]d", i, hour))
			}
			c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
		}
		for range 20 {
			i, from := r.IntN(len(views)), r.IntN(hours)
			to := from + r.IntN(hours-from)
			moment := func(hour int) string { return fmt.Sprintf("(OFFSET => %d)", (hour-hours)*3600) }
			copyAt := func(hour int) string { return fmt.Sprintf("SELECT k, v FROM copies%d WHERE hour = %d", i, hour) }
			changes := fmt.Sprintf("v%d CHANGES (INFORMATION => DEFAULT) AT %s END %s", i, moment(from), moment(to))
			only := func(action string) string {
				return "SELECT k, v FROM " + changes + " WHERE METADATA$ACTION = '" + action + "'"
			}
			require.Equal(t, c.run(copyAt(from)+" ORDER BY k, v"), c.run(fmt.Sprintf("SELECT * FROM v%d AT %s ORDER BY k, v", i, moment(from))))
			require.Equal(t, c.run(copyAt(from)+" UNION ALL "+only("INSERT")+" ORDER BY k, v"), c.run(copyAt(to)+" UNION ALL "+only("DELETE")+" ORDER BY k, v"), changes)
			require.Empty(t, c.run("SELECT 1 FROM "+changes+` GROUP BY METADATA$ROW_ID
				HAVING MAX(METADATA$ISUPDATE) <> (COUNT(DISTINCT METADATA$ACTION) = 2) OR COUNT(DISTINCT METADATA$ACTION) > COUNT(DISTINCT HASH(k, v))`), changes)
		}
	})
}

func TestLargeChangesSpill(t *testing.T) {
	c := connect(t, open(t, Options{Dir: t.TempDir(), MemoryBudget: 16 << 20}))
	c.run("CREATE TABLE t AS "+numbers(150_000), "CREATE VIEW v AS SELECT k, v, k::TEXT AS s FROM t WHERE k % 3 > 0",
		"CREATE STREAM whole ON TABLE t", "CREATE STREAM part ON VIEW v", "CREATE STREAM added ON TABLE t APPEND_ONLY = TRUE",
		"UPDATE t SET v = 2", "BEGIN", "UPDATE t SET v = 3", "INSERT INTO t VALUES (-3, 5)", "COMMIT")
	const summary = "SELECT COUNT(*), COUNT_IF(METADATA$ISUPDATE), SUM(v) FROM "
	assert.Equal(t, "300001 300000 600005", c.run(summary+"whole"))
	assert.Equal(t, "200000 200000 400000", c.run(summary+"part"))
	assert.Equal(t, "1 0 5", c.run(summary+"added"))
}
