package faults

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

var (
	faultCount = flag.Uint64("faults", 100, "number of crashes, and of disk errors, to simulate")
	firstSeed  = flag.Uint64("seed", 0, "seed of the first database")
)

// faultsPerSeed is how many faults one database lives through.
const faultsPerSeed = 50

type simulation struct {
	random *rand.Rand
	disk   *disk
	// db is nil while the database is closed.
	db *client
	// compared says that db has been compared with the model since it was opened.
	compared  bool
	nextFault func(*rand.Rand) fault
	trace     []string

	// now is the second that the clock shows.
	now, lastID int
	// state is the model, whose tables are nil until they have been made. doubted is another that a fault has left possible.
	state   state
	doubted *state
	past    history
	progress
	tickets map[string]bool
	// refreshed is the dynamic table that the current action refreshes, if any.
	refreshed string
}

func newSimulation(seed uint64, nextFault func(*rand.Rand) fault) *simulation {
	return &simulation{
		random: rand.New(rand.NewPCG(seed, 0)), nextFault: nextFault, tickets: map[string]bool{},
		disk: &disk{MemFS: vfs.NewCrashableMem(), random: rand.New(rand.NewPCG(seed, 1))},
		past: history{{}}, progress: progress{dataTimestamps: map[string]int{}},
	}
}

// working returns a simulation that has taken some steps with no fault. Its database is open.
func working(t *testing.T, seed uint64, steps int) *simulation {
	s := newSimulation(seed, nil)
	require.NoError(t, s.open())
	require.NoError(t, s.makeObjects())
	for range steps {
		require.NoError(t, s.step())
	}
	return s
}

func crash(random *rand.Rand) fault {
	return fault{after: random.IntN(pick(random, 100, 250, 400)), writes: true, unsynced: pick(random, 0, 0, 50, 100)}
}

func diskError(random *rand.Rand) fault {
	f := pick(random,
		fault{cause: syscall.ENOSPC, writes: true, lasting: true},
		fault{cause: syscall.EIO, writes: true},
		fault{cause: syscall.EIO, reads: true},
		fault{cause: syscall.EIO, reads: true, writes: true, lasting: true})
	f.after = random.IntN(pick(random, 100, 250, 400))
	return f
}

// isFromDisk reports whether an error tells its reader that the disk has failed, and how.
func isFromDisk(err error) bool {
	names := strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Contains(err.Error(), syscall.EIO.Error())
	return names && !errors.Is(err, sqlerr.Internal) && !errors.Is(err, sqlerr.Corrupt)
}

func (s *simulation) note(format string, args ...any) {
	s.trace = append(s.trace, fmt.Sprintf("%d: %.150s", s.now, fmt.Sprintf(format, args...)))
}

// survive lives through some faults, and then lets all work catch up.
func (s *simulation) survive(faults int) (err error) {
	defer func() {
		if s.disk.mend(); s.db != nil {
			err = cmp.Or(err, s.db.Close())
		}
		if err != nil {
			err = fmt.Errorf("%w\nafter:\n%s", err, strings.Join(s.trace[max(0, len(s.trace)-25):], "\n"))
		}
	}()
	for faults > 0 {
		f := s.nextFault(s.random)
		s.note("fault %+v", f)
		s.disk.set(f)
		err := s.workUntil(f)
		if s.note("ended by %v", err); err != nil && (f.cause == nil || !isFromDisk(err)) {
			return err
		}
		if s.disk.mend() {
			faults--
		}
		if err := s.recoverFrom(f); err != nil {
			return err
		}
	}
	return s.settle()
}

// workUntil returns when a fault has struck or something has failed.
func (s *simulation) workUntil(f fault) error {
	if err := s.open(); err != nil {
		return err
	}
	if s.state.tables == nil {
		if s.disk.mend() {
			return nil
		}
		return s.makeObjects()
	}
	for !s.disk.hasStruck() {
		if err := s.step(); err != nil {
			return err
		}
		// Right after an acknowledgement is when a missing sync shows best.
		if f.cause == nil && s.random.IntN(12) == 0 {
			s.disk.cutPower(0)
		}
	}
	return nil
}

func (s *simulation) makeObjects() error {
	empty := map[string]bag{"A": {}, "B": {}, "LEDGER": {}, "LOADED": {}, "FROZEN": {}}
	s.state = state{tables: empty, dropped: map[string]bag{}, frozenAt: s.now}
	return s.db.run(schema()...)
}

// open opens the database unless it is open, and compares it with the model.
func (s *simulation) open() (err error) {
	if s.db != nil {
		return nil
	}
	s.now, s.compared = s.now+1, false
	if s.db, err = connect(s.disk, folder, s.now); err != nil || s.state.tables == nil {
		return err
	}
	if left, err := s.disk.MemFS.List(folder + "/spill"); err != nil || len(left) > 0 {
		return errors.Join(fmt.Errorf("temporary files are left: %v", left), err)
	}
	if err := s.compare(true); err != nil {
		return err
	}
	if s.compared = true; s.random.IntN(8) > 0 {
		return nil
	}
	return s.db.checkSystem()
}

// compare holds the database against the model. Once it has been reopened, that ends any doubt.
func (s *simulation) compare(reopened bool) error {
	seen, err := look(s.db)
	if err != nil {
		return err
	}
	err = seen.isIn(s.state)
	if reopened && s.doubted != nil {
		if other := seen.isIn(*s.doubted); other != nil && err != nil {
			return fmt.Errorf("half applied: without the last action, %w; with it, %w", err, other)
		} else if other == nil && err == nil {
			s.state.dropped = map[string]bag{} // They may differ in nothing else.
		} else if other == nil {
			err = nil
			s.adopt(*s.doubted, s.past[len(s.past)-1].second)
		}
		s.doubted = nil
	}
	if err != nil {
		return err
	}
	return s.advance(seen, s.state, s.past)
}

