package statement

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	refreshes       = " FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'd', RESULT_LIMIT => 10000))"
	schedulingState = "SELECT scheduling_state:state::TEXT FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLES(NAME => 'd'))"
)

func TestAMonthOfIdleTablesIsOneCommit(t *testing.T) {
	instance := open(t, Options{})
	c := connect(t, instance)
	c.run("CREATE TABLE t (v INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT v FROM t")
	for i := range 50 {
		c.run(fmt.Sprintf("CREATE DYNAMIC TABLE d%d TARGET_LAG = '1 minute' AS SELECT v FROM d", i))
	}
	before, stats := instance.store.Snapshot(), instance.store.Stats()
	defer before.Close()
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '30 days'", "ALTER SYSTEM ADVANCE CLOCK BY '1 second'")
	after := instance.store.Snapshot()
	defer after.Close()
	// The last tick of an advance is passed apart from those before it.
	assert.Equal(t, before.Version()+2, after.Version())
	assert.Equal(t, stats, instance.store.Stats())
	assert.Equal(t, "1800 2026-01-31", c.run("SELECT COUNT(*), MAX(data_timestamp)::DATE"+refreshes))
}

func TestRefreshesThatOnlyTimeCallsForNeverSync(t *testing.T) {
	instance := open(t, Options{})
	c := connect(t, instance)
	c.run("CREATE TABLE t AS SELECT '2027-01-01'::DATE AS day",
		"CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' REFRESH_MODE = FULL AS SELECT day FROM t WHERE day > CURRENT_TIMESTAMP()")
	syncs := instance.store.Stats().Syncs
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
	assert.Equal(t, syncs, instance.store.Stats().Syncs)
	assert.Equal(t, "76", c.run("SELECT COUNT_IF(refresh_action = 'FULL')"+refreshes))
}

// Each query gives other rows at a few of the month's 54,000 ticks.
var clockQueries = []string{
	"SELECT at FROM t WHERE at > CURRENT_TIMESTAMP() - INTERVAL '7 days'",
	"SELECT at FROM t WHERE at BETWEEN CURRENT_DATE() - 3 AND CURRENT_TIMESTAMP()",
	"SELECT at FROM t WHERE DATEDIFF(minute, at, CURRENT_TIMESTAMP()) < 100",
	"SELECT at FROM t WHERE at::DATE = CURRENT_DATE() OR DAY(at) = DAY(CURRENT_DATE()) + 2",
	"SELECT MAX(at) AS at FROM t WHERE at <= CURRENT_TIMESTAMP() HAVING MAX(at) > CURRENT_TIMESTAMP() - INTERVAL '1 day'",
	"SELECT b.at FROM t a LEFT JOIN t b ON a.at = b.at AND b.at < CURRENT_DATE()",
	"WITH w AS (SELECT at FROM t WHERE at < CURRENT_TIMESTAMP()) SELECT at FROM w UNION ALL SELECT MIN(at) FROM w",
	"SELECT at FROM t WHERE ARRAY_SIZE(FILTER([1, 5], n -> at::DATE + n::INT < CURRENT_DATE())) = 1",
	"SELECT GREATEST(at, CURRENT_DATE()) AS at FROM t",
}

func TestTableThatReadsTheClockRestsUntilARowCrosses(t *testing.T) {
	for seed, query := range clockQueries {
		t.Run(query, func(t *testing.T) {
			c, random := connect(t, open(t, Options{})), rand.New(rand.NewPCG(uint64(seed), 0))
			insert := func() {
				c.run(fmt.Sprintf("INSERT INTO t SELECT DATEADD(second, 48 * %d, CURRENT_TIMESTAMP())", random.IntN(20_000)-5_000))
			}
			c.run("CREATE TABLE t (at TIMESTAMP)", "INSERT INTO t VALUES (NULL)",
				"CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS "+query, "CREATE DYNAMIC TABLE below TARGET_LAG = '1 minute' AS SELECT at FROM d")
			for step := range 30 {
				if step%5 == 0 {
					insert()
				}
				// The clock stops at ticks, where the table must equal its query.
				c.run(fmt.Sprintf("ALTER SYSTEM ADVANCE CLOCK BY '%d seconds'", 48*(1+random.IntN(3600))))
				require.Equal(t, c.run("SELECT * FROM ("+query+") ORDER BY 1"), c.run("SELECT * FROM below ORDER BY 1"), "step %d", step)
			}
			_, records := c.state("D")
			assert.Less(t, len(records), 100)
		})
	}
}

