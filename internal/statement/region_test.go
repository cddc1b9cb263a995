package statement

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/refresh"
)

// Each query has a date d, a key k and a number n.
var regionQueries = []string{
	"SELECT d, k, n FROM facts WHERE n <> 2",
	"SELECT d, k, SUM(n * w) AS n FROM facts JOIN dims USING (k) GROUP BY ALL",
	"SELECT MAX(d) AS d, k, COUNT(*) AS n FROM facts GROUP BY k",
	"SELECT f.d, x.k, x.w AS n FROM facts f LEFT JOIN dims x ON x.k = f.k",
	"SELECT f.d, x.k, f.n FROM dims x FULL JOIN facts f ON x.k = f.k",
	"SELECT DATE_TRUNC(week, d) AS d, k, RANK() OVER (PARTITION BY DATE_TRUNC(week, d) ORDER BY n) AS n FROM facts",
	"SELECT d, k, LAG(n) OVER (PARTITION BY k ORDER BY d, n) AS n FROM facts",
	"SELECT d, k, n FROM facts QUALIFY ROW_NUMBER() OVER (PARTITION BY d ORDER BY n, k) = 1",
	"SELECT d, k, n FROM facts a WHERE NOT EXISTS (SELECT 1 FROM facts b WHERE b.d = a.d AND b.n > a.n) UNION SELECT d, 0, 0 FROM facts",
	"SELECT d, k, COUNT(*) AS n FROM facts WHERE d > CURRENT_DATE() - 20 GROUP BY d, k",
}

var regionPredicates = []string{
	"d < NOW - INTERVAL '3 days'", "d < '2026-01-05'", "DATEDIFF(day, d, NOW) > 4", "d <= NOW::DATE - 2 OR k = 1",
	"d < NOW::DATE AND n > 1", "n < DATEDIFF(week, '2026-01-01'::DATE, NOW) AND d < NOW",
	"IFF(k = 1, d < NOW::DATE - 1, COALESCE(d < LEAST(NOW::DATE - 3, '2026-01-09'), FALSE))", "TO_CHAR(d, 'YYYYMMDD')::INT < TO_CHAR(NOW::DATE - 2, 'YYYYMMDD')::INT",
}

// The model is a plain table, which DML keeps by the rule: stored rows where P, and query rows where not.
func TestRegionFollowsItsRule(t *testing.T) {
	for seed, query := range regionQueries {
		for i, predicate := range regionPredicates {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
			mode := []string{"INCREMENTAL", "INCREMENTAL", "FULL"}[(seed+i)%3]
			t.Run(mode+" "+query+" WHERE "+predicate, func(t *testing.T) { checkRegion(t, random, mode, query, predicate) })
		}
	}
}

func checkRegion(t *testing.T, random *rand.Rand, mode, query, predicate string) {
	c := connect(t, open(t, Options{}))
	fact := func() string {
		return fmt.Sprintf("(CURRENT_DATE() + NULLIF(%d, 3), %d, %d)", random.IntN(12)-8, random.IntN(4), random.IntN(4))
	}
	insert := func() string {
		return "INSERT INTO facts VALUES " + fact() + strings.Repeat(", "+fact(), 2) + ", " + fact()
	}
	at := func(clock string) string { return "(" + strings.ReplaceAll(predicate, "NOW", clock) + ")" }
	c.run("CREATE TABLE facts (d DATE, k INT, n INT) CLUSTER BY (d)", "CREATE TABLE dims AS SELECT SEQ4() AS k, 1 AS w FROM TABLE(GENERATOR(ROWCOUNT => 3))",
		insert(), insert(), "CREATE TABLE model AS "+query,
		fmt.Sprintf("CREATE DYNAMIC TABLE t TARGET_LAG = DOWNSTREAM REFRESH_MODE = %s IMMUTABLE WHERE %s AS %s", mode, at("CURRENT_TIMESTAMP()"), query))
	for step := range 12 {
		frozen := "COALESCE(" + at("'"+c.run("SELECT CURRENT_TIMESTAMP()::TIMESTAMP_NTZ")+"'::TIMESTAMP_LTZ") + ", FALSE)"
		require.Equal(t, c.run("SELECT *, "+frozen+" FROM model ORDER BY 1, 2, 3"), c.run("SELECT *, METADATA$IS_IMMUTABLE FROM t ORDER BY 1, 2, 3"), "step %d", step)
		for range random.IntN(4) {
			k := random.IntN(4)
			changes := [][]string{
				{insert()}, {insert()},
				{fmt.Sprint("DELETE FROM facts WHERE n = 3 AND k = ", k)},
				{fmt.Sprint("UPDATE facts SET d = d + 3, n = 3 WHERE n < 2 AND k = ", k)},
				{fmt.Sprint("UPDATE dims SET w = w + 1 WHERE k >= ", k)},
				{"UPDATE t SET n = n + 1 WHERE METADATA$IS_IMMUTABLE AND n = 2 AND d < '2025-12-30' AND k = 1 AND " + strings.ReplaceAll(frozen, "(n <", "(n + 1 <"),
					"UPDATE model SET n = n + 1 WHERE n = 2 AND d < '2025-12-30' AND k = 1 AND " + strings.ReplaceAll(frozen, "(n <", "(n + 1 <")},
				{"CREATE OR REPLACE TABLE dims AS SELECT * FROM dims"},
			}
			c.run(changes[random.IntN(len(changes))]...)
		}
		c.run(fmt.Sprintf("ALTER SYSTEM ADVANCE CLOCK BY '%d hours'", 1+random.IntN(70)), "ALTER DYNAMIC TABLE t REFRESH",
			"INSERT OVERWRITE INTO model SELECT * FROM model WHERE "+frozen+" UNION ALL SELECT * FROM ("+query+") WHERE NOT "+frozen)
		require.Equal(t, "T OK 0 0", c.run("CHECK DYNAMIC TABLE t"))
		require.NotContains(t, c.lastRefresh("T").ReinitReason, "did not match")
	}
}

