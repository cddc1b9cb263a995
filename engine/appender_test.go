package engine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// appending returns an appender that has been given the rows (0), (1), ...
func appending(t testing.TB, conn *engine.Conn, table string, rows int) *engine.Appender {
	appender, err := conn.NewAppender(t.Context(), table)
	require.NoError(t, err)
	for i := range rows {
		require.NoError(t, appender.Append(i))
	}
	return appender
}

func TestAppenderStoresWhatInsertWould(t *testing.T) {
	_, conn := open(t, engine.Options{ManualClock: newYear})
	exec(t, conn, `CREATE TABLE appended (id INT AUTOINCREMENT, "s" TEXT, n NUMBER(30, 2), at TIMESTAMP, o OBJECT, k INT DEFAULT 7, z INT)`,
		"CREATE TABLE inserted LIKE appended")
	appender, err := conn.NewAppender(t.Context(), "public.appended", "n", `"s"`, "at", "o")
	require.NoError(t, err)
	rows := [][]any{
		{1, "a", newYear, json.RawMessage(`{"a": 1}`)},
		{engine.Decimal("1234567890123456789012.345"), 12, "2026-02-03 04:05:06", nil},
		{nil, nil, nil, nil},
		{2.5, true, new(newYear), json.RawMessage(nil)},
		{"3.456", "", nil, json.RawMessage(`{}`)},
	}
	for _, row := range rows {
		require.NoError(t, appender.Append(row...))
	}
	require.NoError(t, appender.Commit())
	appender.Rollback()
	assert.ErrorIs(t, appender.Append(rows[0]...), engine.ErrClosed)
	for _, row := range rows {
		_, err := conn.Exec(t.Context(), `INSERT INTO inserted (n, "s", at, o) VALUES (?, ?, ?, ?)`, row...)
		require.NoError(t, err)
	}
	assert.Equal(t, "5", firstRow(t, conn, "SELECT COUNT(*) FROM (SELECT * FROM appended INTERSECT SELECT * FROM inserted)").Text(0))
}

func TestAppendedRowsAreDurableAndReachDynamicTables(t *testing.T) {
	options := engine.Options{Dir: t.TempDir(), MemoryBudget: 8 << 20}
	db, conn := open(t, options)
	exec(t, conn, "CREATE TABLE t (a INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(a) total FROM t")
	require.NoError(t, appending(t, conn, "t", 100_000).Commit())
	require.NoError(t, appending(t, conn, "t", 0).Commit())
	require.NoError(t, db.Close())
	_, conn = open(t, options)
	exec(t, conn, "ALTER DYNAMIC TABLE d REFRESH")
	assert.Equal(t, "4999950000", firstRow(t, conn, "SELECT total FROM d").Text(0))
}

func TestAppenderAddsAllOrNothing(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a NUMBER(5) NOT NULL)")
	for _, bad := range [][]any{{"x"}, {100000}, {nil}, {newYear}, {struct{}{}}, {1, 2}, {}} {
		appender := appending(t, conn, "t", 5000)
		assert.ErrorContains(t, cmp.Or(appender.Append(bad...), appender.Append(1), appender.Commit()), "row 5001: ", "%v", bad)
		assert.Error(t, appender.Commit())
	}
	appending(t, conn, "t", 5000).Rollback()

	appender := appending(t, conn, "t", 5000)
	exec(t, conn, "SELECT 1")
	assert.ErrorIs(t, appender.Commit(), engine.ErrClosed)

	other := connect(t, db)
	appender = appending(t, other, "t", 5000)
	require.NoError(t, other.Close())
	assert.ErrorIs(t, appender.Commit(), engine.ErrClosed)

	ctx, cancel := context.WithCancel(t.Context())
	appender, err := conn.NewAppender(ctx, "t")
	require.NoError(t, err)
	require.NoError(t, appender.Append(1))
	cancel()
	assert.ErrorIs(t, appender.Commit(), context.Canceled)

	exec(t, conn, "BEGIN")
	require.NoError(t, appending(t, conn, "t", 3).Commit())
	appending(t, conn, "t", 5000).Rollback()
	assert.Equal(t, "3", firstRow(t, conn, "SELECT COUNT(*) FROM t").Text(0))
	exec(t, conn, "ROLLBACK")

	appender = appending(t, conn, "t", 5000)
	exec(t, connect(t, db), "ALTER TABLE t ADD COLUMN b INT")
	assert.ErrorIs(t, appender.Commit(), engine.ErrConflict)

	assert.Equal(t, "0", firstRow(t, conn, "SELECT COUNT(*) FROM t").Text(0))
}

func TestAppenderChecksItsTarget(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT); CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT a FROM t; CREATE USER ann; GRANT SELECT ON t TO public")
	for _, c := range []struct {
		names []string
		kind  error
	}{
		{[]string{"u"}, engine.ErrNotFound},
		{[]string{"t", "b"}, engine.ErrNotFound},
		{[]string{"t", "a", "A"}, engine.ErrInvalid},
		{[]string{"t u"}, engine.ErrInvalid},
		{[]string{"d"}, engine.ErrInvalid},
	} {
		_, err := conn.NewAppender(t.Context(), c.names[0], c.names[1:]...)
		assert.ErrorIs(t, err, c.kind, c.names)
	}
	ann, err := db.ConnectAs("ann")
	require.NoError(t, err)
	_, err = ann.NewAppender(t.Context(), "t")
	assert.ErrorIs(t, err, engine.ErrDenied)
}

func BenchmarkAppend(b *testing.B) {
	_, conn := open(b, engine.Options{Dir: b.TempDir()})
	exec(b, conn, "CREATE TABLE t (id INT, region VARCHAR, amount FLOAT)")
	const rows = 1_000_000
	for b.Loop() {
		appender, err := conn.NewAppender(b.Context(), "t")
		for i := 0; i < rows && err == nil; i++ {
			err = appender.Append(i, "north", 12.5)
		}
		require.NoError(b, err)
		require.NoError(b, appender.Commit())
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}
