package main

import (
	"fmt"
	"os"
)

// repeats is how often the slow measurements are taken.
const repeats = 3

// plainQueries times the TPC-H queries as plain SELECTs, and the load of the line items.
func (b *bench) plainQueries() error {
	return b.withRig(0, func(r *rig) error {
		queries, err := tpchQueries(r.peer)
		if err != nil {
			return err
		}
		if queries, err = b.chosen(queries); err != nil {
			return err
		}
		var costs []ratio
		printHeader("SELECT", "dyntab, ms", "DuckDB", "Slower by")
		for _, q := range queries {
			ours, theirs, err := r.timeOnBoth(q.text, q.text, nil)
			if err != nil {
				return err
			}
			if err := requireSame(r.ours, r.peer, q.text); err != nil {
				return err
			}
			costs = append(costs, ratioOf(ours.median(), theirs.median()))
			printRow(q.name, ours.median(), theirs.median(), costs[len(costs)-1])
		}
		printRow("Geometric mean", "", "", geometricMean(costs))
		return r.timeLoad()
	})
}

// timeOnBoth runs a statement on each engine a few times, each time after the statements to prepare.
func (r *rig) timeOnBoth(ours, theirs string, prepare []string) (ourTimes, theirTimes timings, err error) {
	for range repeats {
		if _, err := r.ours.exec(prepare...); err != nil {
			return nil, nil, err
		}
		if _, err := r.peer.exec(prepare...); err != nil {
			return nil, nil, err
		}
		if err := ourTimes.add(r.ours.exec(ours)); err != nil {
			return nil, nil, err
		}
		if err := theirTimes.add(r.peer.exec(theirs)); err != nil {
			return nil, nil, err
		}
	}
	return ourTimes, theirTimes, nil
}

// timeLoad loads a table with no key on both engines, since only DuckDB would enforce one.
func (r *rig) timeLoad() error {
	file, err := r.peer.export("loaded", "FROM lineitem")
	if err != nil {
		return err
	}
	ours, theirs, err := r.timeOnBoth(copyInto("loaded", file), fmt.Sprintf("COPY loaded FROM '%s' (HEADER)", file),
		[]string{"CREATE OR REPLACE TABLE loaded AS SELECT * FROM lineitem WHERE FALSE"})
	if err != nil {
		return err
	}
	if err := requireSame(r.ours, r.peer, "SELECT COUNT(*), SUM(l_extendedprice), MAX(l_shipdate), SUM(LENGTH(l_comment)) FROM loaded"); err != nil {
		return err
	}
	printHeader("COPY from CSV", "dyntab, ms", "DuckDB", "Slower by")
	printRow("lineitem", ours.median(), theirs.median(), ratioOf(ours.median(), theirs.median()))
	return os.Remove(file)
}