func (c client) lastRefresh(name string) refresh.Record {
	_, history := c.state(name)
	return history[len(history)-1]
}

const salesOfAYear = `CREATE TABLE sales CLUSTER BY (sold) AS
	SELECT CURRENT_DATE() - SEQ4() % 400 AS sold, SEQ4() % 7 AS item FROM TABLE(GENERATOR(ROWCOUNT => 100000))`

func TestFrozenRowsCostNothing(t *testing.T) {
	c := connect(t, open(t, Options{}))
	c.run(salesOfAYear, "CREATE TABLE items AS "+numbers(7))
	for _, mode := range []string{"FULL", "INCREMENTAL"} {
		c.run(fmt.Sprintf(`CREATE DYNAMIC TABLE %[1]s_mode TARGET_LAG = DOWNSTREAM REFRESH_MODE = %[1]s
			IMMUTABLE WHERE (sold < CURRENT_TIMESTAMP() - INTERVAL '7 days') AS SELECT sold, item, v FROM sales JOIN items ON item = k`, mode))
	}
	work := func(table string) (rows, state int64) {
		read := c.instance.store.Stats().RowsRead
		records, err := c.instance.refresher.Refresh(t.Context(), c.lastRefresh(table).Table)
		require.NoError(t, err)
		for _, operator := range records[0].Operators {
			rows, state = max(rows, operator.RowsOut), state+operator.StateEntries
		}
		return max(rows, c.instance.store.Stats().RowsRead-read), state
	}
	c.run("UPDATE items SET v = 2")
	rows, _ := work("FULL_MODE")
	assert.Less(t, rows, int64(12_000))
	rows, state := work("INCREMENTAL_MODE")
	assert.Less(t, rows, int64(5_000))
	assert.Less(t, state, int64(500), "there are 56 active pairs of day and item")

	// The first refresh after the rows have frozen forgets them, and the next one finds none.
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '30 days'", "ALTER DYNAMIC TABLE incremental_mode REFRESH", "UPDATE items SET v = 3",
		"ALTER DYNAMIC TABLE incremental_mode REFRESH", "UPDATE items SET v = 4")
	rows, _ = work("INCREMENTAL_MODE")
	assert.EqualValues(t, 14, rows, "only the changed items")
	assert.Equal(t, "100000 2", c.run("SELECT COUNT(*), MAX(v) FROM incremental_mode"))
}

func TestFrozenRowsOutliveTheirSourceAndARestart(t *testing.T) {
	dir := t.TempDir()
	first := open(t, Options{Dir: dir})
	connect(t, first).run("CREATE TABLE t AS "+numbers(10),
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM IMMUTABLE WHERE (k < 8) AS SELECT k, SUM(v) AS v FROM t GROUP BY k", "DELETE FROM t")
	require.NoError(t, first.Close())

	c := connect(t, open(t, Options{Dir: dir}))
	assert.Equal(t, "8 28", c.run("ALTER DYNAMIC TABLE d REFRESH", "SELECT COUNT(*), SUM(k) FROM d"))
	assert.EqualValues(t, 8, c.lastRefresh("D").Dropped)
	assert.Equal(t, "9 37", c.run("CREATE OR REPLACE TABLE t AS SELECT 9 AS k, 1 AS v", "ALTER DYNAMIC TABLE d REFRESH", "SELECT COUNT(*), SUM(k) FROM d"))
}
