package faults

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

var damageRounds = flag.Uint64("damage", 1, "number of databases whose files are damaged")

// image is the files of a database, by their paths in its folder.
type image map[string][]byte

func imageOf(t *testing.T, fs vfs.FS) image {
	files := image{}
	for _, dir := range []string{"", "data/"} {
		names, err := fs.List(folder + "/" + dir)
		require.NoError(t, err)
		for _, name := range names {
			if name == "data" || name == "spill" || name == "LOCK" {
				continue
			}
			file, err := fs.Open(folder + "/" + dir + name)
			require.NoError(t, err)
			files[dir+name], err = io.ReadAll(file)
			require.NoError(t, errors.Join(err, file.Close()))
		}
	}
	return files
}

func (files image) mount(t *testing.T) *vfs.MemFS {
	fs := vfs.NewMem()
	require.NoError(t, fs.MkdirAll(folder+"/data", 0o755))
	for path, content := range files {
		file, err := fs.Create(folder+"/"+path, vfs.WriteCategoryUnspecified)
		require.NoError(t, err)
		_, err = file.Write(content)
		require.NoError(t, errors.Join(err, file.Close()))
	}
	return fs
}

// with returns the image with one file changed, or without it if content is nil.
func (files image) with(path string, content []byte) image {
	changed := maps.Clone(files)
	if changed[path] = content; content == nil {
		delete(changed, path)
	}
	return changed
}

func flipped(content []byte, at int) []byte {
	content = slices.Clone(content)
	content[at] ^= 0x10
	return content
}

// damaged returns some ways for a file to go bad, by name.
func damaged(random *rand.Rand, content []byte) map[string][]byte {
	ways := map[string][]byte{"removed": nil, "emptied": {}}
	for i := 0; i < 3 && len(content) > 0; i++ {
		at := (i*len(content) + random.IntN(len(content))) / 3
		ways[fmt.Sprint("flipped at ", at)], ways[fmt.Sprint("cut at ", at)] = flipped(content, at), content[:at]
	}
	return ways
}

// lived returns a simulation that has been at work, and its files: after a clean end, or as a killed process leaves them.
func lived(t *testing.T, seed uint64, killed bool) (*simulation, image) {
	s := working(t, seed, 60)
	// These stay in Pebble's log.
	for range 5 {
		next := s.state.clone()
		require.NoError(t, cmp.Or(s.pass(1), s.db.run(s.insertRows(&next, s.rows(2))...)))
		s.adopt(next, s.now)
	}
	s.disk.cutPower(100)
	require.NoError(t, s.db.Close())
	if s.db = nil; killed {
		return s, imageOf(t, s.disk.remains)
	}
	return s, imageOf(t, s.disk.MemFS)
}

func TestDamageIsReportedAndNeverReturnedAsRows(t *testing.T) {
	reported, numbers := map[string]int{}, regexp.MustCompile(`[-.]?\d+`)
	for seed := range 2 * *damageRounds {
		original, files := lived(t, *firstSeed+seed, seed%2 == 1)
		paths, tried := slices.Sorted(maps.Keys(files)), map[string]int{}
		for _, path := range slices.Backward(paths) {
			kind := numbers.ReplaceAllString(path, "")
			if tried[kind]++; tried[kind] > 3 {
				continue
			}
			for way, content := range damaged(original.random, files[path]) {
				if err := tryDamaged(t, *original, files, path, content); err != nil {
					reported[kind]++
					require.Regexp(t, "is damaged|format version|not a dyntab database", err.Error(), "seed %d, %s %s", seed, path, way)
				}
			}
		}
	}
	for _, kind := range []string{"FORMAT", "data/.sst", "data/.log", "data/MANIFEST", "data/marker.manifest.MANIFEST"} {
		assert.Positive(t, reported[kind], "%s in %v", kind, reported)
	}
}

// tryDamaged goes on with a simulation with one file changed. It returns nil only if nothing at all is amiss.
func tryDamaged(t *testing.T, s simulation, files image, path string, content []byte) error {
	files = files.with(path, content)
	s.disk, s.dataTimestamps = &disk{MemFS: files.mount(t)}, maps.Clone(s.dataTimestamps)
	err := s.settle()
	switch {
	case s.db == nil:
		// Damage to a sorted file may show only after the log has been replayed, which loses nothing.
		left := imageOf(t, s.disk.MemFS).with("LATEST", nil)
		require.True(t, strings.HasSuffix(path, ".sst") || maps.EqualFunc(files.with("LATEST", nil), left, bytes.Equal), "refusing %s has changed the folder", path)
		return err
	case err != nil:
		_ = s.pass(3600) // It must end, whatever it meets.
		require.Error(t, s.db.checkSystem(), "the check missed: %v", err)
	}
	require.NoError(t, s.db.Close())
	return err
}

// A manifest that lacks its last flush makes sense in itself, and the log has the latest commits.
func TestCommitsMissingFromTheMiddleAreReported(t *testing.T) {
	fs := vfs.NewMem()
	var images []image
	for _, text := range []string{"CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)", "CREATE TABLE u (a INT)"} {
		c, err := connect(fs, folder, 0)
		require.NoError(t, err)
		require.NoError(t, errors.Join(c.run(text), c.Close()))
		images = append(images, imageOf(t, fs))
	}
	isLog := func(path string, _ []byte) bool { return strings.HasSuffix(path, ".log") }
	mixed := images[1]
	maps.DeleteFunc(mixed, isLog)
	for path, content := range images[2] {
		if isLog(path, nil) {
			mixed[path] = content
		}
	}
	_, err := connect(mixed.mount(t), folder, 0)
	require.ErrorIs(t, err, sqlerr.Corrupt)
	require.ErrorContains(t, err, "commits")
}

