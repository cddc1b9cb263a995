package statement

import (
	"bytes"
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runsOf lists the states of a task's runs so far, oldest first.
func runsOf(name string) string {
	return "SELECT state FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => '" + name + "')) WHERE state <> 'SCHEDULED' ORDER BY scheduled_time"
}

// sleep lets simulated time pass, and all that it starts come to rest.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTasksAndProceduresSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	first := open(t, Options{Dir: dir})
	connect(t, first).run("CREATE TABLE ticks (at TIME)",
		"CREATE PROCEDURE tick(n INT DEFAULT 0) RETURNS INT AS BEGIN INSERT INTO ticks SELECT CURRENT_TIME(); END",
		"CREATE TASK ticker SCHEDULE = '10 minutes' AS CALL tick()", "CREATE TASK resting SCHEDULE = '1 minute' AS CALL tick()",
		"CREATE TASK idle SCHEDULE = '12 minutes' WHEN FALSE AS CALL tick()",
		"CREATE TASK failing SCHEDULE = '10 minutes' SUSPEND_TASK_AFTER_NUM_FAILURES = 2 AS SELECT 1 / 0",
		"ALTER TASK ticker RESUME", "ALTER TASK idle RESUME", "ALTER TASK failing RESUME", "ALTER SYSTEM ADVANCE CLOCK BY '15 minutes'")
	require.NoError(t, first.Close())

	c := connect(t, open(t, Options{Dir: dir}))
	assert.Equal(t, "00:10:00 00:20:00 00:30:00", c.run("ALTER SYSTEM ADVANCE CLOCK BY '19 minutes'", "SELECT at FROM ticks ORDER BY at"))
	assert.Equal(t, "SUCCEEDED SUCCEEDED SUCCEEDED", c.run(runsOf("ticker")))
	assert.Equal(t, "SKIPPED SKIPPED", c.run(runsOf("idle")))
	assert.Equal(t, "FAILED FAILED_AND_AUTO_SUSPENDED", c.run(runsOf("failing")))
}

func TestSkippedRunsCommitNothing(t *testing.T) {
	c := connect(t, open(t, Options{}))
	version := func() any {
		snapshot := c.instance.store.Snapshot()
		defer snapshot.Close()
		return snapshot.Version()
	}
	c.run("CREATE TASK polling SCHEDULE = '1 minute' WHEN FALSE AS SELECT 1", "CREATE TASK waiting WHEN FALSE AS SELECT 1",
		"ALTER TASK polling RESUME", "ALTER TASK waiting RESUME")
	before := version()
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '5 hours'")
	assert.Equal(t, before, version())
	assert.Empty(t, c.run(runsOf("waiting")))
}

func TestOverlapPolicies(t *testing.T) {
	for policy, want := range map[string]string{
		"NO_OVERLAP":          "SUCCEEDED SKIPPED SKIPPED SKIPPED EXECUTING",
		"ALLOW_CHILD_OVERLAP": "SUCCEEDED SKIPPED SUCCEEDED SKIPPED EXECUTING",
		"ALLOW_ALL_OVERLAP":   "SUCCEEDED SUCCEEDED SUCCEEDED EXECUTING EXECUTING",
	} {
		synctest.Test(t, func(t *testing.T) {
			var pause atomic.Int64
			pause.Store(int64(100 * time.Second))
			c := pausing(t, &pause)
			c.run("CREATE TABLE t AS SELECT 1 AS k", "CREATE TASK root SCHEDULE = '1 minute' OVERLAP_POLICY = "+policy+" AS SELECT WORK(0, k) FROM t",
				"CREATE TASK child AFTER root AS SELECT WORK(0, k) FROM t", "SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root')")
			sleep(310 * time.Second)
			assert.Equal(t, want, c.run(runsOf("root")), policy)
			pause.Store(0)
			sleep(100 * time.Second) // WORK cannot be cancelled, and closing would wait for it
		})
	}
}

