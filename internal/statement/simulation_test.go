package statement

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/refresh"
)

var simulations = flag.Uint64("simulations", 6, "number of seeds that the scheduler is simulated with")

// openSimulated opens a database on the real clock, which inside a synctest bubble
// is simulated. Its function WORK(n, x) calls work(n), and returns x.
func openSimulated(t *testing.T, options Options, work func(n int64) error) *Instance {
	options.Library = library.Standard().Clone()
	options.Library.Define("WORK", func(name string, args []expr.Expr) (expr.Expr, error) {
		return expr.Boxed(name, args, args[1].ResultType(), expr.Immutable, func(_ *expr.Env, values []vector.Value) (vector.Value, error) {
			return values[1], work(values[0].Int.Int64())
		}), nil
	})
	instance, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, instance.Close()) })
	return instance
}

// state returns what is stored of a dynamic table's refreshes, oldest first.
func (c client) state(name string) (refresh.Progress, []refresh.Record) {
	snapshot := c.instance.store.Snapshot()
	defer snapshot.Close()
	progress, _, errProgress := refresh.ProgressOf(snapshot, c.idOf(name))
	records, errHistory := refresh.History(snapshot, c.idOf(name))
	require.NoError(c.t, errors.Join(errProgress, errHistory))
	slices.Reverse(records)
	return progress, records
}

// simulated is a table of the model. It holds one number: the sum of its inputs, or of its writes if it has none.
type simulated struct {
	name   string
	inputs []*simulated
	writes []time.Time
	// lag is 0 for DOWNSTREAM, and floor the longest lag at or above the table.
	lag, floor time.Duration
	// A refresh that has work takes between half of duration and all of it. latency adds the upstreams'.
	duration, latency time.Duration
	broken            atomic.Bool
}

func (s *simulated) valueAt(when time.Time) int {
	value, _ := slices.BinarySearchFunc(s.writes, when, time.Time.Compare)
	for _, input := range s.inputs {
		value += input.valueAt(when)
	}
	return value
}

// blocked reports whether the table, or one that it reads, is broken.
func (s *simulated) blocked() bool {
	return s.broken.Load() || slices.ContainsFunc(s.inputs, (*simulated).blocked)
}

type simulation struct {
	client
	random         *rand.Rand
	sources, nodes []*simulated
}

func (s *simulation) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(s.random.Int64N(int64(high-low)))).Truncate(time.Millisecond)
}

// addNode creates a table with a lag that can be met: at best, lag peaks at twice the latency.
func (s *simulation) addNode() {
	n := &simulated{name: fmt.Sprint("D", len(s.nodes)), duration: s.between(time.Second, time.Second<<(1+s.random.IntN(5)))}
	var branches []string
	for candidates := slices.Concat(s.sources, s.nodes); len(n.inputs) == 0 || s.random.IntN(3) == 0; {
		input := candidates[s.random.IntN(len(candidates))]
		n.inputs, branches = append(n.inputs, input), append(branches, "SELECT v FROM "+input.name)
		n.latency, n.floor = max(n.latency, input.latency), max(n.floor, input.floor)
	}
	n.latency += n.duration
	lag := "DOWNSTREAM"
	if s.random.IntN(4) > 0 {
		n.lag = max(n.floor, tightLag(3*n.latency))
		if s.random.IntN(3) == 0 {
			n.lag = max(n.floor, s.between(3*n.latency, 10*n.latency))
		}
		n.floor, lag = n.lag, fmt.Sprintf("'%d milliseconds'", n.lag.Milliseconds())
	}
	s.nodes = append(s.nodes, n)
	s.run(fmt.Sprintf("CREATE DYNAMIC TABLE %s TARGET_LAG = %s REFRESH_MODE = %s AS SELECT WORK(%d, COALESCE(SUM(v), 0)) AS v FROM (%s)",
		n.name, lag, either(s.random.IntN(3) == 0, "FULL", "INCREMENTAL"), len(s.nodes)-1, strings.Join(branches, " UNION ALL ")))
}

