package engine_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// endless gives rows for longer than any test reads them.
const endless = "SELECT SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func open(t testing.TB, options engine.Options) (*engine.DB, *engine.Conn) {
	db, err := engine.Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db, connect(t, db)
}

func connect(t testing.TB, db *engine.DB) *engine.Conn {
	conn, err := db.Connect()
	require.NoError(t, err)
	return conn
}

func exec(t testing.TB, conn *engine.Conn, statements ...string) {
	for _, text := range statements {
		_, err := conn.Exec(t.Context(), text)
		require.NoError(t, err, text)
	}
}

// firstRow returns rows that stand on the first row of a query.
func firstRow(t testing.TB, conn *engine.Conn, text string, args ...any) *engine.Rows {
	rows, err := conn.Query(t.Context(), text, args...)
	require.NoError(t, err, text)
	require.True(t, rows.Next(), "%s: %v", text, rows.Err())
	return rows
}

func drain(rows *engine.Rows) error {
	for more := true; more; {
		more = rows.Next()
	}
	return rows.Err()
}

func TestValuesAndTheirText(t *testing.T) {
	_, conn := open(t, engine.Options{})
	noon := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		expression string
		value      any
		text       string
	}{
		{"NULL", nil, "NULL"},
		{"TRUE", true, "true"},
		{"-7", int64(-7), "-7"},
		{"12.5::NUMBER(10, 2)", engine.Decimal("12.50"), "12.50"},
		{"9223372036854775807 + 1", engine.Decimal("9223372036854775808"), "9223372036854775808"},
		{"1000000::FLOAT", 1e6, "1000000"},
		{"'1e21'::FLOAT", 1e21, "1e+21"},
		{"'-inf'::FLOAT", math.Inf(-1), "-inf"},
		{"'é'", "é", "é"},
		{"X'00ff'", []byte{0, 255}, "00FF"},
		{"'2026-01-31'::DATE", noon.Add(-12 * time.Hour), "2026-01-31"},
		{"'12:00:00.25'::TIME", time.Date(1970, 1, 1, 12, 0, 0, 25e7, time.UTC), "12:00:00.25"},
		{"'2026-01-31 12:00:00'::TIMESTAMP", noon, "2026-01-31 12:00:00"},
		{"{'b': [1, 'x'], 'a': 1.5}", json.RawMessage(`{"a":1.5,"b":[1,"x"]}`), `{"a":1.5,"b":[1,"x"]}`},
	} {
		rows := firstRow(t, conn, "SELECT "+c.expression)
		assert.Equal(t, c.value, rows.Value(0), c.expression)
		assert.Equal(t, c.text, rows.Text(0), c.expression)
		assert.Equal(t, c.value == nil, rows.IsNull(0), c.expression)
	}
	assert.Equal(t,
		[]engine.Column{{Name: "A", Type: "NUMBER", Precision: 10, Scale: 2}, {Name: "b", Type: "VARCHAR", Length: 3}},
		firstRow(t, conn, `SELECT 1::NUMBER(10, 2) AS a, 'x'::VARCHAR(3) AS "b"`).Columns())
}

func TestParameters(t *testing.T) {
	_, conn := open(t, engine.Options{})
	type level uint8
	for _, c := range []struct {
		arg  any
		text string
	}{
		{nil, "NULL"},
		{(*int)(nil), "NULL"},
		{sql.NullString{}, "NULL"},
		{sql.NullInt64{Int64: 4, Valid: true}, "4"},
		{level(3), "3"},
		{uint64(math.MaxUint64), "18446744073709551615"},
		{float32(0.5), "0.5"},
		{new(engine.Decimal("-0.050")), "-0.050"},
		{"it's", "it's"},
		{[]byte("A"), "41"},
		{json.RawMessage(`{"a": [1]}`), `{"a":[1]}`},
		{time.Date(2026, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600)), "2026-01-31 12:00:00 +0100"},
	} {
		assert.Equal(t, c.text, firstRow(t, conn, "SELECT ?", c.arg).Text(0))
	}
	for _, bad := range []any{struct{}{}, "\xff", engine.Decimal("x"), json.RawMessage("{")} {
		_, err := conn.Query(t.Context(), "SELECT ?", bad)
		assert.ErrorIs(t, err, engine.ErrData)
		assert.ErrorContains(t, err, "parameter 1")
	}
}

