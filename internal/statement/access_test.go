package statement

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// withAnalyst returns root and ann, whose role holds nothing, in a database with one object of each kind.
func withAnalyst(t *testing.T) (root, ann client) {
	instance := open(t, Options{})
	root = connect(t, instance)
	root.run("CREATE ROLE analyst", "CREATE USER ann DEFAULT_ROLE = analyst", "GRANT ROLE analyst TO USER ann",
		"CREATE TABLE pay (id INT PRIMARY KEY, amount INT)", "INSERT INTO pay VALUES (1, 10)", "CREATE SEQUENCE ids",
		"CREATE VIEW seen AS SELECT id FROM pay", "CREATE DYNAMIC TABLE total TARGET_LAG = '1 hour' AS SELECT SUM(amount) n FROM pay")
	return root, client{t, instance.NewSession("ann")}
}

func TestEachStatementNeedsItsPrivilege(t *testing.T) {
	const createTable, createDynamic = "CREATE TABLE ON SCHEMA public", "CREATE DYNAMIC TABLE ON SCHEMA public"
	for text, needed := range map[string][]string{
		"SELECT * FROM pay":                                                    {"SELECT ON pay"},
		"SELECT * FROM seen":                                                   {"SELECT ON VIEW seen"},
		"SELECT * FROM total":                                                  {"SELECT ON DYNAMIC TABLE total"},
		"SELECT ids.NEXTVAL":                                                   {"USAGE ON SEQUENCE ids"},
		"SET n = (SELECT COUNT(*) FROM pay)":                                   {"SELECT ON pay"},
		"EXPLAIN SELECT * FROM pay":                                            {"SELECT ON pay"},
		"EXPLAIN REFRESH DYNAMIC TABLE total":                                  {"MONITOR ON DYNAMIC TABLE total"},
		"INSERT INTO pay VALUES (2, 2)":                                        {"INSERT ON pay"},
		"INSERT OVERWRITE INTO pay VALUES (2, 2)":                              {"INSERT ON pay", "DELETE ON pay"},
		"INSERT INTO pay SELECT * FROM pay":                                    {"INSERT ON pay", "SELECT ON pay"},
		"UPDATE pay SET amount = 0":                                            {"UPDATE ON pay"},
		"DELETE FROM pay":                                                      {"DELETE ON pay"},
		"TRUNCATE TABLE pay":                                                   {"TRUNCATE ON pay"},
		"CREATE DATABASE d":                                                    {"CREATE DATABASE ON ACCOUNT"},
		"CREATE ROLE r":                                                        {"CREATE ROLE ON ACCOUNT"},
		"CREATE USER u":                                                        {"CREATE USER ON ACCOUNT"},
		"CREATE WAREHOUSE w":                                                   {"CREATE WAREHOUSE ON ACCOUNT"},
		"CREATE SCHEMA s":                                                      {"CREATE SCHEMA ON DATABASE dyntab"},
		"CREATE SEQUENCE s":                                                    {"CREATE SEQUENCE ON SCHEMA public"},
		"CREATE VIEW v AS SELECT * FROM pay":                                   {"CREATE VIEW ON SCHEMA public", "SELECT ON pay"},
		"CREATE TABLE t AS SELECT * FROM pay":                                  {createTable, "SELECT ON pay"},
		"CREATE TABLE t CLONE pay":                                             {createTable, "SELECT ON pay"},
		"CREATE TABLE t (a INT REFERENCES pay)":                                {createTable, "REFERENCES ON pay"},
		"CREATE OR REPLACE TABLE pay (a INT)":                                  {createTable, "OWNERSHIP ON pay"},
		"CREATE OR ALTER TABLE pay (id INT)":                                   {createTable, "OWNERSHIP ON pay"},
		"CREATE DYNAMIC TABLE d CLONE total":                                   {createDynamic, "SELECT ON DYNAMIC TABLE total"},
		"ALTER TABLE pay ADD COLUMN b INT":                                     {"OWNERSHIP ON pay"},
		"ALTER TABLE pay RENAME TO paid":                                       {"OWNERSHIP ON pay"},
		"ALTER SCHEMA public SET COMMENT = 'c'":                                {"MODIFY ON SCHEMA public"},
		"COMMENT ON COLUMN pay.id IS 'c'":                                      {"OWNERSHIP ON pay"},
		"DROP VIEW seen":                                                       {"OWNERSHIP ON VIEW seen"},
		"ALTER DYNAMIC TABLE total REFRESH":                                    {"OPERATE ON DYNAMIC TABLE total"},
		"ALTER DYNAMIC TABLE total SUSPEND":                                    {"OPERATE ON DYNAMIC TABLE total"},
		"CHECK DYNAMIC TABLE total":                                            {"SELECT ON DYNAMIC TABLE total"},
		"GRANT SELECT ON pay TO ROLE public":                                   {"OWNERSHIP ON pay"},
		"REVOKE SELECT ON pay FROM ROLE public":                                {"MANAGE GRANTS ON ACCOUNT"},
		"GRANT OWNERSHIP ON pay TO ROLE sysadmin":                              {"MANAGE GRANTS ON ACCOUNT"},
		"GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO analyst":            {"MANAGE GRANTS ON ACCOUNT"},
		"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT id FROM pay": {createDynamic, "SELECT ON pay"},
		"MERGE INTO pay USING (SELECT 1 k) ON k = id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (k, 0)": {"DELETE ON pay", "INSERT ON pay"},
	} {
		t.Run(text, func(t *testing.T) {
			for last := range needed {
				root, ann := withAnalyst(t)
				// A privilege that allows nothing brings the objects into sight.
				for _, object := range []string{"pay", "seen", "total", "SEQUENCE ids"} {
					root.run("GRANT APPLYBUDGET ON " + object + " TO analyst")
				}
				for i, privilege := range needed {
					if i != last {
						root.run("GRANT " + privilege + " TO ROLE analyst")
					}
				}
				ann.fails(sqlerr.Denied, text)
				root.run("GRANT " + needed[last] + " TO ROLE analyst")
				ann.run(text)
			}
		})
	}
}

