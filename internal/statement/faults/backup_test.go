package faults

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// restored returns the simulation as it goes on after a loss of power, with a backup in place of its database.
func (s simulation) restored(t *testing.T, backup string) *simulation {
	fs := s.disk.CrashClone(vfs.CrashCloneCfg{})
	require.NoError(t, errors.Join(fs.RemoveAll(folder), fs.Rename(backup, folder)))
	s.disk, s.db, s.dataTimestamps = &disk{MemFS: fs}, nil, maps.Clone(s.dataTimestamps)
	return &s
}

func TestBackupHoldsEverythingAndGoesOnWorking(t *testing.T) {
	s := working(t, *firstSeed, 80)
	require.NotEmpty(t, s.state.files)
	require.NoError(t, s.db.run("BEGIN", "DELETE FROM a", "BACKUP TO '/backups/first'", "ROLLBACK"))
	require.NoError(t, errors.Join(s.db.Close(), s.restored(t, "/backups/first").survive(0)))
}

func TestBackupRescuesADatabaseThatHasHalted(t *testing.T) {
	s := working(t, *firstSeed, 40)
	s.disk.set(fault{cause: syscall.ENOSPC, writes: true, lasting: true})
	require.ErrorIs(t, s.db.run("CREATE TABLE more (a INT)"), syscall.ENOSPC)
	s.disk.mend()
	require.NoError(t, s.db.run("BACKUP TO '/rescued'"))
	require.ErrorIs(t, s.db.Close(), syscall.ENOSPC)
	require.NoError(t, s.restored(t, "/rescued").survive(0))
}

func TestInterruptedBackupIsWholeOrNoDatabase(t *testing.T) {
	s := working(t, *firstSeed, 20)
	defer func() { _ = s.db.Close() }() // Its background work may have met a fault.
	for after, struck := 0, true; struck; after += 3 {
		dir := fmt.Sprint("/failed", after)
		s.disk.set(fault{after: after, cause: syscall.ENOSPC, writes: true})
		err := s.db.run("BACKUP TO '" + dir + "'")
		if struck = s.disk.mend(); err != nil {
			require.ErrorIs(t, err, syscall.ENOSPC)
			require.NoError(t, s.db.run("BACKUP TO '"+dir+"'"), "a second try needs no cleaning up")
		}
		require.NoError(t, s.disk.RemoveAll(dir))

		s.disk.remains = nil
		s.disk.set(fault{after: after, writes: true, unsynced: 50})
		require.NoError(t, s.db.run("BACKUP TO '"+dir+"'"))
		if s.disk.mend() {
			requireWholeOrRefused(t, s, dir)
		}
		require.NoError(t, s.disk.RemoveAll(dir))
	}
}

func requireWholeOrRefused(t *testing.T, s *simulation, dir string) {
	if names, _ := s.disk.remains.List(dir); len(names) == 0 {
		return
	}
	c, err := connect(s.disk.remains, dir, s.now)
	if err != nil {
		require.ErrorContains(t, err, "not a dyntab database")
		return
	}
	seen, err := look(c)
	require.NoError(t, errors.Join(err, seen.isIn(s.state), c.Close()))
}

func TestBackupIsConsistentWhileOthersWrite(t *testing.T) {
	fs := vfs.NewMem()
	c, err := connect(fs, folder, 0)
	require.NoError(t, err)
	require.NoError(t, c.run("CREATE TABLE credits (v INT)", "CREATE TABLE debits (v INT)",
		"CREATE DYNAMIC TABLE balance TARGET_LAG = DOWNSTREAM AS SELECT COALESCE(SUM(v), 0) v FROM (SELECT v FROM credits UNION ALL SELECT -v FROM debits)"))
	var writing sync.WaitGroup
	var done atomic.Bool
	committed := make(chan struct{})
	writing.Go(func() {
		defer close(committed)
		writer := &client{c.Instance, c.NewSession("root")}
		for n := 1; !done.Load(); n++ {
			rows := fmt.Sprintf(" SELECT %d FROM TABLE(GENERATOR(ROWCOUNT => %d))", n, 1+n%2*400)
			if !assert.NoError(t, writer.run("BEGIN", "INSERT INTO credits"+rows, "INSERT INTO debits"+rows, "COMMIT", "ALTER DYNAMIC TABLE balance REFRESH")) {
				return
			}
			committed <- struct{}{}
		}
	})
	const backups = 6
	for i := range backups {
		<-committed
		assert.NoError(t, c.run(fmt.Sprintf("BACKUP TO '/backup%d'", i)))
	}
	done.Store(true)
	<-committed
	writing.Wait()
	require.NoError(t, c.Close())
	for i := range backups {
		c, err := connect(fs, fmt.Sprint("/backup", i), 0)
		require.NoError(t, err)
		rows, err := c.query(fmt.Sprintf("SELECT SUM(v) - (SELECT SUM(v) FROM debits), (SELECT v FROM balance), MAX(v) > %d FROM credits", i))
		require.NoError(t, errors.Join(err, c.checkSystem(), c.Close()))
		assert.Equal(t, [][]string{{"0", "0", "true"}}, rows)
	}
}

func TestBackupOverwritesNothing(t *testing.T) {
	c, err := connect(vfs.NewMem(), folder, 0)
	require.NoError(t, err)
	require.NoError(t, c.run("BACKUP TO '/taken'"))
	for dir, kind := range map[string]sqlerr.Kind{
		"/taken": sqlerr.Exists, "/home": sqlerr.Exists, folder: sqlerr.Invalid, folder + "/spill/x": sqlerr.Invalid, "": sqlerr.Invalid, "s3://b/x": sqlerr.Invalid,
	} {
		assert.ErrorIs(t, c.run("BACKUP TO '"+dir+"'"), kind, dir)
	}
	require.NoError(t, c.Close())
}
