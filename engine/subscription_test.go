package engine_test

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

func subscribe(t *testing.T, conn *engine.Conn, table string, from engine.Position) *engine.Subscription {
	subscription, err := conn.Subscribe(table, from)
	require.NoError(t, err)
	return subscription
}

func nextChange(t *testing.T, subscription *engine.Subscription) engine.Change {
	change, err := subscription.Next(t.Context())
	require.NoError(t, err)
	return change
}

func expectChanges(t *testing.T, subscription *engine.Subscription, want ...string) {
	t.Helper()
	for _, text := range want {
		change := nextChange(t, subscription)
		assert.Equal(t, text, fmt.Sprintf("-%v +%v", change.Deleted, change.Inserted))
	}
}

func TestSubscriptionYieldsEachCommit(t *testing.T) {
	_, conn := open(t, engine.Options{ManualClock: newYear})
	exec(t, conn, "CREATE TABLE t AS SELECT 1::INT a", "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT a % 2 odd FROM t")
	whole, later, derived := subscribe(t, conn, "t", engine.FromBeginning), subscribe(t, conn, "t", engine.FromNow), subscribe(t, conn, "d", engine.FromBeginning)
	exec(t, conn, "BEGIN; DELETE FROM t; ROLLBACK; BEGIN; INSERT INTO t VALUES (3); INSERT INTO t VALUES (5); COMMIT", "ALTER DYNAMIC TABLE d REFRESH",
		"ALTER TABLE t RENAME TO u; UPDATE u SET a = 7 WHERE a = 1; ALTER SYSTEM ADVANCE CLOCK BY '1 hour'; TRUNCATE TABLE u")
	expectChanges(t, whole, "-[] +[[1]]", "-[] +[[3] [5]]", "-[[1]] +[[7]]", "-[[7] [3] [5]] +[]")
	expectChanges(t, later, "-[] +[[3] [5]]", "-[[1]] +[[7]]")
	assert.Equal(t, newYear.Add(time.Hour), nextChange(t, later).Time)
	expectChanges(t, derived, "-[] +[[1]]", "-[] +[[1] [1]]")

	impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := whole.Next(impatient)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	exec(t, conn, "ALTER TABLE u ADD COLUMN b TEXT; INSERT INTO u VALUES (9, 'x')")
	change := nextChange(t, whole)
	assert.Equal(t, [][]any{{int64(9), "x"}}, change.Inserted)
	assert.Equal(t, "B", change.Columns[1].Name)
}

func TestSubscriptionResumesAfterARestart(t *testing.T) {
	options := engine.Options{Dir: t.TempDir()}
	db, conn := open(t, options)
	exec(t, conn, "CREATE TABLE t (a INT)")
	untouched := subscribe(t, conn, "t", engine.FromNow).Position()
	subscription := subscribe(t, conn, "t", engine.FromBeginning)
	exec(t, conn, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
	expectChanges(t, subscription, "-[] +[]", "-[] +[[1]]")
	require.NoError(t, db.Close())
	_, err := subscription.Next(t.Context())
	assert.ErrorIs(t, err, engine.ErrClosed)

	_, conn = open(t, options)
	exec(t, conn, "INSERT INTO t VALUES (3)")
	expectChanges(t, subscribe(t, conn, "t", subscription.Position()), "-[] +[[2]]", "-[] +[[3]]")
	expectChanges(t, subscribe(t, conn, "t", untouched), "-[] +[[1]]")
}

func TestALargeCommitComesInPartsWithDeletionsFirst(t *testing.T) {
	const rows = 10000
	_, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)")
	require.NoError(t, appending(t, conn, "t", rows).Commit())
	subscription := subscribe(t, conn, "t", engine.FromBeginning)
	exec(t, conn, "UPDATE t SET a = a + 1")
	mirror := map[any]bool{}
	for commit := range 2 {
		before, parts := subscription.Position(), 0
		for more := true; more; parts++ {
			change := nextChange(t, subscription)
			for _, row := range change.Deleted {
				delete(mirror, row[0])
			}
			for _, row := range change.Inserted {
				mirror[row[0]] = true
			}
			more = change.More
			assert.Equal(t, more, subscription.Position() == before, "the position moves only at the end of a commit")
		}
		assert.Greater(t, parts, 1)
		assert.Equal(t, rows, len(mirror))
		assert.True(t, mirror[int64(commit)] && mirror[int64(commit+rows-1)])
	}
}

func TestSubscriptionKeepsTheOrderOfConcurrentCommits(t *testing.T) {
	const writers, updates = 4, 25
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t AS SELECT 0::INT n")
	subscription := subscribe(t, conn, "t", engine.FromNow)
	var group sync.WaitGroup
	defer group.Wait()
	for range writers {
		writer := connect(t, db)
		group.Go(func() {
			for range updates {
				_, err := writer.Exec(t.Context(), "UPDATE t SET n = n + 1")
				assert.NoError(t, err)
			}
		})
	}
	for n := range writers * updates {
		expectChanges(t, subscription, fmt.Sprintf("-[[%d]] +[[%d]]", n, n+1))
		if n%10 == 0 {
			subscription.Close()
			subscription = subscribe(t, conn, "t", subscription.Position())
		}
	}
}

