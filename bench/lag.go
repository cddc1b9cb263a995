package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// secondsPerRound lets the flag -rounds say for how long the real clock is watched.
	secondsPerRound = 4
	writeInterval   = 20 * time.Millisecond
	rowsPerWrite    = 100
	idleTables      = 1000
)

var pipeline = []struct{ name, query string }{
	{"enriched", "SELECT e.id, e.amount, a.id AS account, a.region FROM events e JOIN accounts a ON e.account = a.id"},
	{"per_account", "SELECT region, account, SUM(amount) AS amount, COUNT(*) AS events FROM enriched GROUP BY region, account"},
	{"per_region", "SELECT region, MAX(amount) AS top, SUM(events) AS events FROM per_account GROUP BY region"},
}

func (b *bench) lag() error {
	span := time.Duration(b.rounds) * secondsPerRound * time.Second
	if err := b.steadyLag(span); err != nil {
		return err
	}
	printHeader(fmt.Sprintf("%d idle tables, lag", idleTables), "CPU, share of a core", "30 days of a manual clock, ms")
	for _, lag := range []string{"1 minute", "1 second"} {
		share, err := b.idleShare(lag, span)
		if err != nil {
			return err
		}
		month, err := b.idleMonth(lag)
		if err != nil {
			return err
		}
		printRow(lag, fmt.Sprintf("%.2f%%", 100*share), month)
	}
	return nil
}

// steadyLag measures lag from outside: as the age of the oldest write that the last stage does not show yet.
func (b *bench) steadyLag(span time.Duration) error {
	d, err := b.startDyntab()
	if err != nil {
		return err
	}
	defer d.close()
	statements := []string{
		"CREATE TABLE accounts AS SELECT SEQ4() AS id, SEQ4() % 50 AS region FROM TABLE(GENERATOR(ROWCOUNT => 10000))",
		"CREATE TABLE events (id INT, account INT, amount INT)",
	}
	for _, stage := range pipeline {
		statements = append(statements, fmt.Sprintf("CREATE DYNAMIC TABLE %s TARGET_LAG = '1 second' AS %s", stage.name, stage.query))
	}
	if _, err := d.exec(statements...); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(b.seed, 0))
	var written []time.Time
	var lags timings
	ticker := time.NewTicker(writeInterval)
	defer ticker.Stop()
	for start := time.Now(); time.Since(start) < span; <-ticker.C {
		written = append(written, time.Now())
		if _, err := d.exec(insertEvents(random, len(written))); err != nil {
			return err
		}
		var shown int
		if err := d.scan("SELECT COALESCE(SUM(events), 0) FROM per_region", &shown); err != nil {
			return err
		}
		lags = append(lags, time.Since(written[min(shown/rowsPerWrite, len(written)-1)]))
	}
	within, worst := 0, time.Duration(0)
	for _, lag := range lags {
		if worst = max(worst, lag); lag <= time.Second {
			within++
		}
	}
	var reported float64
	if err := d.scan("SELECT MIN(time_within_target_lag_ratio) FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLES())", &reported); err != nil {
		return err
	}
	printHeader("Three stages, lag", "Rows a second", "Median lag, ms", "Worst, ms", "Within target", "As reported")
	printRow("1 second", int(float64(len(written)*rowsPerWrite)/span.Seconds()), lags.median(), worst,
		fmt.Sprintf("%.2f%%", 100*float64(within)/float64(len(lags))), fmt.Sprintf("%.2f%%", 100*reported))
	return nil
}

func insertEvents(random *rand.Rand, write int) string {
	rows := make([]string, rowsPerWrite)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %d, %d)", write*rowsPerWrite+i, random.IntN(10000), random.IntN(1000))
	}
	return "INSERT INTO events VALUES " + strings.Join(rows, ", ")
}

// scan reads the one value of a query.
func (d *dyntab) scan(query string, value any) error {
	rows, err := d.query(query)
	if err == nil {
		_, err = fmt.Sscan(fmt.Sprint(rows[0][0]), value)
	}
	return err
}

// startIdle opens a database of tables whose source never changes.
func (b *bench) startIdle(lag string, flags ...string) (*dyntab, error) {
	d, err := b.startDyntab(flags...)
	if err != nil {
		return nil, err
	}
	statements := []string{"CREATE TABLE t AS SELECT SEQ4() AS k FROM TABLE(GENERATOR(ROWCOUNT => 1000))"}
	for i := range idleTables {
		statements = append(statements, fmt.Sprintf("CREATE DYNAMIC TABLE d%d TARGET_LAG = '%s' AS SELECT COUNT(*) AS n FROM t WHERE k > %d", i, lag, i))
	}
	if _, err := d.exec(statements...); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// idleShare returns the share of a core that the whole process uses while its tables are idle.
func (b *bench) idleShare(lag string, span time.Duration) (float64, error) {
	d, err := b.startIdle(lag)
	if err != nil {
		return 0, err
	}
	defer d.close()
	before, err := d.cpuTime()
	if err != nil {
		return 0, err
	}
	time.Sleep(span)
	after, err := d.cpuTime()
	return (after - before).Seconds() / span.Seconds(), err
}

func (b *bench) idleMonth(lag string) (time.Duration, error) {
	d, err := b.startIdle(lag, manualClock...)
	if err != nil {
		return 0, err
	}
	defer d.close()
	return d.exec("ALTER SYSTEM ADVANCE CLOCK BY '30 days'")
}
