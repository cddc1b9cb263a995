package engine

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoMySQLServerRunsOurDialectFromText(t *testing.T) {
	db, err := Open(Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	conn, err := db.Connect()
	require.NoError(t, err)

	const text = "SELECT $1::NUMBER(3, 1) AS a, NULL AS b FROM VALUES (1), (2) ORDER BY 1"
	ctx := conn.context(t.Context(), text)
	schema, iter, _, err := gateway().Query(ctx, text)
	require.NoError(t, err)
	rows, err := sql.RowIterToRows(ctx, iter)
	require.NoError(t, err)
	assert.Equal(t, "A", schema[0].Name)
	assert.Equal(t, []sql.Row{{"1.0", nil}, {"2.0", nil}}, rows)
}

func TestParserTakesOneStatementOfMany(t *testing.T) {
	const text = "SELECT $$;$$; SET NAMES utf8mb4"
	ctx := sql.NewEmptyContext()
	parsed, first, rest, err := parser{}.Parse(ctx, text, true)
	require.NoError(t, err)
	assert.IsType(t, ast.InjectedStatement{}, parsed)
	assert.Equal(t, "SELECT $$;$$", first)

	parsed, err = parser{}.ParseSimple(rest)
	require.NoError(t, err)
	assert.IsType(t, &ast.Set{}, parsed)

	_, length, err := parser{}.ParseOneWithOptions(ctx, text, ast.ParserOptions{})
	require.NoError(t, err)
	assert.Equal(t, len(first+";"), length)
}
