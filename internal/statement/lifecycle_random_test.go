package statement

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var lifeCycleSeeds = flag.Int("lifecycle-seeds", 4, "how many random histories TestRandomLifeCycles runs")

// lifeCycleTable is a dynamic table, and the queries that CREATE OR ALTER may give it.
type lifeCycleTable struct {
	name, header string
	queries      []string
}

var lifeCycleTables = []lifeCycleTable{
	{"star", "", []string{"SELECT * FROM t WHERE v % 3 <> 0"}},
	{"below", "", []string{"SELECT * FROM star"}},
	{"sums", "", []string{"SELECT g, SUM(v) AS s FROM star GROUP BY g", "SELECT g, SUM(v) AS s, COUNT(*) AS n FROM t GROUP BY g"}},
	{"copies", "", []string{"SELECT g FROM t", "SELECT DISTINCT g FROM t", "SELECT g, v FROM star"}},
	{"joined", "", []string{"SELECT k, s FROM below JOIN sums USING (g)"}},
	{"timed", "", []string{"SELECT k, METADATA$ROW_LAST_COMMIT_TIME AS c FROM t"}},
	{"timed_copies", "", []string{"SELECT g, METADATA$ROW_LAST_COMMIT_TIME AS c FROM copies"}},
	{"timed_sums", "", []string{"SELECT g, METADATA$ROW_LAST_COMMIT_TIME AS c FROM sums"}},
	{"frozen", "IMMUTABLE WHERE (k < 3)", []string{"SELECT k, v FROM t", "SELECT k, MAX(v) AS v FROM t GROUP BY k"}},
}

// lifeCycle is one random history of DML, DDL and restarts.
type lifeCycle struct {
	client
	*rand.Rand
	options Options
	// scheduled says that tables are refreshed by their target lag, and not by a statement.
	scheduled bool
	// queries has the present query of each dynamic table, and extras the columns that t has gained.
	queries map[string]string
	extras  []string
	log     []string
}

func TestRandomLifeCycles(t *testing.T) {
	for seed := range uint64(*lifeCycleSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := &lifeCycle{Rand: rand.New(rand.NewPCG(seed, 0)), options: Options{Dir: t.TempDir(), CheckRefreshes: true}, queries: map[string]string{}}
			l.client, l.scheduled = connect(t, open(t, l.options)), seed%2 == 1
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(l.log, ";\n"))
				}
			}()
			// The key is false from the start.
			l.do("CREATE SCHEMA s ROW_TIMESTAMP_DEFAULT = TRUE", "CREATE TABLE t (k INT PRIMARY KEY RELY, g INT, v INT)",
				"INSERT INTO t VALUES (1, 1, 1), (1, 1, 1), (2, 0, 5), (4, 1, 2)")
			for _, table := range lifeCycleTables {
				l.define(table)
			}
			const frozenRows = "SELECT k, v FROM frozen WHERE k < 3"
			frozen := l.rowsOf(frozenRows)
			for range 60 {
				for range 1 + l.IntN(3) {
					pickOne(l, l.write, l.write, l.alterSource, l.alterDynamic, l.interrupt)()
				}
				name := pickOne(l, lifeCycleTables...).name
				l.refresh(name)
				want := l.rowsOf(l.queries[name])
				if name == "frozen" {
					want = l.rowsOf("SELECT * FROM (" + l.queries[name] + ") WHERE k >= 3 UNION ALL " + frozenRows)
				}
				require.Equal(t, want, l.rowsOf("SELECT * FROM "+name), name)
				require.Equal(t, frozen, l.rowsOf(frozenRows))
			}
		})
	}
}

func pickOne[T any](l *lifeCycle, choices ...T) T { return choices[l.IntN(len(choices))] }

// do runs statements, of which one text may hold several.
func (l *lifeCycle) do(texts ...string) {
	l.log = append(l.log, texts...)
	l.run(strings.Split(strings.Join(texts, ";"), ";")...)
}

// rowsOf gives the rows of a query in order, with their names.
func (l *lifeCycle) rowsOf(query string) string {
	return l.run("SELECT OBJECT_CONSTRUCT_KEEP_NULL(*)::VARCHAR FROM (" + query + ") ORDER BY 1")
}

