package engine_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// In a template, # is a small number, $ a short string and ~ a comparison.
var (
	randomWrites = []string{
		"INSERT INTO t VALUES (#, $, #, #), (#, $, NULL, #)", "INSERT IGNORE INTO t VALUES (#, $, #, #), (#, $, #, #), (#, $, NULL, #)",
		"INSERT INTO t VALUES (#, $, NULL, #), (#, $, NULL, #) ON DUPLICATE KEY UPDATE v = v + 1", "REPLACE INTO t VALUES (#, $, NULL, #)",
		"UPDATE t SET v = v + 1 WHERE a ~ # AND b ~ $", "UPDATE t SET u = # WHERE a = # AND b = $", "UPDATE t SET a = # WHERE a = # AND b = $",
		"DELETE FROM t WHERE a = # AND b ~ $", "DELETE FROM t WHERE u = #",
	}
	randomFilters = []string{
		"x.a ~ #", "x.a ~ # AND x.b ~ $", "x.a ~ # OR x.a ~ # AND x.b ~ $", "x.a IN (#, #) AND x.b IN ($, $)", "x.a NOT IN (#, #)", "x.u ~ # OR x.u IS NULL",
		"x.a ~ #.5", "x.a BETWEEN # AND #", "x.b ~ $", "x.a IS NULL OR x.a <=> #",
	}
	randomReads = []string{
		"SELECT x.a, x.b FROM t x WHERE %s", "SELECT x.a, y.b FROM t x JOIN t y ON y.a = x.v WHERE %s",
		"SELECT /*+ LOOKUP_JOIN(x, y) JOIN_ORDER(x, y) */ x.v, y.a FROM t x JOIN t y ON y.a = x.v / 2 WHERE %s",
		"SELECT x.v, y.v FROM t y LEFT JOIN t x ON x.a = y.u AND x.b = y.b AND (%s)", "SELECT y.a, y.b FROM t y WHERE y.u IN (SELECT x.a FROM t x WHERE %s)",
	}
	placeholder = regexp.MustCompile(`[#$~]`)
)

func fill(random *rand.Rand, template string) string {
	choices := map[string][]string{
		"#": strings.Fields("-2 -1 0 1 2 3 4 5"), "$": strings.Fields("'' 'a' 'ab' 'B' 'é'"), "~": strings.Fields("= <> < <= > >="),
	}
	return placeholder.ReplaceAllStringFunc(template, func(mark string) string { return choices[mark][random.IntN(len(choices[mark]))] })
}

// Writes are compared with package memory's keyed table, and reads with a copy of it that has no index to get wrong.
func TestKeysAgreeWithTheMemoryProvider(t *testing.T) {
	_, conn := open(t, engine.Options{Dialect: engine.MySQL, CheckRefreshes: true})
	provider := memory.NewDBProvider(memory.NewDatabase("m"))
	peer := stockEngine(t, provider, memory.NewSession(sql.NewBaseSession(), provider), "m")
	expect := func(text string) (lines []string) {
		rows, err := peer(text)
		require.NoError(t, err, text)
		for _, row := range rows {
			lines = append(lines, fmt.Sprint([]any(row)))
		}
		return slices.Sorted(slices.Values(lines))
	}
	read := func(text string) (lines []string) {
		rows, err := conn.Query(t.Context(), text)
		require.NoError(t, err, text)
		for rows.Next() {
			row := make([]any, len(rows.Columns()))
			for i := range row {
				row[i] = rows.Value(i)
			}
			lines = append(lines, fmt.Sprint(row))
		}
		require.NoError(t, rows.Err())
		return slices.Sorted(slices.Values(lines))
	}
	const columns = "a INT, b VARCHAR(2), u INT, v INT"
	const create = "CREATE TABLE t (" + columns + ", PRIMARY KEY (a, b), UNIQUE (u))"
	expect(create)
	expect("CREATE TABLE plain (" + columns + ")")
	exec(t, conn, create, "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT b, SUM(v) AS v FROM t GROUP BY b")

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(templates []string) string { return fill(random, templates[random.IntN(len(templates))]) }
	for range 400 {
		write := pick(randomWrites)
		_, want := peer(write)
		_, got := conn.Exec(t.Context(), write)
		require.Equal(t, want == nil, got == nil, "%s: %v, but %v", write, want, got)
		require.Equal(t, expect("SELECT * FROM t"), read("SELECT * FROM t"), write)
		exec(t, conn, "ALTER DYNAMIC TABLE d REFRESH")

		expect("TRUNCATE plain")
		expect("INSERT INTO plain SELECT * FROM t")
		query := fmt.Sprintf(pick(randomReads), pick(randomFilters))
		require.Equal(t, expect(strings.ReplaceAll(query, " t ", " plain ")), read(query), query)
	}
}
