package syntax

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pretty(t *testing.T, script string, options PrettyOptions) string {
	t.Helper()
	got, err := Pretty(script, options)
	require.NoError(t, err)
	return got
}

func TestPretty(t *testing.T) {
	const script = `-- Totals.
create dynamic table totals target_lag='1 minute' warehouse=w immutable where (k<1) cluster by (k) as select region, -- where sold
sum(amount*2) as total, v:Key.from::int as k, a+b, case when amount>100 then 'large' else 'small' end as size
from orders o left join (select * from r) x on o.id=x.id
/* recent */
where day between 1 and 31 and region<>'a long name of a place' group by all; show   tables;
.mode csv
insert into t values(1,'a')
`
	const want = `-- Totals.
CREATE DYNAMIC TABLE totals
  TARGET_LAG = '1 minute'
  WAREHOUSE = w
  IMMUTABLE WHERE (k < 1)
  CLUSTER BY (k) AS
SELECT
  region, -- where sold
  SUM(amount * 2) AS total,
  v:Key.from::INT AS k,
  a+b,
  CASE
    WHEN amount > 100 THEN 'large'
    ELSE 'small'
  END AS size
FROM orders o
LEFT JOIN (
  SELECT *
  FROM r
) x ON o.id = x.id
/* recent */
WHERE day BETWEEN 1 AND 31
  AND region <> 'a long name of a place'
GROUP BY ALL;
show   tables;
.mode csv
INSERT INTO t
VALUES (1, 'a')
`
	assert.Equal(t, want, pretty(t, script, PrettyOptions{Width: 50}))
	_, err := Pretty("SELECT 1;\nSELECT FROM", PrettyOptions{})
	assert.ErrorContains(t, err, "line 2, column 8")
}

func TestHoisting(t *testing.T) {
	hoist := func(query string) string {
		return strings.Join(strings.Fields(pretty(t, query, PrettyOptions{Width: 80, Hoist: true})), " ")
	}
	for query, want := range map[string]string{
		"SELECT * FROM (SELECT * FROM (SELECT a FROM t)) AS x":       "WITH subquery_1 AS ( SELECT a FROM t ), x AS ( SELECT * FROM subquery_1 ) SELECT * FROM x",
		"SELECT * FROM (SELECT a FROM t) t":                          "WITH subquery_1 AS ( SELECT a FROM t ) SELECT * FROM subquery_1 t",
		"WITH c AS (SELECT * FROM (SELECT 1) x (a)) SELECT * FROM c": "WITH subquery_1 AS ( SELECT 1 ), c AS ( SELECT * FROM subquery_1 x (a) ) SELECT * FROM c",
		"INSERT INTO u SELECT * FROM (SELECT /* one */ 1) /* c */ x": "INSERT INTO u WITH subquery_1 AS ( SELECT /* one */ 1 ) SELECT * FROM subquery_1 /* c */ x",
	} {
		assert.Equal(t, want, hoist(query))
	}
	for _, bound := range []string{
		"SELECT * FROM t, LATERAL ( SELECT t.a ) x",
		"SELECT * FROM t WHERE EXISTS ( SELECT * FROM ( SELECT t.a ) )",
		"WITH c AS ( SELECT 1 UNION ALL SELECT * FROM ( SELECT * FROM c ) ) SELECT * FROM c",
		"SELECT ? FROM ( SELECT ? )",
	} {
		assert.Equal(t, bound, hoist(bound))
	}
}

func TestMeaningSeesWhatMatters(t *testing.T) {
	for _, pair := range [][2]string{{"SELECT a+b", "SELECT a + b"}, {"SELECT v:a AS x", "SELECT v:A AS x"}, {"SELECT 1 x", "SELECT 2 x"}} {
		a, err := Parse(pair[0])
		require.NoError(t, err)
		b, err := Parse(pair[1])
		require.NoError(t, err)
		assert.NotEqual(t, meaning(a, hoisted{}), meaning(b, hoisted{}), pair)
	}
}

// Each statement of the suites is laid out as it is, and with a comment after every token.
func TestLayoutKeepsMeaningAndComments(t *testing.T) {
	suites, checked := os.DirFS("../../sqltests/testdata"), 0
	files, err := fs.Glob(suites, "*/*.slt")
	require.NoError(t, err)
	for _, file := range files {
		content, err := fs.ReadFile(suites, file)
		require.NoError(t, err)
		for record := range strings.SplitSeq(string(content), "\n\n") {
			record, _, _ = strings.Cut(record, "\n----")
			for isHeader := true; isHeader; {
				isHeader = strings.HasPrefix(record, "#")
				_, record, _ = strings.Cut(record, "\n")
			}
			if statement, err := Parse(record); err != nil || len(record) > 2000 || strings.Contains(record, ";") {
				continue
			} else if _, known := mainQuery(statement); !known {
				continue
			}
			checkLayout(t, record)
			var commented strings.Builder
			for i, token := range tokenize(record) {
				commented.WriteString(record[token.start:token.end] + []string{" /* § */ ", " -- §\n", "\n-- §\n"}[i%3])
			}
			checkLayout(t, commented.String())
			checked++
		}
	}
	assert.Greater(t, checked, 1000)
}

func checkLayout(t *testing.T, text string) {
	statement, err := Parse(text)
	if err != nil {
		return // Some tokens may not be parted by a comment.
	}
	laidOut := newLayout(text, statement, 40).statement()
	again, err := Parse(laidOut)
	require.NoError(t, err, laidOut)
	require.Equal(t, meaning(statement, hoisted{}), meaning(again, hoisted{}), "%s\n%s", text, laidOut)
	require.Equal(t, strings.Count(text, "§"), strings.Count(laidOut, "§"), laidOut)
	if !strings.Contains(text, "§") {
		require.Equal(t, laidOut, newLayout(laidOut, again, 40).statement())
	}
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "SELECT 1; -- done": true, ".help": true, "SELECT 1": false, "SELECT ';": false, "SELECT 1; /*": false, "SELECT t\n.a": false,
	} {
		assert.Equal(t, want, IsComplete(text), text)
	}
}
