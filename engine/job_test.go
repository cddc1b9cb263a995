package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

const (
	oneWorker = "CREATE WAREHOUSE one MAX_CONCURRENCY_LEVEL = 1; USE WAREHOUSE one"
	dayLong   = "SELECT SYSTEM$WAIT(1, 'DAYS')"
)

func start(t *testing.T, conn *engine.Conn, text string, args ...any) *engine.Job {
	job, err := conn.Start(t.Context(), text, args...)
	require.NoError(t, err)
	return job
}

func finish(t *testing.T, job *engine.Job) engine.Result {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := job.Wait(ctx)
	require.NoError(t, err)
	return result
}

func awaitLoad(t *testing.T, conn *engine.Conn, want string) {
	const load = `SHOW WAREHOUSES ->> SELECT "running" || ' running, ' || "queued" || ' queued' FROM $1`
	require.Eventually(t, func() bool { return firstRow(t, conn, load).Text(0) == want }, time.Minute, time.Millisecond, want)
}

func TestJobHasAStatusAndAResult(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (n INT)")
	assert.EqualValues(t, 2, finish(t, start(t, conn, "INSERT INTO t VALUES (?), (4);", 3)).RowsAffected)

	sum, failing := start(t, conn, "SELECT SUM(n) FROM t"), start(t, conn, "SELECT n / 0 FROM t")
	rows, err := sum.Rows(t.Context())
	require.NoError(t, err)
	require.True(t, rows.Next())
	assert.Equal(t, "7", rows.Text(0))
	require.NoError(t, rows.Close())
	assert.Equal(t, "7", firstRow(t, connect(t, db), "SELECT * FROM TABLE(RESULT_SCAN(?))", sum.ID()).Text(0))
	_, err = failing.Wait(t.Context())
	require.ErrorIs(t, err, engine.ErrData)
	assert.Equal(t, []engine.JobStatus{engine.JobSucceeded, engine.JobFailed}, []engine.JobStatus{sum.Status(), failing.Status()})
}

func TestJobIsCancelledOnlyByWhoMay(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE USER eve")
	byID, byClose := start(t, conn, dayLong), start(t, conn, endless)
	eve, err := db.ConnectAs("EVE")
	require.NoError(t, err)
	assert.Contains(t, firstRow(t, eve, "SELECT SYSTEM$CANCEL_QUERY(?)", byID.ID()).Text(0), "not currently executing")
	_, err = eve.Query(t.Context(), "SELECT * FROM TABLE(RESULT_SCAN(?))", byID.ID())
	require.ErrorIs(t, err, engine.ErrNotFound)

	assert.Contains(t, firstRow(t, conn, "SELECT SYSTEM$CANCEL_QUERY(?)", byID.ID()).Text(0), "terminated")
	require.NoError(t, conn.Close())
	for _, job := range []*engine.Job{byID, byClose} {
		assert.Equal(t, engine.JobCancelled, job.Status())
		_, err = job.Wait(t.Context())
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestWarehouseBoundsJobsRefreshesAndTasks(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, oneWorker, "CREATE TABLE t (n INT)", "CREATE TASK k WAREHOUSE = one AS INSERT INTO t VALUES (1)",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = one AS SELECT n FROM t")
	blocker, queued := start(t, conn, dayLong), start(t, conn, "SELECT 1")
	refresh := start(t, connect(t, db), "ALTER DYNAMIC TABLE d REFRESH")
	exec(t, conn, "EXECUTE TASK k")
	awaitLoad(t, conn, "1 running, 3 queued")
	assert.Equal(t, engine.JobQueued, queued.Status())

	exec(t, conn, "ALTER WAREHOUSE one SET MAX_CONCURRENCY_LEVEL = 2")
	finish(t, queued)
	finish(t, refresh)
	awaitLoad(t, conn, "1 running, 0 queued")
	assert.Equal(t, "1", firstRow(t, conn, "SELECT COUNT(*) FROM t").Text(0))
	blocker.Cancel()
	awaitLoad(t, conn, "0 running, 0 queued")
}

func TestOneWorkerDoesNotDeadlock(t *testing.T) {
	_, conn := open(t, engine.Options{})
	exec(t, conn, oneWorker, "CREATE TABLE t AS SELECT 0::INT n",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = one AS SELECT n FROM t",
		`CREATE PROCEDURE tree(depth INT) RETURNS INT AS $$ BEGIN
			IF (depth > 0) THEN ASYNC (CALL tree(:depth - 1)); ASYNC (CALL tree(:depth - 1)); AWAIT ALL; END IF;
			BEGIN TRANSACTION;
			UPDATE t SET n = n + 1;
			COMMIT;
			ALTER DYNAMIC TABLE d REFRESH;
		END $$`)
	finish(t, start(t, conn, "CALL tree(3)"))
	assert.Equal(t, "15", firstRow(t, conn, "SELECT n FROM t").Text(0))
	awaitLoad(t, conn, "0 running, 0 queued")
}

func TestManualClockRunsJobsInOrderWhenAdvanced(t *testing.T) {
	_, conn := open(t, engine.Options{ManualClock: newYear})
	exec(t, conn, "CREATE TABLE t AS SELECT ''::VARCHAR s")
	for _, letter := range []string{"a", "b", "c"} {
		start(t, conn, "UPDATE t SET s = s || ?", letter)
	}
	assert.Empty(t, firstRow(t, conn, "SELECT s FROM t").Text(0))
	exec(t, conn, "ALTER SYSTEM ADVANCE CLOCK BY '1 second'")
	assert.Equal(t, "abc", firstRow(t, conn, "SELECT s FROM t").Text(0))
}