func TestOnlyAdministratorsTouchFilesAndTheClock(t *testing.T) {
	root, ann := withAnalyst(t)
	path := filepath.Join(t.TempDir(), "pay.csv")
	require.NoError(t, os.WriteFile(path, []byte("id,amount\n2,20\n"), 0o600))
	root.run("GRANT ALL ON ACCOUNT TO analyst", "GRANT OWNERSHIP ON pay TO analyst")
	texts := []string{"COPY INTO pay FROM '" + path + "'", "ALTER SYSTEM ADVANCE CLOCK BY '1 second'"}
	for _, text := range texts {
		ann.fails(sqlerr.Denied, text)
	}
	root.run("GRANT ROLE sysadmin TO ROLE analyst")
	ann.run(texts...)
}

func TestObjectsWithNoGrantAreOutOfSight(t *testing.T) {
	root, ann := withAnalyst(t)
	listings := []string{
		"SHOW TABLES IN ACCOUNT", "SHOW VIEWS", "SHOW DYNAMIC TABLES", "SHOW COLUMNS", "SHOW SEQUENCES", "SHOW PRIMARY KEYS",
		"DESCRIBE SCHEMA public", "SHOW USERS LIKE 'root'", "SHOW ROLES LIKE '%admin'",
		"SELECT * FROM information_schema.tables", "SELECT * FROM information_schema.columns",
		"SELECT * FROM TABLE(information_schema.dynamic_tables())",
		"SELECT * FROM TABLE(information_schema.dynamic_table_refresh_history())",
		"SELECT * FROM TABLE(information_schema.dynamic_table_graph_history())",
	}
	for _, text := range listings {
		assert.NotEmpty(t, root.run(text), text)
		assert.Empty(t, ann.run(text), text)
	}
	for _, text := range []string{"SELECT * FROM pay", "DESCRIBE pay", "SELECT GET_DDL('table', 'pay')", "SHOW GRANTS ON pay", "DROP TABLE pay", "USE ROLE sysadmin"} {
		ann.fails(sqlerr.NotFound, text)
	}
	assert.NotContains(t, ann.run("SELECT GET_DDL('database', 'dyntab')"), "PAY")
	_, err := ann.try("SELECT * FROM totel")
	assert.NotContains(t, err.Error(), "TOTAL")

	root.run("GRANT MONITOR ON DYNAMIC TABLE total TO analyst")
	assert.Equal(t, "TOTAL", ann.run("SELECT name FROM TABLE(information_schema.dynamic_table_refresh_history())"))
	root.run("REVOKE USAGE ON DATABASE dyntab FROM ROLE public")
	assert.Empty(t, ann.run("SHOW DYNAMIC TABLES IN ACCOUNT"))

	root.run("SELECT * FROM pay", "USE ROLE analyst")
	root.fails(sqlerr.NotFound, "SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-2)))")
}