func (l *lifeCycle) define(table lifeCycleTable) {
	l.queries[table.name] = pickOne(l, table.queries...)
	l.do(fmt.Sprintf("CREATE OR ALTER DYNAMIC TABLE %s TARGET_LAG = %s REFRESH_MODE = %s %s AS %s",
		table.name, either(l.scheduled, "'1 hour'", "DOWNSTREAM"), pickOne(l, "AUTO", "INCREMENTAL", "INCREMENTAL", "FULL"), table.header, l.queries[table.name]))
}

func (l *lifeCycle) refresh(name string) {
	if !l.scheduled {
		l.do("ALTER DYNAMIC TABLE " + name + " REFRESH")
		return
	}
	// A clone starts suspended.
	for _, table := range lifeCycleTables {
		l.run("ALTER DYNAMIC TABLE " + table.name + " RESUME")
	}
	l.do("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
}

func (l *lifeCycle) write() {
	k, g, v := l.IntN(8), l.IntN(3), l.IntN(6)
	insert := fmt.Sprintf("INSERT INTO t (k, g, v) VALUES (%d, %d, %d)", k, g, v)
	l.do("ALTER SYSTEM ADVANCE CLOCK BY '1 second'", pickOne(l, insert, insert, insert+";"+insert,
		fmt.Sprintf("UPDATE t SET %s = %d WHERE k = %d", pickOne(l, append([]string{"v", "g"}, l.extras...)...), v, k),
		fmt.Sprintf("DELETE FROM t WHERE k = %d AND g = %d", k, g),
		fmt.Sprintf("INSERT OVERWRITE INTO t SELECT * FROM t WHERE k <> %d", k)))
}

func (l *lifeCycle) alterSource() {
	name := pickOne(l, "x", "y")
	switch i := slices.Index(l.extras, name); {
	case l.IntN(2) == 0:
		l.do(pickOne(l, "CREATE OR REPLACE TABLE t CLONE t", "DROP TABLE t; UNDROP TABLE t",
			"CREATE OR REPLACE TABLE other AS SELECT * FROM t WHERE g > 0; ALTER TABLE t SWAP WITH other",
			"ALTER TABLE t CLUSTER BY (g)", "ALTER TABLE t CLUSTER BY (v, k)",
			"ALTER TABLE t SET ROW_TIMESTAMP = FALSE; ALTER TABLE t SET ROW_TIMESTAMP = TRUE"))
	case i >= 0:
		l.extras = slices.Delete(l.extras, i, i+1)
		l.do("ALTER TABLE t DROP COLUMN " + name)
	default:
		l.extras = append(l.extras, name)
		l.do("ALTER TABLE t ADD COLUMN " + name + " INT" + pickOne(l, "", " DEFAULT 7"))
	}
}

func (l *lifeCycle) alterDynamic() {
	table := pickOne(l, lifeCycleTables...)
	if len(table.queries) > 1 && l.IntN(2) == 0 {
		l.define(table)
		return
	}
	key := "g"
	if slices.Contains([]string{"joined", "timed", "frozen"}, table.name) {
		key = "k"
	}
	l.do(strings.NewReplacer("@", table.name, "#", "DYNAMIC TABLE").Replace(pickOne(l,
		"CREATE OR REPLACE # @ CLONE @", "DROP # @; UNDROP # @", "ALTER # @ RENAME TO away; ALTER # away RENAME TO @",
		"CREATE # twin CLONE @; ALTER # @ SWAP WITH twin; DROP # twin",
		"ALTER # @ CLUSTER BY ("+key+")", "ALTER # @ DROP CLUSTERING KEY",
		"ALTER # @ SET ROW_TIMESTAMP = FALSE; ALTER # @ SET ROW_TIMESTAMP = TRUE")))
}

// interrupt does what concerns all the tables at once.
func (l *lifeCycle) interrupt() {
	if l.IntN(4) > 0 {
		l.do(pickOne(l, "ALTER SYSTEM ADVANCE CLOCK BY '2 days'", "ALTER SYSTEM ADVANCE CLOCK BY '15 days'",
			"DROP SCHEMA s; UNDROP SCHEMA s; USE SCHEMA s", "CREATE OR REPLACE SCHEMA s CLONE s"))
		return
	}
	require.NoError(l.t, l.instance.Close())
	l.client, l.log = connect(l.t, open(l.t, l.options)), append(l.log, "-- restart")
	l.do("USE SCHEMA s")
}