func TestEveryArgumentMustBeUsed(t *testing.T) {
	_, conn := open(t, engine.Options{})
	assert.Equal(t, "b a b", firstRow(t, conn, "SELECT :y || ' ' || :X || ' ' || :y", sql.Named("x", "a"), sql.Named("y", "b")).Text(0))
	_, err := conn.Exec(t.Context(), "SELECT ?", 1, 2)
	assert.EqualError(t, err, "the statement has no parameter for argument 2")
	_, err = conn.Exec(t.Context(), "SELECT 1", sql.Named("x", 1))
	assert.EqualError(t, err, "the statement has no parameter for the argument named x")
}

func TestExecRunsAScriptUpToItsFirstFailure(t *testing.T) {
	_, conn := open(t, engine.Options{})
	result, err := conn.Exec(t.Context(), "CREATE TABLE t (a TEXT); INSERT INTO t VALUES (';'), ('');\nSELECT b FROM t; DELETE FROM t")
	assert.ErrorContains(t, err, "line 2, column 8")
	assert.EqualValues(t, 2, result.RowsAffected)
	_, err = conn.Exec(t.Context(), "DELETE FROM t; INSERT INTO t VALUES (?)", "x")
	assert.ErrorIs(t, err, engine.ErrInvalid)
	assert.Equal(t, "2", firstRow(t, conn, "SELECT COUNT(*) FROM t").Text(0))
}

func TestAFailedScheduledRefreshIsLogged(t *testing.T) {
	var log strings.Builder
	_, conn := open(t, engine.Options{ManualClock: newYear, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	exec(t, conn, "CREATE TABLE t (a INT)", "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT 1 / a AS b FROM t")
	assert.Empty(t, log.String())
	exec(t, conn, "INSERT INTO t VALUES (0)", "ALTER SYSTEM ADVANCE CLOCK BY '1 minute'")
	assert.Regexp(t, `level=WARN msg="a refresh failed" table=D error=.*division by zero`, log.String())
}

func TestErrorsHaveKindsAndPlaces(t *testing.T) {
	_, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)")
	for text, kind := range map[string]error{
		"SELECT :missing":            engine.ErrNotFound,
		"SELECT FROM":                engine.ErrSyntax,
		"SET NAMES":                  engine.ErrSyntax,
		"SELECT * FROM u":            engine.ErrNotFound,
		"CREATE TABLE t (a INT)":     engine.ErrExists,
		"SELECT 1 / 0":               engine.ErrData,
		"CREATE SHARE s":             engine.ErrUnsupported,
		"SET @@time_zone = '+02:00'": engine.ErrUnsupported,
	} {
		_, err := conn.Exec(t.Context(), text)
		assert.ErrorIs(t, err, kind, text)
	}
	_, err := conn.Exec(t.Context(), "\nSELECT b FROM t")
	known, ok := errors.AsType[*engine.Error](err)
	require.True(t, ok)
	assert.Equal(t, [2]int{2, 8}, [2]int{known.Position.Line, known.Position.Column})
}

func TestClosingAConnRollsBack(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)", "BEGIN")
	result, err := conn.Exec(t.Context(), "INSERT INTO t VALUES (1), (2)")
	require.NoError(t, err)
	assert.EqualValues(t, 2, result.RowsAffected)
	require.NoError(t, conn.Close())
	require.NoError(t, conn.Close())
	_, err = conn.Exec(t.Context(), "COMMIT")
	assert.ErrorIs(t, err, engine.ErrClosed)
	assert.Equal(t, "0", firstRow(t, connect(t, db), "SELECT COUNT(*) FROM t").Text(0))
}

