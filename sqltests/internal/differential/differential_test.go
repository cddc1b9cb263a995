package differential

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	refreshes = flag.Int("refreshes", 1000, "how many refreshes to compare")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario; each next one has the next")
	failures  = flag.String("failures", os.TempDir(), "the folder to save shrunk failures in")
)

const (
	// maxFailures ends a run, since one fault tends to fail many scenarios.
	maxFailures = 5
	// patience is how long SQLite may work on one scenario before it is passed over.
	patience = 2 * time.Second
)

func TestAgreesWithSQLite(t *testing.T) {
	compared, scenarios, passedOver, failed := 0, 0, 0, 0
	for seed := *firstSeed; compared < *refreshes && failed < maxFailures; seed++ {
		tree := &choices{}
		ours := spell(tree, rand.New(rand.NewPCG(seed, 0)), false)
		scenarios++
		expected, err := scriptOf(t.Context(), tree)
		if err != nil {
			if passedOver++; !errors.Is(err, errTooLarge) {
				t.Logf("seed %d: SQLite: %v", seed, err)
			}
			require.Less(t, passedOver, 10+scenarios/5, "SQLite answers too few scenarios")
			continue
		}
		if faulty, err := expected.run(t.Context(), settingOf(seed)); err != nil {
			failed++
			report(t, seed, tree, faulty, err)
		}
		for _, round := range ours.rounds {
			compared += len(round.refreshes)
		}
	}
	t.Logf("compared %d refreshes in %d scenarios, and passed over %d more", compared, scenarios-passedOver, passedOver)
}

// spell returns the scenario of a tree of choices, which it extends if it is given a random source.
func spell(tree *choices, random *rand.Rand, forSQLite bool) scenario {
	return (&generator{chooser: chooser{random: random, at: tree}, forSQLite: forSQLite}).scenario()
}

func scriptOf(ctx context.Context, tree *choices) (script, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return expectedScript(ctx, spell(tree, nil, false), spell(tree, nil, true))
}

// report shrinks a failing scenario and saves it.
func report(t *testing.T, seed uint64, tree *choices, faulty script, cause error) {
	size := func() int { return len(fmt.Sprint(spell(tree, nil, false))) }
	smallest := size()
	stillFails := func() bool {
		if size() >= smallest {
			return false
		}
		expected, err := scriptOf(t.Context(), tree)
		if err != nil {
			return false
		}
		shorter, err := expected.run(t.Context(), settingOf(seed))
		if err != nil {
			faulty, cause, smallest = shorter, err, size()
		}
		return err != nil
	}
	for progressed := true; progressed; {
		progressed = tree.shrink(stillFails)
	}
	path := filepath.Join(*failures, fmt.Sprintf("differential-%d.slt", seed))
	require.NoError(t, os.WriteFile(path, []byte(faulty.String()), 0o644))
	t.Errorf("seed %d, with %+v, fails at the last record of %s: %v\n\n%s", seed, settingOf(seed), path, cause, faulty)
}
