package statement

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// refusedToAll has a statement of each kind that an administrator can run and a role with no grant cannot.
var refusedToAll = []string{
	"SELECT * FROM pay",
	"SELECT 1 ->> SELECT * FROM pay",
	"INSERT INTO pay VALUES (2, 2)",
	"UPDATE pay SET amount = 0",
	"DELETE FROM pay",
	"MERGE INTO pay USING (SELECT 1 k) ON k = id WHEN MATCHED THEN DELETE",
	"TRUNCATE TABLE pay",
	"COPY INTO pay FROM 'pay.csv'",
	"COPY INTO @%pay FROM (SELECT 1)",
	"LIST @%pay",
	"CREATE PIPE p AS COPY INTO pay FROM @%pay",
	"ALTER STAGE papers REFRESH",
	"CREATE SCHEMA s",
	"CREATE TABLE t (a INT)",
	"CREATE STREAM s ON TABLE pay",
	"CREATE MODEL m FROM FUNCTION scored",
	"CREATE VIEW v AS SELECT 1 a",
	"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT id FROM pay",
	"ALTER TABLE pay RENAME TO paid",
	"COMMENT ON TABLE pay IS 'c'",
	"DROP TABLE pay",
	"UNDROP TABLE gone",
	"ALTER DYNAMIC TABLE total REFRESH",
	"CHECK DYNAMIC TABLE total",
	"CHECK SYSTEM",
	"BACKUP TO 'copy'",
	"ALTER SYSTEM ADVANCE CLOCK BY '1 second'",
	"GRANT SELECT ON pay TO ROLE analyst",
	"SHOW GRANTS ON pay",
	"SHOW TABLES IN SCHEMA private",
	"DESCRIBE pay",
	"EXPLAIN SELECT * FROM pay",
	"USE SCHEMA private",
	"SET n = (SELECT COUNT(*) FROM pay)",
	"CREATE PROCEDURE q() RETURNS INT AS BEGIN RETURN 1; END",
	"CALL p()",
	"BEGIN DELETE FROM pay; END",
	"EXECUTE IMMEDIATE 'DELETE FROM pay'",
	"EXECUTE IMMEDIATE FROM @papers/job.sql",
	"CREATE TASK j AS SELECT 1",
	"EXECUTE TASK k",
}

// openToAll are the kinds of statement that touch nothing but their own session.
var openToAll = []string{"Begin", "Commit", "Rollback", "UnsetVariables", "AlterSession"}

func TestNoStatementKindEscapesAccessControl(t *testing.T) {
	kinds := declaredStatementKinds(t)
	require.NotEmpty(t, kinds)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("pay.csv", []byte("id,amount\n2,20\n"), 0o600))
	covered := slices.Clone(openToAll)
	for _, text := range refusedToAll {
		parsed, err := syntax.Parse(text)
		require.NoError(t, err, text)
		covered = append(covered, reflect.TypeOf(parsed).Elem().Name())

		root, ann := withAnalyst(t)
		root.run("CREATE TABLE gone (a INT)", "DROP TABLE gone", "CREATE STAGE papers DIRECTORY = (ENABLE = TRUE)", "CREATE SCHEMA private", "USE SCHEMA public",
			"CREATE PROCEDURE p() RETURNS INT AS BEGIN RETURN 1; END", "CREATE TASK k AS SELECT 1",
			"COPY INTO @papers/job.sql FROM (SELECT 'SELECT 1') SINGLE", "CREATE FUNCTION scored() RETURNS INT AS '1'")
		_, err = ann.try(text)
		assert.True(t, errors.Is(err, sqlerr.Denied) || errors.Is(err, sqlerr.NotFound), "%s: %v", text, err)
		root.run(text)
	}
	for _, kind := range kinds {
		assert.Contains(t, covered, kind, "add an example of syntax.%s to refusedToAll", kind)
	}
}

// declaredStatementKinds returns the types that implement syntax.Statement, which reflection cannot list.
func declaredStatementKinds(t *testing.T) (kinds []string) {
	paths, err := filepath.Glob("../syntax/*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			method, is := declaration.(*ast.FuncDecl)
			if is && method.Recv != nil && method.Name.Name == "statement" && method.Type.Results == nil {
				kinds = append(kinds, strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*"))
			}
		}
	}
	return kinds
}