// tightLag returns the first lag from a given one on that has room for some period only if refreshes take no time.
func tightLag(least time.Duration) time.Duration {
	period := 3 * time.Second
	for period*9/8 < least {
		period *= 2
	}
	return period * 9 / 8
}

// work is called once by a full refresh, and twice by an incremental one: for the old sum and the new.
func (s *simulation) work(i int64) error {
	n := s.nodes[i]
	jitter := time.Duration(time.Now().UnixMicro()%1000) * n.duration / 4000
	time.Sleep((n.duration/4 + jitter).Truncate(time.Microsecond))
	if n.broken.Load() {
		return errors.New("out of order")
	}
	return nil
}

// pass lets time go by, writing to the sources at a given rate and checking the tables.
func (s *simulation) pass(span time.Duration, writesInTen int, checkLag bool) {
	for end := time.Now().Add(span); time.Now().Before(end); {
		// The odd microsecond keeps a write from sharing its time with a tick.
		time.Sleep(s.between(time.Second, span/20) + time.Microsecond)
		synctest.Wait()
		for _, source := range s.sources {
			if s.random.IntN(10) < writesInTen {
				s.write(source)
			}
		}
		for _, n := range s.nodes {
			dataTimestamp := s.dataTimestamp(n)
			require.Equal(s.t, fmt.Sprint(n.valueAt(dataTimestamp)), s.run("SELECT v FROM "+n.name), "%s at %s", n.name, dataTimestamp)
		}
	}
	for _, n := range s.nodes {
		if checkLag && n.lag > 0 && !n.blocked() {
			s.checkLag(n, span)
		}
	}
}

func (s *simulation) dataTimestamp(n *simulated) time.Time {
	snapshot := s.instance.store.Snapshot()
	defer snapshot.Close()
	progress, _, err := refresh.ProgressOf(snapshot, s.idOf(n.name))
	require.NoError(s.t, err)
	return progress.DataTimestamp
}

// fail breaks a table for a while. It and those below it must stand still, and the others keep their lags.
func (s *simulation) fail(broken *simulated, span time.Duration) {
	since := time.Now()
	broken.broken.Store(true)
	defer broken.broken.Store(false)
	for _, source := range s.sources {
		s.write(source)
	}
	s.pass(span, 10, true)
	for _, n := range s.nodes {
		require.False(s.t, n.blocked() && s.dataTimestamp(n).After(since), "%s went on below the broken %s", n.name, broken.name)
	}
	_, records := s.state(broken.name)
	failures := slices.DeleteFunc(records, func(r refresh.Record) bool { return r.State != refresh.Failed || r.End.Before(since) })
	require.LessOrEqual(s.t, len(failures), refresh.FailureLimit, broken.name)
	require.True(s.t, broken.lag == 0 || len(failures) > 0, "%s never failed", broken.name)
}

func (s *simulation) write(source *simulated) {
	source.writes = append(source.writes, time.Now())
	s.run("INSERT INTO " + source.name + " VALUES (1)")
}

// checkLag makes sure that the lag was within its target throughout the last span.
func (s *simulation) checkLag(n *simulated, span time.Duration) {
	_, records := s.state(n.name)
	var dataTimestamp time.Time
	for _, record := range append(records, refresh.Record{State: refresh.Succeeded, End: time.Now()}) {
		if record.State != refresh.Succeeded {
			continue
		}
		end := record.End
		if record.Period > 0 {
			end = record.FirstTick
			require.LessOrEqual(s.t, record.Period, n.lag, n.name)
		}
		if time.Since(end) < span {
			require.LessOrEqual(s.t, end.Sub(dataTimestamp), n.lag, "%s, with a latency of %s, at %s", n.name, n.latency, end)
		}
		dataTimestamp = record.DataTimestamp
	}
}

func TestSimulatedGraphsMeetTheirLagsAndEqualTheirQueries(t *testing.T) {
	for seed := range *simulations {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { simulate(t, seed) }) })
	}
}

