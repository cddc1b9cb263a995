package enginetest

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/dyntab/dyntab/engine"
)

// TB is the part of testing.TB that the package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// DB is a test's database. Call its methods from the test's goroutine.
type DB struct {
	// Engine is the database itself, and Conn the session that the methods use.
	Engine *engine.DB
	Conn   *engine.Conn

	t TB
}

// New opens a database, and runs the scripts in it.
func New(t TB, scripts ...string) *DB {
	t.Helper()
	opened, err := engine.Open(engine.Options{ManualClock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), CheckRefreshes: true})
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() {
		if err := opened.Close(); err != nil {
			t.Errorf("closing the database: %v", err)
		}
	})
	db := &DB{Engine: opened, t: t}
	if db.Conn, err = opened.Connect(); err != nil {
		t.Fatalf("%v", err)
	}
	for _, script := range scripts {
		db.Exec(script)
	}
	return db
}

// SQL returns a new database/sql handle on the database, for the code under test. It closes when the test ends.
func (db *DB) SQL() *sql.DB {
	handle := sql.OpenDB(db.Engine.Connector())
	db.t.Cleanup(func() {
		if err := handle.Close(); err != nil {
			db.t.Errorf("closing the sql.DB: %v", err)
		}
	})
	return handle
}

// Exec runs a statement with its arguments, or a script of several.
func (db *DB) Exec(text string, args ...any) {
	db.t.Helper()
	_, err := db.Conn.Exec(context.Background(), text, args...)
	db.check(text, err)
}

// Advance moves the clock by a whole number of milliseconds, and runs all that falls due on the way.
// A scheduled refresh that fails does not fail the test: it goes in the table's history, as on the real clock.
func (db *DB) Advance(by time.Duration) {
	db.t.Helper()
	if by < 0 || by%time.Millisecond != 0 {
		db.t.Fatalf("cannot advance the clock by %v: it moves forward, by whole milliseconds", by)
	}
	db.Exec(fmt.Sprintf("ALTER SYSTEM ADVANCE CLOCK BY '%d milliseconds'", by.Milliseconds()))
}

// Refresh refreshes dynamic tables and those upstream of them, at one data timestamp.
func (db *DB) Refresh(table string, more ...string) {
	db.t.Helper()
	db.Exec("ALTER DYNAMIC TABLE " + strings.Join(append([]string{table}, more...), ", ") + " REFRESH")
}

// query calls visit on each row, and returns the columns.
func (db *DB) query(text string, visit func(*engine.Rows, []engine.Column)) []engine.Column {
	db.t.Helper()
	rows, err := db.Conn.Query(context.Background(), text)
	db.check(text, err)
	columns := rows.Columns()
	for rows.Next() {
		visit(rows, columns)
	}
	db.check(text, rows.Err())
	return columns
}

func (db *DB) check(text string, err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatalf("%v\nin: %s", err, text)
	}
}
