package engine_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

func openSQL(t *testing.T, source, script string) *sql.DB {
	db, err := sql.Open("dyntab", source)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Exec(script)
	require.NoError(t, err)
	return db
}

func scalar(t *testing.T, db *sql.DB, query string) (text string) {
	require.NoError(t, db.QueryRow(query).Scan(&text))
	return text
}

func begin(t *testing.T, db *sql.DB, statements ...string) *sql.Tx {
	tx, err := db.Begin()
	require.NoError(t, err)
	for _, text := range statements {
		_, err := tx.Exec(text)
		require.NoError(t, err, text)
	}
	return tx
}

func TestDriverDataSources(t *testing.T) {
	dir := t.TempDir()
	first := openSQL(t, dir, "CREATE TABLE t AS SELECT 7 a")
	_, err := sql.Open("dyntab", dir)
	assert.ErrorContains(t, err, dir, "the folder is in use")
	require.NoError(t, first.Close())
	assert.Equal(t, "7", scalar(t, openSQL(t, dir, "SELECT 1"), "SELECT a FROM t"))

	for _, source := range []string{"", ":memory:", ":memory:"} {
		db := openSQL(t, source, "CREATE TABLE t AS SELECT 7 a")
		db.SetMaxIdleConns(0)
		assert.Equal(t, "7", scalar(t, db, "SELECT a FROM t"), "the database outlasts its connections")
	}
	_, err = sql.Open("dyntab", dir+"?cache=shared")
	assert.ErrorIs(t, err, engine.ErrInvalid)
}