func TestRestEndsAtTheTickWhenARowCrosses(t *testing.T) {
	const worked = "SELECT data_timestamp::TIME" + refreshes + " WHERE refresh_action <> 'NO_DATA' ORDER BY 1"
	create := []string{"CREATE TABLE t AS SELECT CURRENT_TIMESTAMP() AS at",
		"CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT at FROM t WHERE at >= CURRENT_TIMESTAMP() - INTERVAL '100 minutes'"}
	c := connect(t, open(t, Options{}))
	c.run(create...)
	// The bound reaches the row at 01:40, and has passed it at the next tick.
	assert.Equal(t, "00:00:00 01:40:00 01:40:48", c.run("ALTER SYSTEM ADVANCE CLOCK BY '3 hours'", worked))
	synctest.Test(t, func(t *testing.T) {
		c := connect(t, openSimulated(t, Options{}, nil))
		c.run(create...)
		time.Sleep(3 * time.Hour)
		assert.Equal(t, "00:00:00 01:40:00 01:40:48", c.run(worked))
	})
}

func TestScheduleAndFailuresSurviveARestart(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	c := connect(t, open(t, options))
	restart := func() {
		require.NoError(t, c.instance.Close())
		c = connect(t, open(t, options))
	}
	c.run("CREATE TABLE t (v INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT 1 / v AS v FROM t", "ALTER SYSTEM ADVANCE CLOCK BY '480 seconds'")
	restart()
	c.run("INSERT INTO t VALUES (0)", "ALTER SYSTEM ADVANCE CLOCK BY '144 seconds'")
	restart()
	assert.Equal(t, "ACTIVE", c.run("ALTER SYSTEM ADVANCE CLOCK BY '48 seconds'", schedulingState))
	assert.Equal(t, "SUSPENDED", c.run("ALTER SYSTEM ADVANCE CLOCK BY '48 seconds'", schedulingState))
	restart()
	assert.Equal(t, "FAILED 5 SUCCEEDED 11", c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'", "SELECT state, COUNT(*)"+refreshes+" GROUP BY 1 ORDER BY 1"))
}

func TestTableThatMissedATickWhileClosedCatchesUpAtOnce(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		c := connect(t, openSimulated(t, options, nil))
		c.run("CREATE TABLE t (v INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT v FROM t")
		time.Sleep(3 * time.Hour)
		c.run("INSERT INTO t VALUES (1)")
		require.NoError(t, c.instance.Close())
		time.Sleep(3 * time.Hour)
		c = connect(t, openSimulated(t, options, nil))
		synctest.Wait()
		assert.Equal(t, "1", c.run("SELECT v FROM d"))
		assert.Equal(t, "INCREMENTAL", c.run("SELECT refresh_action"+refreshes+" WHERE data_timestamp > DATEADD(hour, -3, CURRENT_TIMESTAMP())"))
	})
}

// pausing opens a database on simulated time, in which each call of WORK takes as long as pause says.
func pausing(t *testing.T, pause *atomic.Int64) client {
	return connect(t, openSimulated(t, Options{}, func(int64) error {
		time.Sleep(time.Duration(pause.Load()))
		return nil
	}))
}

func TestReplacingASmallTableRebuildsOnlyIfGoingOnIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pause atomic.Int64
		c := pausing(t, &pause)
		c.run("CREATE TABLE facts AS "+numbers(20_000), "CREATE TABLE rates AS SELECT 1 AS v, 2::INT AS rate",
			"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(WORK(0, k * rate)) AS total FROM facts JOIN rates USING (v)")
		const action = "SELECT total, refresh_action FROM d, TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 1))"
		assert.Equal(t, "599970000 INCREMENTAL", c.run("UPDATE rates SET rate = 3", "ALTER DYNAMIC TABLE d REFRESH", action))
		pause.Store(int64(time.Millisecond))
		assert.Equal(t, "799960000 REINITIALIZE", c.run("UPDATE rates SET rate = 4", "ALTER DYNAMIC TABLE d REFRESH", action))
		assert.Equal(t, "799959996 INCREMENTAL", c.run("DELETE FROM facts WHERE k = 1", "ALTER DYNAMIC TABLE d REFRESH", action))
	})
}

func TestQueuedRefreshObeysARegionThatWasSetWhileItWaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pause atomic.Int64
		c := pausing(t, &pause)
		c.run("CREATE TABLE t AS SELECT 1 AS k, 1 AS v", "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT k, WORK(0, v) AS v FROM t")
		pause.Store(int64(time.Second))
		var sessions sync.WaitGroup
		for _, statements := range [][]string{
			{"UPDATE t SET v = 2", "ALTER DYNAMIC TABLE d REFRESH"},
			{"UPDATE t SET v = 3", "ALTER DYNAMIC TABLE d REFRESH"},
			{"ALTER DYNAMIC TABLE d SET IMMUTABLE WHERE (k = 1)"},
		} {
			sessions.Go(func() { connect(t, c.instance).run(statements...) })
			synctest.Wait()
		}
		sessions.Wait()
		assert.Equal(t, "2", c.run("SELECT v FROM d"))
	})
}