func TestDefinitionsReadWithTheirOwnersRights(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("CREATE SECURE VIEW safe AS SELECT id FROM pay", "GRANT SELECT ON ALL VIEWS IN SCHEMA public TO analyst")
	assert.Equal(t, "1", ann.run("CREATE TEMP TABLE pay (id INT)", "SELECT * FROM safe"))
	assert.NotContains(t, ann.run("DROP TABLE pay", "SHOW VIEWS LIKE 'safe'"), "FROM pay")
	assert.NotContains(t, ann.run("SELECT * FROM information_schema.views WHERE table_name = 'SAFE'"), "FROM pay")
	assert.Contains(t, root.run("SELECT * FROM information_schema.views WHERE table_name = 'SAFE'"), "FROM pay")
	ann.fails(sqlerr.Denied, "SELECT GET_DDL('view', 'safe')")
	ann.fails(sqlerr.Denied, "EXPLAIN SELECT * FROM safe")

	root.run("GRANT ALL ON SCHEMA public TO analyst", "GRANT SELECT ON pay TO analyst")
	ann.run("CREATE VIEW mine AS SELECT id FROM pay", "CREATE DYNAMIC TABLE kept TARGET_LAG = '1 minute' AS SELECT id FROM pay")
	root.run("ALTER SYSTEM ADVANCE CLOCK BY '5 minutes'", "REVOKE SELECT ON pay FROM analyst", "INSERT INTO pay VALUES (2, 20)")
	root.fails(sqlerr.NotFound, "SELECT * FROM mine")
	root.fails(sqlerr.NotFound, "ALTER DYNAMIC TABLE kept REFRESH")
	root.run("ALTER SYSTEM ADVANCE CLOCK BY '2 minutes'")
	assert.Equal(t, "1", ann.run("SELECT * FROM kept"))
	root.run("GRANT SELECT ON pay TO analyst")
	assert.Equal(t, "1 2", ann.run("ALTER DYNAMIC TABLE kept REFRESH", "SELECT * FROM kept ORDER BY 1"))
}

func TestOpenSessionsFollowTheirUser(t *testing.T) {
	root, ann := withAnalyst(t)
	root.run("GRANT SELECT ON pay TO analyst")
	ann.run("SELECT * FROM pay")
	root.run("REVOKE ROLE analyst FROM USER ann")
	ann.fails(sqlerr.NotFound, "SELECT * FROM pay")
	ann.fails(sqlerr.Denied, "CREATE TEMP TABLE t (a INT)")
	ann.run("ALTER USER ann SET PASSWORD = 'p'")
	ann.fails(sqlerr.Denied, "ALTER USER ann SET DISABLED = FALSE")
	root.run("DROP USER ann", "CREATE USER ann")
	ann.fails(sqlerr.Denied, "SELECT 1")
}

func TestPasswordsAndGrantsSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	first := open(t, Options{Dir: dir})
	connect(t, first).run("CREATE USER ann PASSWORD = 'password' DEFAULT_ROLE = 'r'", "CREATE USER bob", "CREATE USER eve PASSWORD = 'x' DISABLED = TRUE",
		"CREATE ROLE r", "GRANT ROLE r TO USER ann", "CREATE TABLE t AS SELECT 7 a", "GRANT SELECT ON t TO r")
	require.NoError(t, first.Close())

	second := open(t, Options{Dir: dir})
	assert.Equal(t, "7 ANN R", client{t, second.NewSession("ann")}.run("SELECT a, CURRENT_USER(), CURRENT_ROLE() FROM t"))
	for login, want := range map[string]bool{"root": true, "Ann": true, "bob": false, "eve": false, "nobody": false} {
		_, mayLogIn := second.PasswordHash(login)
		assert.Equal(t, want, mayLogIn, login)
	}
	hash, _ := second.PasswordHash("ann")
	assert.Equal(t, "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19", hash, "MySQL's PASSWORD('password')")
}
