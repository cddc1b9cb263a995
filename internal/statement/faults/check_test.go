package faults

import (
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage"
)

func TestCheckFindsWhatNoChecksumShows(t *testing.T) {
	fs := vfs.NewMem()
	c, err := connect(fs, folder, 0)
	require.NoError(t, err)
	require.NoError(t, c.run("CREATE TABLE t AS SELECT 1::INT a", "CREATE TABLE lost LIKE t", "CREATE STREAM s ON TABLE t",
		"CREATE DYNAMIC TABLE wrong TARGET_LAG = DOWNSTREAM AS SELECT a FROM t",
		"CREATE DYNAMIC TABLE dice TARGET_LAG = DOWNSTREAM AS SELECT RANDOM() r FROM t",
		"CREATE DYNAMIC TABLE later TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS SELECT a FROM t",
		"CREATE TABLE gone LIKE t", "CREATE DYNAMIC TABLE orphan TARGET_LAG = DOWNSTREAM AS SELECT a FROM gone", "DROP TABLE gone",
		"CREATE SCHEMA old", "CREATE TABLE inside (a INT)", "DROP SCHEMA old"))
	require.NoError(t, c.checkSystem())
	ids := map[string]uint64{}
	for object := range c.Catalog().All() {
		ids[object.Name] = uint64(object.ID)
	}
	require.NoError(t, c.Close())

	store, err := storage.Open(storage.Options{FS: fs, Dir: folder, Clock: clock.NewManual(epoch)})
	require.NoError(t, err)
	snapshot, tx := store.Snapshot(), store.Begin()
	wrong, _ := snapshot.Table(ids["WRONG"])
	snapshot.Close()
	extra := vector.NewBatch([]vector.Type{wrong.Schema.Columns[0].Type})
	extra.AppendRow(1, vector.IntValue(wrong.Schema.Columns[0].Type, 2))
	tx.Drop(ids["LOST"])
	stream.Forget(tx, catalog.ID(ids["S"]))
	ctx := context.Background()
	require.NoError(t, errors.Join(tx.Apply(ctx, ids["WRONG"], extra), tx.Define(ctx, 1000, wrong.Schema), tx.Commit(ctx), store.Close()))

	c, err = connect(fs, folder, 0)
	require.NoError(t, err)
	rows, err := c.query(`CHECK SYSTEM ->> SELECT "status", SPLIT_PART("name", '.', -1) FROM $1 WHERE "status" <> 'OK' ORDER BY ALL`)
	require.NoError(t, errors.Join(err, c.Close()))
	assert.Equal(t, [][]string{
		{"FAILED", "LOST"}, {"FAILED", "S"}, {"FAILED", "WRONG"}, {"FAILED", "dropped tables"},
		{"SKIPPED", "DICE"}, {"SKIPPED", "LATER"}, {"SKIPPED", "ORPHAN"},
	}, rows)
}

func TestRowsFrozenByAnIdleRefreshStayFrozen(t *testing.T) {
	const day = 24 * 3600
	for lag, refresh := range map[string]string{"DOWNSTREAM": "ALTER DYNAMIC TABLE f REFRESH", "'1 hour'": "SELECT 1"} {
		fs := vfs.NewCrashableMem()
		c, err := connect(fs, folder, 0)
		require.NoError(t, err)
		require.NoError(t, c.run("CREATE TABLE t AS SELECT CURRENT_DATE() d",
			"CREATE DYNAMIC TABLE f TARGET_LAG = "+lag+" IMMUTABLE WHERE (d < CURRENT_DATE()) AS SELECT d FROM t",
			"ALTER SYSTEM ADVANCE CLOCK BY '2 days'", refresh))
		crashed := fs.CrashClone(vfs.CrashCloneCfg{})
		require.NoError(t, c.Close())

		c, err = connect(crashed, folder, 3*day)
		require.NoError(t, err)
		require.NoError(t, c.run("DELETE FROM t", "ALTER DYNAMIC TABLE f REFRESH"))
		rows, err := c.query("SELECT d FROM f")
		require.NoError(t, errors.Join(err, c.Close()))
		assert.Equal(t, [][]string{{"2026-01-01"}}, rows, lag)
	}
}

func TestFailedSpillLeavesNothingAndHaltsNothing(t *testing.T) {
	d := &disk{MemFS: vfs.NewMem()}
	c, err := connect(d, folder, 0)
	require.NoError(t, err)
	const fill = "CREATE TABLE t AS SELECT RANDOM() r FROM TABLE(GENERATOR(ROWCOUNT => 20000))"
	require.NoError(t, c.run("CREATE TABLE first (a INT)"))
	d.set(fault{after: 2, cause: syscall.ENOSPC, writes: true})
	err = c.run(fill)
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.ErrorContains(t, err, "spill")
	left, err := d.List(folder + "/spill")
	require.NoError(t, errors.Join(err, c.checkSystem(), c.run(fill), c.Close()))
	assert.Empty(t, left)
}