func TestReopeningKeepsRowsAndClock(t *testing.T) {
	options := engine.Options{Dir: t.TempDir(), ManualClock: newYear}
	db, conn := open(t, options)
	exec(t, conn, "CREATE TABLE t AS SELECT 1 AS a",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT SUM(a) AS total FROM t",
		"INSERT INTO t VALUES (2)", "ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
	require.NoError(t, db.Close())
	_, err := db.Connect()
	assert.ErrorIs(t, err, engine.ErrClosed)

	_, conn = open(t, options)
	exec(t, conn, "ALTER DYNAMIC TABLE d REFRESH")
	rows := firstRow(t, conn, "SELECT total, CURRENT_TIMESTAMP FROM d")
	assert.Equal(t, []string{"3", "2026-01-01 01:00:00"}, []string{rows.Text(0), rows.Text(1)})
}

func TestRowsThatAreCutShortSaySo(t *testing.T) {
	db, conn := open(t, engine.Options{})
	rows := firstRow(t, conn, endless)
	assert.NoError(t, rows.Close())
	assert.False(t, rows.Next())

	rows = firstRow(t, conn, endless)
	exec(t, conn, "SELECT 1")
	assert.ErrorIs(t, drain(rows), engine.ErrClosed)

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := conn.Query(ctx, endless)
	require.NoError(t, err)
	cancel()
	assert.ErrorIs(t, drain(rows), context.Canceled)

	id := firstRow(t, conn, "SELECT CONNECTION_ID()").Text(0)
	rows = firstRow(t, conn, endless)
	exec(t, connect(t, db), "KILL QUERY "+id)
	assert.ErrorIs(t, drain(rows), context.Canceled)

	rows = firstRow(t, conn, endless)
	done := make(chan error)
	go func() { done <- drain(rows) }()
	require.NoError(t, db.Close())
	assert.Error(t, <-done)
}

func TestConnectionChatter(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "SET NAMES utf8mb4;", "SET @@autocommit = 1", "SET @x = 7")
	assert.Equal(t, int64(7), firstRow(t, conn, "SELECT @x").Value(0))
	assert.Equal(t, "DYNTAB", firstRow(t, conn, "SELECT DATABASE()").Text(0))
	assert.Equal(t, "utf8mb4", firstRow(t, conn, "SHOW VARIABLES LIKE 'character_set_client'").Text(1))
	assert.Equal(t, "utf8mb4", firstRow(t, conn, "SHOW COLLATION LIKE 'utf8mb4_bin'").Text(1))
	exec(t, conn, "SHOW ENGINES", "SHOW CHARACTER SET", "SHOW PLUGINS", "SHOW STATUS", "SHOW WARNINGS", "SHOW PROCESSLIST")

	victim := connect(t, db)
	exec(t, conn, "KILL "+firstRow(t, victim, "SELECT CONNECTION_ID()").Text(0))
	_, err := victim.Exec(t.Context(), "SELECT 1")
	assert.ErrorIs(t, err, engine.ErrClosed)
}

func TestConcurrentConnections(t *testing.T) {
	const writers, inserts = 4, 25
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT COUNT(*) AS n FROM t")
	var group sync.WaitGroup
	for range writers {
		writer := connect(t, db)
		group.Go(func() {
			for i := range inserts {
				_, err := writer.Exec(t.Context(), "INSERT INTO t VALUES (?)", i)
				assert.NoError(t, err)
				_, err = writer.Exec(t.Context(), "ALTER DYNAMIC TABLE d REFRESH")
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	assert.Equal(t, fmt.Sprint(writers*inserts), firstRow(t, conn, "SELECT n FROM d").Text(0))
}

func BenchmarkSmallestStatement(b *testing.B) {
	_, conn := open(b, engine.Options{})
	b.ReportAllocs()
	for b.Loop() {
		exec(b, conn, "COMMIT")
	}
}
