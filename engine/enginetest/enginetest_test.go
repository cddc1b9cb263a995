package enginetest_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/engine/enginetest"
)

const pipeline = `
	CREATE TABLE sales (region VARCHAR, amount NUMBER(10, 2));
	CREATE DYNAMIC TABLE totals TARGET_LAG = '1 minute' AS SELECT region, SUM(amount) total FROM sales GROUP BY region`

// recorder is a test that keeps its failures.
type recorder struct {
	failures []string
	cleanups []func()
}

func (*recorder) Helper()            {}
func (r *recorder) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

// failuresOf runs a test, with its clean-up.
func failuresOf(test func(t enginetest.TB)) string {
	r := &recorder{}
	var running sync.WaitGroup
	running.Go(func() { test(r) })
	running.Wait()
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return strings.Join(r.failures, "\n")
}

func TestAssertRows(t *testing.T) {
	const two = "SELECT * FROM VALUES (1, 'a'), (2, NULL)"
	for _, c := range []struct {
		query string
		rows  []string
		pass  bool
	}{
		{two, []string{"2|NULL", " 1  |  a"}, true},
		{two, []string{"1 | a"}, false},
		{two, []string{"1 | a", "1 | a", "2 | NULL"}, false},
		{two, nil, false},
		{two + " WHERE FALSE", nil, true},
		{two + " ORDER BY 1 DESC", []string{"2 | NULL", "1 | a"}, true},
		{two + " ORDER BY 1 DESC", []string{"1 | a", "2 | NULL"}, false},
		{"(" + two + " ORDER BY ALL DESC)", []string{"1 | a", "2 | NULL"}, false},
		{"SELECT 'NULL'", []string{"NULL"}, false},
		{"SELECT 'a '", []string{"a"}, false},
		{"SELECT 'a | b'", []string{"a | b"}, false},
		{`SELECT 'NULL', '', 'a ', 'a|b', 'a\nb', TO_VARIANT('v')`, []string{`"NULL" | "" | "a " | "a\x7cb" | "a\nb" | "v"`}, true},
	} {
		failures := failuresOf(func(t enginetest.TB) { enginetest.New(t).AssertRows(c.query, c.rows...) })
		assert.Equal(t, c.pass, failures == "", "%s %q: %s", c.query, c.rows, failures)
	}
}

func TestAssertModeSaysWhy(t *testing.T) {
	failures := failuresOf(func(t enginetest.TB) {
		db := enginetest.New(t, pipeline, `CREATE SCHEMA other;
			CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM AS SELECT RANDOM() r FROM public.sales`)
		db.AssertMode("public.totals", "INCREMENTAL")
		db.AssertMode("dyntab.other.totals", "FULL")
		db.AssertMode("totals", "INCREMENTAL")
		db.AssertMode("total_", "FULL")
	})
	assert.Regexp(t, `^the refresh mode of TOTALS is FULL, not INCREMENTAL: .*RANDOM.*\nthere is no dynamic table TOTAL_$`, failures)
}

func TestHelpersWorkInTheMySQLDialect(t *testing.T) {
	db := enginetest.New(t, pipeline, "ALTER SESSION SET DIALECT = 'MYSQL'", `INSERT INTO sales VALUES ("north", 1)`)
	db.Advance(time.Minute)
	db.AssertRows("SELECT * FROM `totals`", "north | 1.00")
	db.Exec("DELETE FROM sales LIMIT 1")
	db.Refresh("totals")
	db.AssertRows("SELECT * FROM totals")
	db.AssertMode("public.totals", "INCREMENTAL")
}

func TestAFailedStatementStopsTheTest(t *testing.T) {
	for want, step := range map[string]func(*enginetest.DB){
		"in: SELECT 1 / 0":   func(db *enginetest.DB) { db.Exec("SELECT 1 / 0") },
		"division by zero":   func(db *enginetest.DB) { db.AssertRows("SELECT 1 / 0") },
		"does not exist":     func(db *enginetest.DB) { db.Refresh("totals", "missing") },
		"whole milliseconds": func(db *enginetest.DB) { db.Advance(time.Microsecond) },
	} {
		assert.Contains(t, failuresOf(func(inner enginetest.TB) {
			step(enginetest.New(inner, pipeline))
			t.Error("the test went on after", want)
		}), want)
	}
}

func TestHundredsRunAtOnceAndLeakNoGoroutine(t *testing.T) {
	const databases = 300
	require.Empty(t, failuresOf(func(t enginetest.TB) { enginetest.New(t, pipeline) }), "starting what the whole process shares")
	before := runtime.NumGoroutine()
	var opened, finished sync.WaitGroup
	opened.Add(databases)
	for i := range databases {
		finished.Go(func() {
			assert.Empty(t, failuresOf(func(inner enginetest.TB) {
				db := func() *enginetest.DB {
					defer opened.Done()
					return enginetest.New(inner, pipeline)
				}()
				opened.Wait()
				_, err := db.SQL().Exec("INSERT INTO sales VALUES ('north', ?)", i)
				assert.NoError(t, err)
				db.AssertRows("SELECT * FROM totals")
				db.Advance(time.Minute)
				db.AssertRows("SELECT * FROM totals", fmt.Sprintf("north | %d.00", i))

				// All of these are left for the clean-up.
				_, err = db.Conn.Subscribe("totals", engine.FromBeginning)
				assert.NoError(t, err)
				_, err = db.Conn.NewAppender(t.Context(), "sales")
				assert.NoError(t, err)
				_, err = db.SQL().Query("SELECT * FROM sales")
				assert.NoError(t, err)
			}))
		})
	}
	finished.Wait()
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= before+1 }, time.Minute, time.Millisecond, "one is the poll's own")
}

// BenchmarkNew opens a database, runs a statement and closes it.
func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		require.Empty(b, failuresOf(func(t enginetest.TB) { enginetest.New(t, "SELECT 1") }))
	}
}