func TestSiblingsRunSideBySideAndExecuteTaskQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pause atomic.Int64
		pause.Store(int64(10 * time.Second))
		c := pausing(t, &pause)
		c.run("CREATE TABLE t AS SELECT 1 AS k", "CREATE TASK root AS SELECT 1", "CREATE TASK a AFTER root AS SELECT WORK(0, k) FROM t",
			"CREATE TASK b AFTER root AS SELECT WORK(0, k) FROM t", "CREATE TASK z AFTER a, b AS SELECT 1",
			"SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root')", "EXECUTE TASK root", "EXECUTE TASK root", "EXECUTE TASK root")
		sleep(11 * time.Second)
		assert.Equal(t, "SUCCEEDED", c.run(runsOf("z")))
		assert.Equal(t, "SUCCEEDED EXECUTING", c.run(runsOf("b")))
		c.run("SELECT SYSTEM$USER_TASK_CANCEL_ONGOING_EXECUTIONS('root')")
		sleep(time.Minute)
		assert.Equal(t, "SUCCEEDED CANCELLED", c.run(runsOf("b")))
		assert.Equal(t, "SUCCEEDED", c.run(runsOf("z")))
	})
}

func TestATriggerFollowsCommitsOnTheRealClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := pausing(t, new(atomic.Int64))
		c.run("CREATE TABLE inbox (k INT)", "CREATE TASK sweeper WHEN EXISTS (SELECT 1 FROM inbox) AS DELETE FROM inbox", "ALTER TASK sweeper RESUME")
		sleep(time.Hour)
		c.run("INSERT INTO inbox VALUES (1)")
		sleep(time.Second)
		assert.Equal(t, "SUCCEEDED", c.run(runsOf("sweeper")))
		c.run("INSERT INTO inbox VALUES (2)")
		sleep(29 * time.Second)
		assert.Equal(t, "2", c.run("SELECT k FROM inbox"), "the least interval between runs is 30 seconds")
		sleep(time.Hour)
		assert.Equal(t, "SUCCEEDED SUCCEEDED", c.run(runsOf("sweeper")))
	})
}

func TestClosingCancelsARunningTask(t *testing.T) {
	dir := t.TempDir()
	started := make(chan struct{}, 1)
	instance := openSimulated(t, Options{Dir: dir}, func(int64) error {
		started <- struct{}{}
		return nil
	})
	connect(t, instance).run("CREATE TABLE t (k INT)",
		"CREATE TASK endless AS BEGIN BEGIN; INSERT INTO t VALUES (1); SELECT WORK(0, k) FROM t; LOOP NULL; END LOOP; END", "EXECUTE TASK endless")
	<-started
	require.NoError(t, instance.Close())

	c := connect(t, openSimulated(t, Options{Dir: dir}, nil))
	assert.Equal(t, "CANCELLED", c.run(runsOf("endless")))
	assert.Empty(t, c.run("SELECT k FROM t"))
}

func TestCancellingACallEndsItsLoopAndRestoresTheSession(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := connect(t, openSimulated(t, Options{}, func(int64) error {
		cancel()
		return nil
	}))
	c.run("CREATE TABLE t (k INT)", `CREATE PROCEDURE spin() RETURNS INT AS BEGIN
		BEGIN; INSERT INTO t VALUES (1);
		LOOP BEGIN SELECT WORK(0, k) FROM t; EXCEPTION WHEN OTHER THEN NULL; END; END LOOP;
	END`, "CREATE SCHEMA elsewhere")
	_, err := c.ExecuteText(ctx, "CALL public.spin()")
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, c.InTransaction())
	assert.Equal(t, "ELSEWHERE 0", c.run("SELECT CURRENT_SCHEMA(), COUNT(*) FROM public.t"))
}

func TestAScriptWritesToTheLog(t *testing.T) {
	var log bytes.Buffer
	c := connect(t, open(t, Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}))
	c.run("BEGIN LET n := 7; SYSTEM$LOG('warn', 'n=' || n); SYSTEM$LOG_DEBUG('unseen'); END")
	assert.Contains(t, log.String(), `level=WARN msg=SYSTEM$LOG message="n=7"`)
	assert.NotContains(t, log.String(), "unseen")
}
