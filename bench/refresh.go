package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

// contest is one table's times on both engines.
type contest struct {
	query
	initialization        time.Duration
	refreshes, recomputes timings
}

// refresh times each TPC-H query that reads the orders, after each round.
func (b *bench) refresh() error {
	peer, err := b.startTPCH()
	if err != nil {
		return err
	}
	defer peer.close()
	rounds, err := b.holdOutOrders(peer)
	if err != nil {
		return err
	}
	ours, err := b.startDyntab(manualClock...)
	if err != nil {
		return err
	}
	defer ours.close()
	queries, err := b.orderQueries(peer)
	if err != nil {
		return err
	}
	if err := loadTPCH(peer, ours); err != nil {
		return err
	}
	contests, err := defineAll(ours, queries)
	if err != nil {
		return err
	}
	var ourWrites, peerWrites timings
	for number := range b.rounds {
		log.Printf("round %d", number+1)
		r, err := rounds.next(b.share)
		if err != nil {
			return err
		}
		if err := r.apply(ours, peer, &ourWrites, &peerWrites); err != nil {
			return err
		}
		if err := runContests(ours, peer, contests); err != nil {
			return err
		}
	}
	fmt.Printf("\nMedians of %d rounds of %g%%, in ms. Every result equalled DuckDB's after every round.\n", b.rounds, 100*b.share)
	printContests(contests)
	printHeader("The round's writes", "dyntab", "DuckDB")
	printRow("one transaction", ourWrites.median(), peerWrites.median())
	return nil
}

// orderQueries returns the queries that a round of orders changes.
func (b *bench) orderQueries(peer *duckDB) ([]query, error) {
	queries, err := tpchQueries(peer)
	if err != nil {
		return nil, err
	}
	return b.chosen(slices.DeleteFunc(append(queries, latestOrder), func(q query) bool {
		return !strings.Contains(q.text, "orders") && !strings.Contains(q.text, "lineitem")
	}))
}

func defineAll(ours *dyntab, queries []query) ([]*contest, error) {
	contests := make([]*contest, len(queries))
	for i, q := range queries {
		elapsed, err := ours.define(q)
		if err != nil {
			return nil, err
		}
		log.Printf("initialized %s in %s", q.name, elapsed.Round(time.Millisecond))
		contests[i] = &contest{query: q, initialization: elapsed}
	}
	return contests, nil
}

// runContests brings each table up to date on both engines, and compares them.
func runContests(ours *dyntab, peer *duckDB, contests []*contest) error {
	for _, c := range contests {
		if err := c.refreshes.add(ours.refresh(c.name)); err != nil {
			return err
		}
	}
	for _, c := range contests {
		if err := requireSameTable(ours, peer, c); err != nil {
			return err
		}
	}
	return nil
}

func requireSameTable(ours *dyntab, peer *duckDB, c *contest) error {
	if err := c.recomputes.add(peer.recompute(c.query)); err != nil {
		return err
	}
	return requireSame(ours, peer, "SELECT * FROM "+c.name)
}

func printContests(contests []*contest) {
	printHeader("Query", "Refresh", "DuckDB's recompute", "Faster by", "Initialization", "Against the recompute")
	var gains, costs []ratio
	for _, c := range contests {
		refresh, recompute := c.refreshes.median(), c.recomputes.median()
		gain, cost := ratioOf(recompute, refresh), ratioOf(c.initialization, recompute)
		printRow(c.name, refresh, recompute, gain, c.initialization, cost)
		if c.query != latestOrder {
			gains, costs = append(gains, gain), append(costs, cost)
		}
	}
	printRow("TPC-H, geometric mean", "", "", geometricMean(gains), "", geometricMean(costs))
}
