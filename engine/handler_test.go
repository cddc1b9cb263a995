package engine_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// tally is an aggregate that gives 1000 for each row, NULL or not, and adds the values.
type tally struct{ total int64 }

func weigh(args []any) int64 {
	x, _ := args[0].(int64)
	return 1000 + x
}

func (t *tally) Accumulate(_ context.Context, args []any) error {
	t.total += weigh(args)
	return nil
}

func (t *tally) State() ([]byte, error) { return binary.AppendVarint(nil, t.total), nil }

func (t *tally) Merge(state []byte) error {
	total, _ := binary.Varint(state)
	t.total += total
	return nil
}

func (t *tally) Finish() (any, error) { return t.total, nil }

type retractingTally struct{ tally }

func (t *retractingTally) Retract(_ context.Context, args []any) error {
	if t.total -= weigh(args); t.total < 0 {
		return errors.New("retracted a row that the state never had")
	}
	return nil
}

// numbering gives each row its number, and each partition minus its size.
type numbering struct{ rows int }

func (n *numbering) Process(_ context.Context, _ []any, emit func(...any) error) error {
	n.rows++
	return emit(n.rows)
}

func (n *numbering) EndPartition(_ context.Context, emit func(...any) error) error {
	return emit(-n.rows)
}

type echoing struct{}

func (echoing) Process(_ context.Context, args []any, emit func(...any) error) error {
	return emit(args...)
}

