package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/udf/python"
)

func needPython(t *testing.T) {
	if err := python.Probe(t.Context()); err != nil {
		t.Skip(err)
	}
}

func queryInt(t *testing.T, conn *engine.Conn, text string) int {
	rows := firstRow(t, conn, text)
	value, err := strconv.Atoi(rows.Text(0))
	require.NoError(t, errors.Join(err, rows.Close()))
	return value
}

const createPID = "CREATE OR REPLACE FUNCTION pid() RETURNS INT LANGUAGE PYTHON HANDLER = 'os.getpid' AS ''"

func TestPythonInterpreterIsNeededOnlyByHandlers(t *testing.T) {
	_, conn := open(t, engine.Options{Python: filepath.Join(t.TempDir(), "no-python")})
	assert.Equal(t, 1, queryInt(t, conn, "SELECT 1"))
	_, err := conn.Exec(t.Context(), createPID)
	assert.ErrorContains(t, err, "no-python")
	assert.ErrorContains(t, err, "--python")
}

func TestPythonWorkerIsKeptReplacedAndEnded(t *testing.T) {
	needPython(t)
	db, conn := open(t, engine.Options{})
	exec(t, conn, createPID, "CREATE FUNCTION quit() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS 'import os; f = lambda: os._exit(1)'")
	first := queryInt(t, conn, "SELECT pid()")
	assert.Equal(t, first, queryInt(t, conn, "SELECT pid()"))
	_, err := conn.Exec(t.Context(), "SELECT quit()")
	require.ErrorContains(t, err, "exited")
	second := queryInt(t, conn, "SELECT pid()")
	assert.NotEqual(t, first, second)

	process, err := os.FindProcess(second)
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.Signal(0)))
	require.NoError(t, db.Close())
	assert.ErrorIs(t, process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func TestPythonImportsSurviveARestart(t *testing.T) {
	needPython(t)
	options, file := engine.Options{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "rules.py")
	require.NoError(t, os.WriteFile(file, []byte("def rate(): return 7"), 0o600))
	db, conn := open(t, options)
	exec(t, conn, "CREATE SCHEMA kept", "CREATE STAGE code", "PUT 'file://"+file+"' @code",
		"CREATE FUNCTION rate() RETURNS INT LANGUAGE PYTHON IMPORTS = ('@code/rules.py') HANDLER = 'rules.rate'",
		"DROP STAGE code", "DROP SCHEMA kept")
	require.NoError(t, db.Close())

	_, conn = open(t, options)
	exec(t, conn, "UNDROP SCHEMA kept")
	assert.Equal(t, 7, queryInt(t, conn, "SELECT kept.rate()"))
}

func TestServerRestrictsPython(t *testing.T) {
	needPython(t)
	db, root := open(t, engine.Options{})
	exec(t, root, "CREATE ROLE developer", "GRANT ALL ON SCHEMA public TO ROLE developer", "CREATE USER dev DEFAULT_ROLE = developer",
		"GRANT ROLE developer TO USER dev")
	dev, err := db.ConnectAs("dev")
	require.NoError(t, err)
	exec(t, dev, createPID)

	t.Run("without the option", func(t *testing.T) {
		client := dial(t, serve(t, db, listen(t), engine.ServerOptions{}))
		for _, statement := range []string{createPID, "SELECT pid()"} {
			_, err := client.ExecContext(t.Context(), statement)
			assert.ErrorContains(t, err, "--allow-python")
		}
	})
	t.Run("with it", func(t *testing.T) {
		config := serve(t, db, listen(t), engine.ServerOptions{AllowPython: true})
		administrator := dial(t, config)
		send(t, administrator, createPID)
		send(t, administrator, "GRANT USAGE ON FUNCTION pid() TO ROLE developer")
		send(t, administrator, "ALTER USER dev SET PASSWORD = 'secret'")
		config = config.Clone()
		config.User, config.Passwd = "dev", "secret"
		client := dial(t, config)
		assert.Positive(t, ask[int](t, client, "SELECT pid()"))
		for _, statement := range []string{
			"CREATE FUNCTION mine() RETURNS INT LANGUAGE PYTHON HANDLER = 'os.getpid' AS ''",
			"EXECUTE IMMEDIATE $$CREATE TEMP PROCEDURE mine() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS 'f = lambda session: 1'$$",
		} {
			_, err := client.ExecContext(t.Context(), statement)
			assert.ErrorContains(t, err, "not sandboxed")
		}
	})
}