func TestLostEndOfTheLogCanBeAccepted(t *testing.T) {
	fs := vfs.NewMem()
	c, err := connect(fs, folder, 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(c.run("CREATE TABLE t AS SELECT 'kept'::TEXT a", "INSERT INTO t VALUES ('to be lost')"), c.Close()))
	files := imageOf(t, fs)
	for path, content := range files {
		if at := bytes.Index(content, []byte("to be lost")); at >= 0 {
			files[path] = flipped(content, at)
		}
	}
	_, err = connect(files.mount(t), folder, 0)
	require.ErrorContains(t, err, "remove the file LATEST")
	c, err = connect(files.with("LATEST", nil).mount(t), folder, 0)
	require.NoError(t, err)
	rows, err := c.query("SELECT a FROM t")
	require.NoError(t, errors.Join(err, c.checkSystem(), c.Close()))
	assert.Equal(t, [][]string{{"kept"}}, rows)
}

func TestDamagedSpillFileFailsItsStatement(t *testing.T) {
	c, err := connect(&disk{MemFS: vfs.NewMem(), garbles: func(path string) bool { return strings.Contains(path, "/spill/") }}, folder, 0)
	require.NoError(t, err)
	const rows = "SELECT RANDOM() r FROM TABLE(GENERATOR(ROWCOUNT => 400000))"
	for _, text := range []string{"CREATE TABLE t AS " + rows, "SELECT COUNT(*) FROM (SELECT DISTINCT r FROM (" + rows + "))"} {
		assert.ErrorContains(t, c.run(text), "a spill file is damaged")
	}
	require.NoError(t, c.Close())
}

const stagedRows = 30000

// withStagedFile returns a database with a file of several chunks, which its pipe has yet to load.
func withStagedFile(t *testing.T) image {
	fs := vfs.NewMem()
	for _, texts := range [][]string{{
		"CREATE STAGE s FILE_FORMAT = (TYPE = CSV COMPRESSION = NONE)", "CREATE TABLE t (line TEXT)", "CREATE TABLE piped LIKE t",
		fmt.Sprintf("COPY INTO @s/big.csv FROM (SELECT 'this is line number ' || SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => %d))) SINGLE = TRUE", stagedRows),
	}, {"CREATE PIPE p AS COPY INTO piped FROM @s"}, {}} {
		c, err := connect(fs, folder, 0)
		require.NoError(t, err)
		require.NoError(t, errors.Join(c.run(texts...), c.Close()))
	}
	return imageOf(t, fs)
}

// requirePiped closes the database.
func requirePiped(t *testing.T, c *client) {
	require.NoError(t, c.run(tick))
	counts, err := c.query("SELECT (SELECT COUNT(*) FROM t), (SELECT COUNT(*) FROM piped)")
	require.NoError(t, errors.Join(err, c.Close()))
	require.Equal(t, [][]string{{"0", fmt.Sprint(stagedRows)}}, counts)
}

const tick = "ALTER SYSTEM ADVANCE CLOCK BY '1 second'"

func TestPipeLoadsAFileThatOnceCouldNotBeRead(t *testing.T) {
	files := withStagedFile(t)
	for after, struck := 0, true; struck && after < 8; after++ {
		d := &disk{MemFS: files.mount(t)}
		c, err := connect(d, folder, 0)
		require.NoError(t, err)
		d.set(fault{after: after, cause: syscall.EIO, reads: true})
		require.NoError(t, c.run(tick))
		struck = d.mend()
		requirePiped(t, c)
	}
}

func TestDamagedStagedFileIsNeitherLoadedNorGivenUpOn(t *testing.T) {
	files := withStagedFile(t)
	// These start the second and third chunks. Pebble hunts for a flipped bit, which takes seconds deep in a large block.
	for _, line := range []string{"number 10515\n", "number 20597\n"} {
		var path string
		for name, content := range files {
			if strings.HasSuffix(name, ".sst") && bytes.Contains(content, []byte(line)) {
				path = name
			}
		}
		fs := files.with(path, flipped(files[path], bytes.Index(files[path], []byte(line)))).mount(t)
		c, err := connect(fs, folder, 0)
		require.NoError(t, err)
		for _, text := range []string{
			"SELECT $1 FROM @s", "COPY INTO t FROM @s", "COPY INTO t FROM @s ON_ERROR = CONTINUE", "COPY INTO t FROM @s ON_ERROR = SKIP_FILE",
			"GET @s 'file://" + t.TempDir() + "'", "ALTER PIPE p REFRESH", "BACKUP TO '/copy'",
		} {
			assert.ErrorIs(t, c.run(text), sqlerr.Corrupt, text)
		}
		assert.ErrorContains(t, c.checkSystem(), "staged files")
		require.NoError(t, errors.Join(c.run(tick), c.Close()))

		c, err = connect(imageOf(t, fs).with(path, files[path]).mount(t), folder, 0)
		require.NoError(t, err)
		requirePiped(t, c)
	}
}