func frameMedian(_ context.Context, frame [][]any, _ int) (any, error) {
	var values []float64
	for _, row := range frame {
		if x, is := row[0].(float64); is {
			values = append(values, x)
		}
	}
	if slices.Sort(values); len(values) == 0 {
		return nil, nil
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, nil
}

// withHandlers opens a database that has a Go function of each kind.
func withHandlers(t *testing.T, options engine.Options) *engine.Conn {
	options.ManualClock, options.Handlers = newYear, map[string]engine.Handler{
		"tally":      engine.AggregateFunc(func() engine.Aggregator { return &tally{} }),
		"retracting": engine.AggregateFunc(func() engine.Aggregator { return &retractingTally{} }),
		"numbering":  engine.TableFunc{New: func() engine.Processor { return &numbering{} }},
		"median":     engine.WindowFunc(frameMedian),
		"echo": engine.TableFunc{
			New:     func() engine.Processor { return echoing{} },
			Columns: func(args []engine.Column, _ []any) ([]engine.Column, error) { return args, nil },
		},
	}
	_, conn := open(t, options)
	exec(t, conn,
		"CREATE AGGREGATE FUNCTION tally(x INT) RETURNS INT LANGUAGE GO IMMUTABLE HANDLER = 'tally'",
		"CREATE AGGREGATE FUNCTION strict_tally(x INT) RETURNS INT LANGUAGE GO STRICT IMMUTABLE HANDLER = 'tally'",
		"CREATE AGGREGATE FUNCTION retracting(x INT) RETURNS INT LANGUAGE GO IMMUTABLE HANDLER = 'retracting'",
		"CREATE FUNCTION numbering(x INT) RETURNS TABLE (n INT) LANGUAGE GO IMMUTABLE HANDLER = 'numbering'",
		"CREATE FUNCTION echo(...) RETURNS TABLE () LANGUAGE GO IMMUTABLE HANDLER = 'echo'",
		"CREATE WINDOW FUNCTION frame_median(x FLOAT) RETURNS FLOAT LANGUAGE GO IMMUTABLE HANDLER = 'median'")
	return conn
}

func textRows(t *testing.T, conn *engine.Conn, query string) (all []string) {
	rows, err := conn.Query(t.Context(), query)
	require.NoError(t, err, query)
	for width := len(rows.Columns()); rows.Next(); {
		cells := make([]any, width)
		for i := range cells {
			cells[i] = rows.Text(i)
		}
		all = append(all, fmt.Sprint(cells))
	}
	require.NoError(t, rows.Err(), query)
	slices.Sort(all)
	return all
}

// callsOfRefresh makes a change, refreshes d, and returns how often that called each method.
func callsOfRefresh(t *testing.T, conn *engine.Conn, change string) []string {
	exec(t, conn, change, "ALTER DYNAMIC TABLE d REFRESH")
	return textRows(t, conn, "SELECT method, calls FROM TABLE(GET_QUERY_HANDLER_STATS())")
}

const hundredThousand = "CREATE TABLE t AS SELECT id, id % 4 AS g, id AS x FROM (SELECT SEQ4() AS id FROM TABLE(GENERATOR(ROWCOUNT => 100000)))"

func TestAFunctionRunsOnlyForChangedRowsThatAreNotFrozen(t *testing.T) {
	// The second key can fail, so the region's test cannot move below the select list.
	for _, key := range []string{"id", "(id || '')::INT"} {
		var calls, frozenCalls atomic.Int64
		score := func(_ context.Context, args []any) (any, error) {
			if calls.Add(1); args[0].(int64) < 50_000 {
				frozenCalls.Add(1)
			}
			return args[1].(int64) * 2, nil
		}
		_, conn := open(t, engine.Options{ManualClock: newYear, Handlers: map[string]engine.Handler{"score": engine.ScalarFunc(score)}})
		exec(t, conn, hundredThousand, "CREATE FUNCTION score(id INT, x INT) RETURNS INT LANGUAGE GO IMMUTABLE HANDLER = 'score'",
			"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM IMMUTABLE WHERE (k < 50000) AS SELECT "+key+" AS k, score(id, x) AS score FROM t")
		require.EqualValues(t, 100_000, calls.Swap(0))
		frozenCalls.Store(0)

		exec(t, conn, "UPDATE t SET x = 1 WHERE id % 5000 = 7", "ALTER DYNAMIC TABLE d REFRESH")
		assert.LessOrEqual(t, calls.Load(), int64(20), key)
		assert.Equal(t, []string{"[10 50007]"}, textRows(t, conn, "SELECT COUNT(*), MIN(k) FROM d WHERE score = 2 AND k > 1"))

		exec(t, conn, "CREATE OR REPLACE FUNCTION score(id INT, x INT) RETURNS INT LANGUAGE GO IMMUTABLE HANDLER = 'score'")
		assert.Contains(t, callsOfRefresh(t, conn, "SELECT 1"), "[call 50000]", key)
		assert.Zero(t, frozenCalls.Load(), key)
	}
}

func TestAnAggregateDoesOnlyTheWorkThatAChangeNeeds(t *testing.T) {
	for function, onDelete := range map[string]string{"tally": "[Accumulate 25000]", "retracting": "[Retract 1]"} {
		conn := withHandlers(t, engine.Options{})
		exec(t, conn, hundredThousand, "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT g, "+function+"(x) AS v FROM t GROUP BY g")
		assert.Equal(t, []string{"[Accumulate 1]", "[Finish 1]", "[Merge 1]", "[New 1]", "[State 1]"}, callsOfRefresh(t, conn, "INSERT INTO t VALUES (-1, 0, 5)"))
		assert.Contains(t, callsOfRefresh(t, conn, "DELETE FROM t WHERE id = 8"), onDelete)
		exec(t, conn, "DELETE FROM t WHERE g = 1 AND id > 100", "ALTER DYNAMIC TABLE d REFRESH")
		assert.Equal(t, textRows(t, conn, "SELECT g, 1000 * COUNT(*) + SUM(x) FROM t GROUP BY g"), textRows(t, conn, "SELECT * FROM d"))
	}
}

func TestATableFunctionRunsOnlyTouchedPartitions(t *testing.T) {
	conn := withHandlers(t, engine.Options{})
	exec(t, conn, hundredThousand, "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT id, n FROM t, TABLE(numbering(x) OVER (PARTITION BY FLOOR(id / 10)))")
	assert.Equal(t, []string{"[EndPartition 1]", "[New 1]", "[Process 9]"}, callsOfRefresh(t, conn, "DELETE FROM t WHERE id = 55"))
}

func TestHandlersAgreeWithBuiltInFunctions(t *testing.T) {
	const builtIn = "1000 * COUNT(*) + COALESCE(SUM(x), 0)"
	pairs := [][2]string{
		{"SELECT g, tally(x) a, retracting(x) b FROM t GROUP BY g", "SELECT g, " + builtIn + " a, a FROM t GROUP BY g"},
		{"SELECT tally(x) a, MAX(x) m, retracting(x) b FROM t WHERE g = 0", "SELECT " + builtIn + " a, MAX(x), a FROM t WHERE g = 0"},
		{"SELECT g, tally(x) a FROM t GROUP BY ROLLUP (g)", "SELECT g, " + builtIn + " FROM t GROUP BY ROLLUP (g)"},
		{"SELECT g, strict_tally(x) a, tally(g) b FROM t GROUP BY g", "SELECT g, 1000 * COUNT(x) + COALESCE(SUM(x), 0), 1000 * COUNT(*) + COALESCE(SUM(g), 0) FROM t GROUP BY g"},
		{"SELECT g, tally(DISTINCT x) a, retracting(DISTINCT x) b FROM t GROUP BY g", "SELECT g, " + builtIn + " a, a FROM (SELECT DISTINCT g, x FROM t) GROUP BY g"},
		{"SELECT id, (SELECT tally(x) FROM t WHERE g = o.x) a FROM t o", "SELECT id, (SELECT " + builtIn + " FROM t WHERE g = o.x) FROM t o"},
		{"SELECT id, tally(x) OVER (PARTITION BY g) a FROM t", "SELECT id, SUM(1000 + COALESCE(x, 0)) OVER (PARTITION BY g) FROM t"},
		{
			"SELECT id, frame_median(x) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) a FROM t",
			"SELECT id, MEDIAN(x::FLOAT) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM t",
		},
		{
			"SELECT id, g, n FROM t, TABLE(numbering(x) OVER (PARTITION BY g ORDER BY id DESC))",
			"SELECT id, g, ROW_NUMBER() OVER (PARTITION BY g ORDER BY id DESC) FROM t UNION ALL SELECT NULL, g, -COUNT(*) FROM t GROUP BY g",
		},
		{"SELECT e.* FROM t, TABLE(echo(id, half => x / 2)) e", "SELECT id, x / 2 FROM t"},
	}
	conn, random := withHandlers(t, engine.Options{}), rand.New(rand.NewPCG(1, 2))
	exec(t, conn, "CREATE TABLE t (id INT, g INT, x INT)")
	for i, pair := range pairs {
		exec(t, conn, fmt.Sprintf("CREATE DYNAMIC TABLE d%d TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS %s", i, pair[0]))
	}
	for step := range 40 {
		for i := range random.IntN(4) {
			exec(t, conn, fmt.Sprintf("INSERT INTO t SELECT %d, NULLIF(%d, 3), NULLIF(%d, 5)", 1000*random.IntN(9)+4*step+i, random.IntN(4), random.IntN(6)))
		}
		exec(t, conn, fmt.Sprintf("DELETE FROM t WHERE id %% 17 = %d OR g = %d", random.IntN(17), random.IntN(20)),
			fmt.Sprintf("UPDATE t SET x = 1 WHERE id %% 7 = %d", random.IntN(7)))
		for i, pair := range pairs {
			exec(t, conn, fmt.Sprintf("ALTER DYNAMIC TABLE d%d REFRESH", i))
			want := textRows(t, conn, pair[1])
			require.Equal(t, want, textRows(t, conn, pair[0]), pair[0])
			require.Equal(t, want, textRows(t, conn, fmt.Sprintf("SELECT * FROM d%d", i)), pair[0])
		}
	}
	assert.Empty(t, textRows(t, conn, "SELECT name FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 10000)) WHERE refresh_action = 'REINITIALIZE'"))
}

func TestAWindowFunctionTakesAPartitionLargerThanMemory(t *testing.T) {
	conn := withHandlers(t, engine.Options{Dir: t.TempDir(), MemoryBudget: 4 << 20})
	exec(t, conn, hundredThousand)
	// The padding is 20 MB. Each median but the first two is the value before.
	assert.Equal(t, []string{"[99998 20000000]"}, textRows(t, conn, `SELECT COUNT_IF(m = x - 1), SUM(LENGTH(padding))
		FROM (SELECT x, padding, frame_median(x) OVER (ORDER BY id ROWS 2 PRECEDING) AS m FROM (SELECT *, LPAD(id, 200, '-') AS padding FROM t))`))
}

func TestATableKeepsItsRowsWhileItsHandlerIsNotRegistered(t *testing.T) {
	double := engine.ScalarFunc(func(_ context.Context, args []any) (any, error) { return 2 * args[0].(int64), nil })
	with := engine.Options{Dir: t.TempDir(), ManualClock: newYear, Handlers: map[string]engine.Handler{"double": double}}
	db, conn := open(t, with)
	exec(t, conn, "CREATE TABLE t AS SELECT 1 AS x", "CREATE FUNCTION twice(x INT) RETURNS INT LANGUAGE GO IMMUTABLE HANDLER = 'double'",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT twice(x) AS y FROM t", "INSERT INTO t VALUES (2)")
	require.NoError(t, db.Close())

	db, conn = open(t, engine.Options{Dir: with.Dir, ManualClock: newYear})
	_, err := conn.Exec(t.Context(), "ALTER DYNAMIC TABLE d REFRESH")
	require.ErrorContains(t, err, "function TWICE: the Go handler 'double' is not registered")
	assert.Equal(t, []string{"[2]"}, textRows(t, conn, "SELECT * FROM d"))
	require.NoError(t, db.Close())

	_, conn = open(t, with)
	assert.Equal(t, []string{"[call 1]"}, callsOfRefresh(t, conn, "SELECT 1"))
	assert.Equal(t, []string{"[2]", "[4]"}, textRows(t, conn, "SELECT * FROM d"))
}

func TestABadGoHandlerFailsOnlyItsStatement(t *testing.T) {
	errShelf := errors.New("no such shelf")
	bad := engine.ScalarFunc(func(_ context.Context, args []any) (any, error) {
		if args[0] == "fail" {
			return nil, errShelf
		}
		return map[string]any{"struct": struct{}{}, "text": "many"}[args[0].(string)], nil
	})
	_, conn := open(t, engine.Options{Handlers: map[string]engine.Handler{"bad": bad, "echo": engine.TableFunc{New: func() engine.Processor { return echoing{} }}}})
	exec(t, conn, "CREATE FUNCTION bad(how STRING) RETURNS INT LANGUAGE GO HANDLER = 'bad'",
		"CREATE FUNCTION narrow(a INT, b INT) RETURNS TABLE (a INT) LANGUAGE GO HANDLER = 'echo'")
	for statement, want := range map[string]string{
		"SELECT bad(NULL)":                  "function BAD: the handler panicked",
		"SELECT bad('struct')":              "unsupported type",
		"SELECT bad('text')":                "result is no NUMBER",
		"SELECT * FROM TABLE(narrow(1, 2))": "a row of 2 values, but the function has 1 columns",
		"CREATE AGGREGATE FUNCTION f(x INT) RETURNS INT LANGUAGE GO HANDLER = 'bad'": "declared as an aggregate",
		"CREATE FUNCTION f() RETURNS TABLE () LANGUAGE GO HANDLER = 'echo'":          "has no Columns",
	} {
		_, err := conn.Exec(t.Context(), statement)
		require.ErrorContains(t, err, want, statement)
	}
	_, err := conn.Exec(t.Context(), "SELECT bad('fail')")
	require.ErrorIs(t, err, errShelf)
	exec(t, conn, "SELECT bad('nothing')")
}

func TestCancellingStopsJavaScriptThatLoops(t *testing.T) {
	const loop = "for (;;) try { for (;;); } catch (e) {}"
	_, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE FUNCTION spin() RETURNS INT LANGUAGE JAVASCRIPT IMMUTABLE AS '"+loop+"'",
		"CREATE FUNCTION lazy() RETURNS OBJECT LANGUAGE JAVASCRIPT AS 'return {get a() {"+loop+"}}'",
		"CREATE FUNCTION spin_rows() RETURNS TABLE (a INT) LANGUAGE JAVASCRIPT AS '{processRow() {"+loop+"}}'",
		"CREATE PROCEDURE spin() RETURNS INT LANGUAGE JAVASCRIPT AS 'for (;;) try { snowflake.execute({sqlText: `SELECT spin()`}) } catch (e) {}'")
	for _, statement := range []string{
		"SELECT spin()", "SELECT lazy()", "SET v = spin()", "SELECT * FROM TABLE(spin_rows())", "CALL spin()",
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT spin() AS x",
		"CREATE FUNCTION f() RETURNS TABLE (a INT) LANGUAGE JAVASCRIPT AS '{a: (() => {" + loop + "})()}'",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := conn.Exec(ctx, statement)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded, statement)
		exec(t, conn, "SELECT 1")
	}
}

func ExampleScalarFunc() {
	area := engine.ScalarFunc(func(_ context.Context, args []any) (any, error) {
		return args[0].(float64) * args[1].(float64), nil
	})
	db, err := engine.Open(engine.Options{Handlers: map[string]engine.Handler{"area": area}})
	if err != nil {
		panic(err)
	}
	defer func() { _ = db.Close() }()
	conn, err := db.Connect()
	if err != nil {
		panic(err)
	}
	ctx := context.Background()
	_, err = conn.Exec(ctx, "CREATE FUNCTION IF NOT EXISTS area(w FLOAT, h FLOAT DEFAULT 1) RETURNS FLOAT LANGUAGE GO STRICT IMMUTABLE HANDLER = 'area'")
	if err != nil {
		panic(err)
	}
	rows, err := conn.Query(ctx, "SELECT area(h => 2, w => 1.5)")
	if err != nil {
		panic(err)
	}
	for rows.Next() {
		fmt.Println(rows.Value(0))
	}
	// Output: 3
}