func TestOnlyAnOpenSubscriptionOutlastsRetention(t *testing.T) {
	_, conn := open(t, engine.Options{ManualClock: newYear})
	exec(t, conn, "CREATE TABLE t (a INT)")
	subscription := subscribe(t, conn, "t", engine.FromNow)
	start := subscription.Position()
	exec(t, conn, "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); ALTER SYSTEM ADVANCE CLOCK BY '3 days'")
	expectChanges(t, subscription, "-[] +[[1]]", "-[] +[[2]]")
	subscription.Close()
	exec(t, conn, "ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
	_, err := conn.Subscribe("t", start)
	assert.ErrorIs(t, err, engine.ErrExpired)
	subscribe(t, conn, "t", subscription.Position())
}

func TestSubscriptionChecksItsTableAndPosition(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT); CREATE VIEW v AS SELECT a FROM t; CREATE USER ann; GRANT INSERT ON t TO public",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS SELECT a FROM t")
	for table, message := range map[string]string{"u": "does not exist", "v": "keeps no changes", "d": "not initialized"} {
		_, err := conn.Subscribe(table, engine.FromNow)
		assert.ErrorContains(t, err, message)
	}
	subscription := subscribe(t, conn, "t", engine.FromNow)
	for _, position := range []engine.Position{"yesterday", subscription.Position() + " "} {
		_, err := conn.Subscribe("t", position)
		assert.ErrorContains(t, err, "not the position")
	}

	ann, err := db.ConnectAs("ann")
	require.NoError(t, err)
	_, err = ann.Subscribe("t", engine.FromNow)
	assert.ErrorIs(t, err, engine.ErrDenied)
	exec(t, conn, "GRANT SELECT ON t TO public")
	granted := subscribe(t, ann, "t", engine.FromNow)
	exec(t, conn, "REVOKE SELECT ON t FROM public")
	_, err = granted.Next(t.Context())
	assert.ErrorIs(t, err, engine.ErrDenied)

	exec(t, conn, "CREATE OR REPLACE TABLE t (a INT)")
	_, err = subscription.Next(t.Context())
	assert.ErrorIs(t, err, engine.ErrNotFound)
	_, err = conn.Subscribe("t", subscription.Position())
	assert.ErrorIs(t, err, engine.ErrExpired)

	subscription = subscribe(t, conn, "t", engine.FromNow)
	exec(t, conn, "DROP SCHEMA public")
	_, err = subscription.Next(t.Context())
	assert.ErrorIs(t, err, engine.ErrNotFound)
	exec(t, conn, "UNDROP SCHEMA public; INSERT INTO public.t VALUES (1)")
	expectChanges(t, subscribe(t, conn, "public.t", subscription.Position()), "-[] +[[1]]")
}

func TestASubscriberMirrorsADynamicTableThroughItsLife(t *testing.T) {
	for _, mode := range []string{"INCREMENTAL", "FULL"} {
		_, conn := open(t, engine.Options{ManualClock: newYear})
		define := "CREATE OR ALTER DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = " + mode + " AS "
		exec(t, conn, "CREATE TABLE t AS SELECT 1::INT a, 1::INT b", define+"SELECT a, SUM(b)::INT n FROM t GROUP BY a")
		subscription, mirror := subscribe(t, conn, "d", engine.FromBeginning), map[string]int{}
		for _, step := range []string{
			"INSERT INTO t VALUES (1, 2), (2, 2), (2, 2)",
			"CREATE OR REPLACE TABLE t AS SELECT a + 1 a, b FROM t",
			define + "SELECT a, b::INT n FROM t",
			"CREATE DYNAMIC TABLE other CLONE d; DELETE FROM t WHERE a = 2",
			define + "SELECT a, MAX(b)::INT n FROM t GROUP BY a",
			"TRUNCATE TABLE t",
		} {
			exec(t, conn, step, "ALTER DYNAMIC TABLE d REFRESH")
			for latest := subscribe(t, conn, "d", engine.FromNow).Position(); subscription.Position() != latest; {
				change := nextChange(t, subscription)
				for _, row := range change.Deleted {
					mirror[fmt.Sprint(row...)]--
				}
				for _, row := range change.Inserted {
					mirror[fmt.Sprint(row...)]++
				}
			}
			maps.DeleteFunc(mirror, func(_ string, copies int) bool { return copies == 0 })
			stored := map[string]int{}
			rows, err := conn.Query(t.Context(), "SELECT * FROM d")
			require.NoError(t, err)
			for rows.Next() {
				stored[fmt.Sprint(rows.Value(0), rows.Value(1))]++
			}
			require.NoError(t, rows.Err())
			assert.Equal(t, stored, mirror, "%s: %s", mode, step)
		}
	}
}