func TestDriverValuesAndColumnTypes(t *testing.T) {
	db := openSQL(t, "", "CREATE TABLE t (b BOOLEAN, i INT, n NUMBER(30, 2), f FLOAT, s VARCHAR(3), x BINARY(2), d DATE, v VARIANT)")
	insert, err := db.Prepare("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
	require.NoError(t, err)
	given := []any{true, int64(-7), engine.Decimal("1234567890123456789012.50"), 0.5, "é", []byte{0, 255}, newYear, json.RawMessage(`{"a":[1]}`)}
	for _, row := range [][]any{given, make([]any, len(given))} {
		result, err := insert.Exec(row...)
		require.NoError(t, err)
		affected, err := result.RowsAffected()
		require.NoError(t, err)
		assert.EqualValues(t, 1, affected)
	}

	rows, err := db.Query("SELECT * FROM t ORDER BY i")
	require.NoError(t, err)
	types, err := rows.ColumnTypes()
	require.NoError(t, err)
	var described []string
	var own, suggested []any
	for i, column := range types {
		precision, scale, _ := column.DecimalSize()
		length, _ := column.Length()
		described = append(described, fmt.Sprint(column.Name(), " ", column.DatabaseTypeName(), " ", precision, scale, length))
		own = append(own, reflect.New(reflect.TypeOf(given[i])).Interface())
		suggested = append(suggested, reflect.New(column.ScanType()).Interface())
	}
	assert.Equal(t, []string{
		"B BOOLEAN 0 0 0", "I NUMBER 38 0 0", "N NUMBER 30 2 0", "F FLOAT 0 0 0", "S VARCHAR 0 0 3", "X BINARY 0 0 2", "D DATE 0 0 0", "V VARIANT 0 0 0",
	}, described)
	require.True(t, rows.Next())
	require.NoError(t, rows.Scan(suggested...))
	require.NoError(t, rows.Scan(own...))
	for i, pointer := range own {
		assert.Equal(t, given[i], reflect.ValueOf(pointer).Elem().Interface())
	}
	require.True(t, rows.Next())
	assert.NoError(t, rows.Scan(suggested...), "the suggested types hold NULL")
	assert.False(t, rows.Next())
	assert.NoError(t, rows.Err())

	var exact sql.Null[engine.Decimal]
	require.NoError(t, db.QueryRow("SELECT :n + 1", sql.Named("n", 4)).Scan(&exact))
	assert.Equal(t, engine.Decimal("5"), exact.V)
	assert.Error(t, db.QueryRow("SELECT 'x'").Scan(&exact))
}

func TestDriverTransactions(t *testing.T) {
	db := openSQL(t, "", "CREATE TABLE t (a INT)")
	const all = "SELECT LISTAGG(a, ' ') WITHIN GROUP (ORDER BY a) FROM t"

	tx := begin(t, db, "INSERT INTO t VALUES (1)")
	_, err := tx.Exec("INSERT INTO t VALUES (1 / 0)")
	assert.ErrorIs(t, err, engine.ErrData)
	assert.Empty(t, scalar(t, db, all))
	require.NoError(t, tx.Commit())
	assert.Equal(t, "1", scalar(t, db, all))

	require.NoError(t, begin(t, db, "INSERT INTO t VALUES (2); CREATE TABLE u (a INT); INSERT INTO t VALUES (3)").Rollback())
	assert.Equal(t, "1 2", scalar(t, db, all), "DDL commits what came before it, and no more")

	tx = begin(t, db, "ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE", "INSERT INTO t VALUES (4)")
	_, err = tx.Exec("INSERT INTO t VALUES (1 / 0)")
	assert.Error(t, err)
	_, err = tx.Exec("INSERT INTO t VALUES (5)")
	assert.ErrorContains(t, err, "the transaction was ended")
	assert.ErrorIs(t, tx.Commit(), engine.ErrData)
	assert.Equal(t, "1 2", scalar(t, db, all))

	_, err = db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	assert.ErrorIs(t, err, engine.ErrUnsupported)

	for _, text := range []string{"DELETE FROM t", "DROP TABLE t"} {
		tx, err = db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
		require.NoError(t, err)
		_, err = tx.ExecContext(t.Context(), text)
		assert.ErrorContains(t, err, "READ ONLY")
		require.NoError(t, tx.Rollback())
	}
}

func TestDriverWritesWhileItReads(t *testing.T) {
	db := openSQL(t, "", "CREATE TABLE t AS SELECT SEQ4() a FROM TABLE(GENERATOR(ROWCOUNT => 10000))")
	tx := begin(t, db)
	rows, err := tx.Query("SELECT a FROM t")
	require.NoError(t, err)
	read := 0
	for ; rows.Next(); read++ {
		if read%1000 == 0 {
			_, err := tx.Exec("INSERT INTO t VALUES (-1)")
			require.NoError(t, err)
		}
	}
	require.NoError(t, rows.Err())
	assert.Equal(t, 10000, read)

	rows, err = tx.Query(endless)
	require.NoError(t, err)
	_, err = tx.Exec("DELETE FROM t")
	assert.ErrorIs(t, err, engine.ErrLimit)
	require.NoError(t, rows.Close())
	require.NoError(t, tx.Commit())
	assert.Equal(t, "10010", scalar(t, db, "SELECT COUNT(*) FROM t"))
}

func TestDriverSurvivesCancelledAndKilledStatements(t *testing.T) {
	db := openSQL(t, "", "CREATE TABLE t (a INT)")
	db.SetMaxOpenConns(1)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := db.ExecContext(ctx, "INSERT INTO t "+endless)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	_, _ = db.Exec("KILL " + scalar(t, db, "SELECT CONNECTION_ID()"))
	assert.Equal(t, "0", scalar(t, db, "SELECT COUNT(*) FROM t"))
}

func TestDriverConcurrentTransactions(t *testing.T) {
	db := openSQL(t, "", "CREATE TABLE t AS SELECT 0::INT n")
	var group sync.WaitGroup
	for range 40 {
		group.Go(func() {
			if tx, err := db.Begin(); assert.NoError(t, err) {
				_, err = tx.Exec("UPDATE t SET n = n + ?", 1)
				assert.NoError(t, err)
				assert.NoError(t, tx.Commit())
			}
		})
	}
	group.Wait()
	assert.Equal(t, "40", scalar(t, db, "SELECT n FROM t"))
}

func TestDriverInTheMySQLDialect(t *testing.T) {
	db := openSQL(t, "", "SELECT 1;; -- nothing more")
	db.SetMaxOpenConns(1)
	_, err := db.Exec(`ALTER SESSION SET DIALECT = 'MYSQL';
		CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, s TEXT);
		# a comment; with a semicolon
		INSERT INTO t (s) VALUES ("a\";b"), ('c');
		DELETE FROM t # not all; just one
		WHERE s = 'c'; # done`)
	require.NoError(t, err)
	assert.Equal(t, `a";b`, scalar(t, db, "SELECT GROUP_CONCAT(s) FROM t"))

	tx := begin(t, db)
	result, err := tx.Exec("INSERT INTO t (s) VALUES (?)", "d")
	require.NoError(t, err)
	id, err := result.LastInsertId()
	require.NoError(t, err)
	assert.EqualValues(t, 3, id)
	require.NoError(t, tx.Rollback())
	assert.Equal(t, "1", scalar(t, db, "SELECT COUNT(*) FROM t"))
}
