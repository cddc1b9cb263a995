package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

// twoInMySQL returns two connections. The second does not wait for locks.
func twoInMySQL(t *testing.T) (first, second *engine.Conn) {
	db, first := open(t, engine.Options{Dialect: engine.MySQL})
	second, err := db.Connect()
	require.NoError(t, err)
	exec(t, second, "ALTER SESSION SET LOCK_TIMEOUT = 0")
	return first, second
}

func TestLockTablesOutlastsTransactions(t *testing.T) {
	holder, other := twoInMySQL(t)
	exec(t, holder, "CREATE TABLE t (a INT)", "LOCK TABLES t WRITE", "INSERT INTO t VALUES (1)", "COMMIT")
	for _, text := range []string{"INSERT INTO t VALUES (2)", "DELETE FROM t", "LOCK TABLES t READ"} {
		_, err := other.Exec(t.Context(), text)
		assert.ErrorIs(t, err, engine.ErrConflict, text)
	}
	exec(t, holder, "UNLOCK TABLES")
	exec(t, other, "INSERT INTO t VALUES (2)")
	exec(t, holder, "LOCK TABLES t READ")
	require.NoError(t, holder.Close())
	exec(t, other, "DELETE FROM t")
}

func TestAParentAndItsChildCannotPassEachOther(t *testing.T) {
	first, second := twoInMySQL(t)
	exec(t, first, "CREATE TABLE p (k INT PRIMARY KEY)", "CREATE TABLE c (k INT, FOREIGN KEY (k) REFERENCES p (k))", "INSERT INTO p VALUES (1)")
	texts := []string{"INSERT INTO c VALUES (1)", "DELETE FROM p"}
	for i, text := range texts {
		exec(t, first, "BEGIN", text)
		_, err := second.Exec(t.Context(), texts[1-i])
		assert.ErrorIs(t, err, engine.ErrConflict, text)
		exec(t, first, "ROLLBACK")
	}
}

func TestAKeyKnowsWhatOtherConnectionsWrote(t *testing.T) {
	first, second := twoInMySQL(t)
	exec(t, first, "CREATE TABLE t (a INT UNIQUE)", "INSERT INTO t VALUES (1)")
	exec(t, second, "INSERT INTO t VALUES (2)")
	_, err := first.Exec(t.Context(), "INSERT INTO t VALUES (2)")
	assert.ErrorIs(t, err, engine.ErrData)

	appender, err := second.NewAppender(t.Context(), "t")
	require.NoError(t, err)
	require.NoError(t, appender.Append(3))
	require.NoError(t, appender.Commit())
	_, err = first.Exec(t.Context(), "INSERT INTO t VALUES (3)")
	assert.ErrorIs(t, err, engine.ErrData)
}
