package main

import (
	"fmt"
	"log"
)

const salesByKind = `SELECT sold, kind, SUM(amount) AS amount, COUNT(*) AS sales
	FROM sales JOIN items ON items.id = sales.item GROUP BY sold, kind`

// The sales spread over the 1,000 days before the clock, so this freezes 98% of them.
const (
	saleDays   = 1000
	activeDays = 20
)

// immutable times a change to every row of a dimension, with and without a region.
func (b *bench) immutable() error {
	peer, err := b.startDuckDB()
	if err != nil {
		return err
	}
	defer peer.close()
	ours, err := b.startDyntab(manualClock...)
	if err != nil {
		return err
	}
	defer ours.close()
	sales := int(2_000_000 * b.scale)
	if err := loadSales(ours, peer, sales); err != nil {
		return err
	}
	modes := []string{"FULL", "INCREMENTAL"}
	regions := map[string]string{"plain": "", "frozen": fmt.Sprintf("IMMUTABLE WHERE (sold < CURRENT_TIMESTAMP() - INTERVAL '%d days')", activeDays)}
	times := map[string]*timings{}
	for _, mode := range modes {
		for name, region := range regions {
			times[name+"_"+mode] = new(timings)
			if _, err := ours.exec(fmt.Sprintf("CREATE DYNAMIC TABLE %s_%s TARGET_LAG = DOWNSTREAM REFRESH_MODE = %[2]s %s AS %s", name, mode, region, salesByKind)); err != nil {
				return err
			}
		}
	}
	if _, err := peer.recompute(query{name: "original", text: salesByKind}); err != nil {
		return err
	}
	for range b.rounds {
		var r round
		r.both("UPDATE items SET kind = (kind + 1) % 50")
		if err := r.apply(ours, peer, new(timings), new(timings)); err != nil {
			return err
		}
		for table, elapsed := range times {
			if err := elapsed.add(ours.refresh(table)); err != nil {
				return err
			}
		}
	}
	fmt.Printf("\nMedians of %d rounds, in ms. A round changes all of 10,000 items, which are joined with %d sales.\n", b.rounds, sales)
	printHeader("Mode", "No region", "98% frozen", "Faster by")
	for _, mode := range modes {
		if err := checkSales(ours, peer, mode); err != nil {
			return err
		}
		plain, frozen := times["plain_"+mode].median(), times["frozen_"+mode].median()
		printRow(mode, plain, frozen, ratioOf(plain, frozen))
	}
	return nil
}

func loadSales(ours *dyntab, peer *duckDB, sales int) error {
	log.Printf("loading %d sales", sales)
	const columns = "CREATE TABLE sales (sold DATE, item BIGINT, amount BIGINT)"
	load := round{ours: []string{columns + " CLUSTER BY (sold)"}, peers: []string{columns}}
	load.both("CREATE TABLE items (id BIGINT PRIMARY KEY, kind BIGINT)")
	if err := load.insert(peer, "items", "SELECT range AS id, range % 50 AS kind FROM range(10000)"); err != nil {
		return err
	}
	err := load.insert(peer, "sales", fmt.Sprintf(`SELECT DATE '2025-12-31' - (hash(range, 1) %% %d)::INT AS sold,
		hash(range, 2) %% 10000 AS item, hash(range, 3) %% 1000 AS amount FROM range(%d)`, saleDays, sales))
	if err != nil {
		return err
	}
	return load.apply(ours, peer, new(timings), new(timings))
}

func checkSales(ours *dyntab, peer *duckDB, mode string) error {
	frozen := fmt.Sprintf("sold < DATE '2026-01-01' - %d", activeDays)
	for _, expected := range []query{
		{name: "plain_" + mode, text: salesByKind},
		{name: "frozen_" + mode, text: fmt.Sprintf("FROM original WHERE %s UNION ALL FROM (%s) WHERE NOT %[1]s", frozen, salesByKind)},
	} {
		if err := compareAll(ours, peer, []*contest{{query: expected}}); err != nil {
			return err
		}
	}
	return nil
}
