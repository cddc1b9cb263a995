package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// pythonLimit is how many times longer a vectorized function may take than its pandas code alone.
const pythonLimit = 2

// pythonCase is a function of python/handlers.py.
type pythonCase struct {
	handler, parameters string
	columns             []string
	// floor marks the case that does next to nothing, and so shows what it costs to hand rows over. No limit holds for it.
	floor bool
}

var pythonCases = []pythonCase{
	{"distance", "a FLOAT, b FLOAT", []string{"LATITUDE", "LONGITUDE"}, false},
	{"score", "a FLOAT, b FLOAT", []string{"LATITUDE", "LONGITUDE"}, false},
	{"text", "a STRING", []string{"NOTE"}, false},
	{"arithmetic", "a FLOAT, b FLOAT", []string{"LATITUDE", "LONGITUDE"}, true},
}

// python times a whole query, scan included, against pandas on one DataFrame that is already in memory.
func (b *bench) python() error {
	source, err := os.ReadFile(filepath.Join("python", "handlers.py"))
	if err != nil {
		return err
	}
	ours, err := b.startDyntab()
	if err != nil {
		return err
	}
	defer ours.close()
	file := filepath.Join(b.dir, "places.csv")
	_, err = ours.exec(fmt.Sprintf(`CREATE TABLE places AS
		SELECT (SEQ8() * 7919 %% 18000)::FLOAT / 100 - 90 AS latitude, (SEQ8() * 104729 %% 36000)::FLOAT / 100 - 180 AS longitude,
		  'Guest ' || SEQ8() || ' left a coat in Room ' || SEQ8() %% 997 AS note
		FROM TABLE(GENERATOR(ROWCOUNT => %d))`, max(1, int(1e6*b.scale))), "COPY INTO '"+file+"' FROM places")
	if err != nil {
		return err
	}
	printHeader("Function", "Query, ms", "pandas alone, ms", "Ratio")
	for _, c := range pythonCases {
		err = errors.Join(err, b.comparePython(ours, c, string(source), file))
	}
	return err
}

func (b *bench) comparePython(ours *dyntab, c pythonCase, source, file string) error {
	_, err := ours.exec(fmt.Sprintf(
		"CREATE FUNCTION py_%s(%s) RETURNS FLOAT LANGUAGE PYTHON IMMUTABLE PACKAGES = ('pandas') HANDLER = '%[1]s' AS $$%[3]s\n%[1]s._sf_vectorized_input = pd.DataFrame$$",
		c.handler, c.parameters, source))
	if err != nil {
		return err
	}
	query := fmt.Sprintf("SELECT SUM(py_%s(%s)) FROM places", c.handler, strings.Join(c.columns, ", "))
	rows, err := ours.query(query) // It starts the workers, as the peer has started before it is timed.
	var times timings
	for round := 0; round < b.rounds && err == nil; round++ {
		err = times.add(ours.exec(query))
	}
	if err != nil {
		return err
	}
	alone, err := b.pandasAlone(c, file)
	if err != nil {
		return err
	}
	// The peer may have the settings that the engine gives its workers, if they help it.
	tuned, err := b.pandasAlone(c, file, "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=67108864", "OMP_NUM_THREADS=1")
	if err != nil {
		return err
	}
	if tuned.Times.median() < alone.Times.median() {
		alone = tuned
	}
	if total, err := rows[0][0].(json.Number).Float64(); err != nil || !(math.Abs(total-alone.Total) <= 1e-9*math.Abs(total)) {
		return fmt.Errorf("%s: the sum is %v, and %v in pandas alone", c.handler, rows[0][0], alone.Total)
	}
	cost := ratioOf(times.median(), alone.Times.median())
	printRow(c.handler, times.median(), alone.Times.median(), cost)
	if cost > pythonLimit && !c.floor && b.scale >= 1 {
		return fmt.Errorf("%s takes %s as long as pandas alone, and the limit is %d×", c.handler, cost, pythonLimit)
	}
	return nil
}

type pandasResult struct {
	Total float64
	Times timings
}

func (b *bench) pandasAlone(c pythonCase, file string, variables ...string) (result pandasResult, err error) {
	args := append([]string{"-B", filepath.Join("python", "alone.py"), file, c.handler, fmt.Sprint(b.rounds)}, c.columns...)
	peer := exec.Command(cmp.Or(os.Getenv("DYNTAB_PYTHON"), "python3"), args...)
	peer.Env, peer.Stderr = append(os.Environ(), variables...), os.Stderr
	output, err := peer.Output()
	if err != nil {
		return result, fmt.Errorf("pandas alone: %w", err)
	}
	err = json.Unmarshal(output, &result)
	return result, err
}