func simulate(t *testing.T, seed uint64) {
	const size = 8
	s := &simulation{random: rand.New(rand.NewPCG(seed, 0))}
	var ready atomic.Bool
	s.client = connect(t, openSimulated(t, Options{}, func(n int64) error {
		if !ready.Load() {
			return nil
		}
		return s.work(n)
	}))
	for i := range 3 {
		s.sources = append(s.sources, &simulated{name: fmt.Sprint("T", i)})
		s.run(fmt.Sprintf("CREATE TABLE T%d (v INT)", i))
	}
	span := time.Minute
	for range size {
		s.addNode()
		span = max(span, 2*s.nodes[len(s.nodes)-1].lag)
	}
	ready.Store(true)

	// The scheduler knows what a refresh takes only once it has seen one.
	s.pass(span, 10, false)
	s.pass(span, 10, true)
	s.pass(span, 1, true)
	s.pass(span, 0, true)

	broken := s.nodes[s.random.IntN(size)]
	s.fail(broken, span)
	s.pass(span, 5, false)
	s.run("ALTER DYNAMIC TABLE " + broken.name + " RESUME")
	s.pass(span, 5, false)
	s.pass(span, 5, true)
}

func TestSlowTableNeitherOverlapsItselfNorStarvesItsUpstream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		var slow atomic.Bool
		c := connect(t, openSimulated(t, Options{}, func(int64) error {
			defer running.Add(-1)
			if assert.EqualValues(t, 1, running.Add(1)); slow.Load() {
				time.Sleep(10 * time.Minute)
			}
			return nil
		}))
		c.run("CREATE TABLE t AS SELECT 0::INT AS v", "CREATE DYNAMIC TABLE fast TARGET_LAG = '1 minute' AS SELECT MAX(v) AS v FROM t",
			"CREATE DYNAMIC TABLE slow TARGET_LAG = '1 minute' REFRESH_MODE = FULL AS SELECT WORK(0, v) AS v FROM fast")
		slow.Store(true)
		for i := 1; i <= 11; i++ {
			c.run(fmt.Sprintf("INSERT INTO t VALUES (%d)", i))
			time.Sleep(time.Minute + time.Millisecond)
			require.Equal(t, fmt.Sprint(i), c.run("SELECT v FROM fast"))
		}
		time.Sleep(time.Minute)
		// The first refresh ran from 00:48 to 10:48, and read FAST as it was when it began.
		assert.Equal(t, "1", c.run("SELECT v FROM slow"))
		assert.Equal(t, "EXECUTING 1 SKIPPED 12 SUCCEEDED 2", c.run(
			"SELECT state, COUNT(*) FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'slow')) GROUP BY 1 ORDER BY 1"))
	})
}

func TestManySlowTablesLeaveRoomForAQuickOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slow atomic.Bool
		c := connect(t, openSimulated(t, Options{}, func(int64) error {
			if slow.Load() {
				time.Sleep(time.Hour)
			}
			return nil
		}))
		c.run("CREATE TABLE t AS SELECT 0::INT AS v")
		for i := range 50 {
			c.run(fmt.Sprintf("CREATE DYNAMIC TABLE slow%d TARGET_LAG = '1 minute' AS SELECT WORK(0, v) AS v FROM t", i))
		}
		c.run("CREATE DYNAMIC TABLE quick TARGET_LAG = '1 minute' AS SELECT MAX(v) AS v FROM t")
		slow.Store(true)
		c.run("INSERT INTO t VALUES (1)")
		time.Sleep(time.Minute)
		assert.Equal(t, "1", c.run("SELECT v FROM quick"))
	})
}

func TestIdleTablesOnTheRealClockNeverSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		instance := openSimulated(t, Options{}, nil)
		c := connect(t, instance)
		c.run("CREATE TABLE t (v INT)", "CREATE DYNAMIC TABLE a TARGET_LAG = DOWNSTREAM AS SELECT v FROM t",
			"CREATE DYNAMIC TABLE b TARGET_LAG = '1 minute' AS SELECT v FROM a")
		before := instance.store.Stats()
		time.Sleep(time.Hour + time.Second)
		assert.Equal(t, before, instance.store.Stats())
		progress, _ := c.state("B")
		assert.Equal(t, time.Second, time.Since(progress.DataTimestamp))
	})
}