func (s *simulation) adopt(next state, second int) {
	s.state, s.past = next, append(s.past, moment{second, next.tables["A"], next.tables["B"]})
}

func (s *simulation) pass(seconds int) error {
	s.now += seconds
	s.note("%d seconds have passed", seconds)
	failure := s.db.run(fmt.Sprintf("ALTER SYSTEM ADVANCE CLOCK BY '%d seconds'", seconds))
	if failure == nil {
		return nil
	}
	// The clock has stopped where that happened.
	rows, err := s.db.query("SELECT DATEDIFF(second, '2026-01-01', CURRENT_TIMESTAMP())")
	if err == nil {
		s.now, err = strconv.Atoi(rows[0][0])
	}
	return cmp.Or(err, failure)
}

// step moves the clock, and then takes one action.
func (s *simulation) step() error {
	if s.random.IntN(8) == 0 {
		if err := s.pass(1 + s.random.IntN(700)); err != nil || s.disk.hasStruck() {
			return err
		}
		return s.compare(false)
	}
	if err := s.pass(1); err != nil || s.disk.hasStruck() {
		return err
	}
	if s.random.IntN(20) == 0 {
		return s.drawTicket()
	}
	next := s.state.clone()
	s.refreshed = ""
	texts := pick(s.random, actions...)(s, &next)
	s.note("%q", texts)
	err := s.db.run(texts...)
	switch {
	case err == nil && !s.disk.lostPower():
		if s.adopt(next, s.now); s.refreshed != "" {
			s.dataTimestamps[s.refreshed] = s.now
		}
	case err == nil || strings.Contains(err.Error(), "may or may not have been saved"):
		s.adopt(s.state, s.now)
		s.doubted = &next
	}
	if err != nil {
		return cmp.Or(s.db.run("ROLLBACK"), err)
	}
	return nil
}

func (s *simulation) drawTicket() error {
	rows, err := s.db.query("SELECT tickets.NEXTVAL")
	switch {
	case err != nil || s.disk.lostPower():
		return err
	case s.tickets[rows[0][0]]:
		return fmt.Errorf("the sequence gave %s twice", rows[0][0])
	}
	s.tickets[rows[0][0]] = true
	return nil
}

// recoverFrom goes on with the open database if it still takes writes. It must give the right rows either way.
func (s *simulation) recoverFrom(f fault) error {
	if s.db != nil && f.cause != nil && s.compared {
		if err := s.compare(false); err != nil {
			return err
		}
		err := s.db.run("COMMENT ON TABLE ledger IS 'written'")
		if err == nil {
			return nil
		}
		if !isFromDisk(err) || !strings.Contains(err.Error(), "until it is reopened") {
			return err
		}
	}
	if f.cause != nil && s.random.IntN(2) == 0 {
		s.disk.cutPower(pick(s.random, 0, 50))
	}
	if s.db != nil {
		if err := s.db.Close(); err != nil && (f.cause == nil || !isFromDisk(err)) {
			return err
		}
	}
	s.db = nil
	if d := s.disk; d.remains != nil {
		s.disk = &disk{MemFS: d.remains, random: d.random, ignoresSync: d.ignoresSync}
	}
	return nil
}

// settle fails unless, with no more faults, everything that follows the tables catches up.
func (s *simulation) settle() error {
	if s.db != nil {
		_ = s.db.Close() // A fault in the background may have halted it.
		s.db = nil
	}
	if err := s.open(); err != nil {
		return err
	}
	start := s.now
	if err := cmp.Or(s.pass(3600), s.compare(false), s.db.checkSystem()); err != nil {
		return err
	}
	if behind := slices.IndexFunc(dynamicTables, func(table dynamicTable) bool { return s.dataTimestamps[table.name] < start }); behind >= 0 {
		return fmt.Errorf("%s has stopped refreshing", dynamicTables[behind].name)
	}
	return cmp.Or(differ("in the end, PIPED", s.piped, sum(s.state.files...)), differ("in the end, MIRROR", s.past[s.mirrored].b, s.state.tables["B"]))
}

func simulate(t *testing.T, nextFault func(*rand.Rand) fault) {
	for i := range (*faultCount + faultsPerSeed - 1) / faultsPerSeed {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { require.NoError(t, newSimulation(seed, nextFault).survive(faultsPerSeed)) })
	}
}

func TestCrashesLoseNothing(t *testing.T) { simulate(t, crash) }

func TestDiskErrorsAreReportedAndLoseNothing(t *testing.T) { simulate(t, diskError) }

func TestSimulationFailsWithoutASync(t *testing.T) {
	for name, ignored := range map[string]func(string) bool{
		"of the log":        func(path string) bool { return strings.HasSuffix(path, ".log") },
		"of ingested files": func(path string) bool { return strings.Contains(path, "/spill/") },
		"of the manifest":   func(path string) bool { return strings.Contains(path, "MANIFEST") },
		"of the folder":     func(path string) bool { return path == "/home" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulation(0, crash)
			s.disk.ignoresSync = ignored
			err := s.survive(faultsPerSeed)
			require.Error(t, err)
			t.Logf("%.200s", err)
		})
	}
}
