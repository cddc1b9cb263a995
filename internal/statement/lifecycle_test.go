package statement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/refresh"
)

// afterRestart runs statements on a new database, and connects to it again once it has been closed.
func afterRestart(t *testing.T, texts ...string) client {
	options := Options{Dir: t.TempDir(), CheckRefreshes: true}
	first := open(t, options)
	connect(t, first).run(texts...)
	require.NoError(t, first.Close())
	return connect(t, open(t, options))
}

func (c client) idOf(name string) catalog.ID {
	object, err := c.instance.Catalog().Resolve(c.Context(), catalog.KindTable, []string{name})
	require.NoError(c.t, err)
	return object.ID
}

// refreshed refreshes a dynamic table, and returns the record of that.
func (c client) refreshed(name string) refresh.Record {
	records, err := c.instance.refresher.Refresh(c.t.Context(), c.idOf(name))
	require.NoError(c.t, err)
	return records[len(records)-1]
}

func TestUndropAfterRestart(t *testing.T) {
	c := afterRestart(t, "CREATE SCHEMA s", "CREATE TABLE t AS "+numbers(100),
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(v) AS n FROM t", "DELETE FROM t WHERE k < 10", "DROP SCHEMA s")
	c.fails(sqlerr.NotFound, "SELECT * FROM s.d")
	assert.Equal(t, "100", c.run("UNDROP SCHEMA s", "USE SCHEMA s", "SELECT n FROM d"))
	assert.Equal(t, refresh.Incremental, c.refreshed("D").Action)
	assert.Equal(t, "90", c.run("SELECT n FROM d"))
}

func TestDroppedRowsAreFreedAfterRetention(t *testing.T) {
	c := connect(t, open(t, Options{}))
	c.run("CREATE TABLE t AS " + numbers(10))
	id := c.idOf("T")
	stored := func() bool {
		snapshot := c.instance.store.Snapshot()
		defer snapshot.Close()
		_, exists := snapshot.Table(uint64(id))
		return exists
	}
	c.run("CREATE OR REPLACE TABLE t (k INT)", "ALTER SYSTEM ADVANCE CLOCK BY '23 hours'")
	assert.True(t, stored())
	c.run("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'")
	assert.False(t, stored())
}

func TestCloneKeepsFrozenRowsAndTimestampsAfterRestart(t *testing.T) {
	c := afterRestart(t, "CREATE TABLE t AS "+numbers(10),
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM ROW_TIMESTAMP = TRUE IMMUTABLE WHERE (k < 4) AS SELECT k FROM t",
		"CREATE DYNAMIC TABLE twin CLONE d", "DROP DYNAMIC TABLE d", "TRUNCATE TABLE t")
	assert.Equal(t, refresh.Reinitialize, c.refreshed("TWIN").Action)
	assert.Equal(t, "4 4", c.run("SELECT COUNT(*), COUNT(METADATA$ROW_LAST_COMMIT_TIME) FROM twin"))
}

func TestStarGainsAColumnWithoutReadingItsSourceAgain(t *testing.T) {
	c := afterRestart(t, "CREATE TABLE t AS "+numbers(5000), "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT * FROM t",
		"ALTER TABLE t ADD COLUMN x INT", "INSERT INTO t VALUES (-1, 1, 7)")
	assert.EqualValues(t, 1, c.refreshed("D").RowsRead)
	assert.Equal(t, "5001 7", c.run("SELECT COUNT(*), SUM(x) FROM d"))
}

func TestCreateOrAlterTakesEffectAfterRestart(t *testing.T) {
	c := afterRestart(t, "CREATE TABLE t AS "+numbers(10), "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT v FROM t GROUP BY v",
		"CREATE OR ALTER DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT v, COUNT(*) AS n FROM t GROUP BY v")
	assert.Equal(t, "1 0", c.run("SELECT COUNT(v), COUNT(n) FROM d"))
	assert.Equal(t, "1 10", c.run("ALTER DYNAMIC TABLE d REFRESH", "SELECT * FROM d"))
}

func TestOnlyRowsThatDifferAfterAReloadEnterThePlan(t *testing.T) {
	const reload = "INTO t SELECT SEQ4() AS k, 1 FROM TABLE(GENERATOR(ROWCOUNT => 3001))"
	for name, texts := range map[string][]string{"overwrite": {"INSERT OVERWRITE " + reload}, "truncate": {"TRUNCATE t", "INSERT " + reload}} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, open(t, Options{}))
			c.run("CREATE TABLE t AS "+numbers(3000), "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT MAX(k) AS k FROM t",
				"CREATE DYNAMIC TABLE counted TARGET_LAG = DOWNSTREAM AS SELECT COUNT(*) AS n FROM t")
			c.run(texts...)
			assert.EqualValues(t, 1, c.refreshed("D").RowsRead)
			assert.EqualValues(t, 1, c.refreshed("COUNTED").RowsRead)
			assert.Equal(t, "3000 3001", c.run("SELECT k, n FROM d, counted"))
		})
	}
}

func TestUndropNeedsOwnershipAndBringsGrantsBack(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("DROP DYNAMIC TABLE total", "GRANT SELECT ON pay TO analyst", "DROP TABLE pay", "GRANT CREATE TABLE ON SCHEMA public TO analyst")
	ann.fails(sqlerr.NotFound, "UNDROP DYNAMIC TABLE total")
	ann.fails(sqlerr.Denied, "UNDROP TABLE pay")
	assert.Equal(t, "CREATE TABLE", root.run("SHOW GRANTS TO ROLE analyst", `SELECT "privilege" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`))
	assert.Equal(t, "PAY", ann.run("SHOW TABLES HISTORY", `SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`))
	root.run("UNDROP TABLE pay")
	assert.Equal(t, "10", ann.run("SELECT amount FROM pay"))

	ann.run("CREATE TABLE own (a INT)", "DROP TABLE own", "UNDROP TABLE own", "DROP TABLE own")
	root.run("REVOKE CREATE TABLE ON SCHEMA public FROM analyst")
	ann.fails(sqlerr.Denied, "UNDROP TABLE own")
}

func TestANewRoleOfTheSameNameDoesNotOwnWhatWasDropped(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("GRANT OWNERSHIP ON pay TO analyst", "DROP TABLE pay", "DROP ROLE analyst",
		"CREATE ROLE analyst", "GRANT ROLE analyst TO USER ann", "GRANT CREATE TABLE ON SCHEMA public TO analyst")
	ann.fails(sqlerr.NotFound, "UNDROP TABLE pay")
}

func TestCreateOrAlterSetsAPasswordAndKeepsOneLeftOut(t *testing.T) {
	root, _ := withAnalyst(t)
	root.run("CREATE OR ALTER USER ann PASSWORD = 'secret'", "CREATE OR ALTER USER ann EMAIL = 'a@b'")
	hash, _ := root.instance.PasswordHash("ann")
	assert.Equal(t, access.HashPassword("secret"), hash)
}

func TestACloneCopiesGrantsOnlyWhenAsked(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("GRANT SELECT ON pay TO analyst", "GRANT SELECT ON DYNAMIC TABLE total TO analyst", "CREATE DYNAMIC TABLE hidden CLONE total",
		"CREATE DYNAMIC TABLE shared CLONE total COPY GRANTS", "CREATE TABLE paid CLONE pay COPY GRANTS")
	ann.fails(sqlerr.NotFound, "SELECT * FROM hidden")
	assert.Equal(t, "10 10", ann.run("SELECT n, amount FROM shared, paid"))
}

func TestCreateOrAlterViewKeepsItsGrantsAndItsReaders(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("GRANT SELECT ON VIEW seen TO analyst", "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT id FROM seen",
		"CREATE OR ALTER VIEW seen AS SELECT id FROM pay")
	assert.Equal(t, refresh.NoData, root.refreshed("D").Action)
	root.run("CREATE OR ALTER VIEW seen AS SELECT amount AS id FROM pay")
	assert.Equal(t, refresh.Reinitialize, root.refreshed("D").Action)
	assert.Equal(t, "10", root.run("SELECT id FROM d"))
	assert.Equal(t, "10", ann.run("SELECT id FROM seen"))
}
