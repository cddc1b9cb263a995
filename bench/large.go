package main

import (
	"cmp"
	"fmt"
	"log"
)

// largeChanges updates ever more of the orders, and times a table in mode AUTO against one made anew.
func (b *bench) largeChanges() error {
	chosen := *b
	chosen.queries = cmp.Or(b.queries, "Q1,Q3,Q5,Q6,Q13,Q18,latest")
	return b.withRig(0, func(r *rig) error {
		queries, err := tpchQueries(r.peer)
		if err != nil {
			return err
		}
		if queries, err = chosen.chosen(append(queries, latestOrder)); err != nil {
			return err
		}
		for _, q := range queries {
			if _, err := r.ours.defineAs(q.name, "AUTO", q); err != nil {
				return err
			}
		}
		printHeader("Updated", "Query", "Refresh, ms", "Rebuild", "Ratio", "DuckDB's recompute")
		for _, percent := range []int{1, 5, 15, 30, 50, 100} {
			if err := r.updateAndRefresh(percent, queries); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *rig) updateAndRefresh(percent int, queries []query) error {
	log.Printf("updating %d%%", percent)
	var update round
	// 101 shares no factor with the gaps between TPC-H's order keys.
	update.both(fmt.Sprintf("UPDATE orders SET o_totalprice = o_totalprice + 1, o_orderdate = o_orderdate + 1 WHERE o_orderkey %% 101 * 0.99 < %d", percent))
	update.both(fmt.Sprintf("UPDATE lineitem SET l_quantity = l_quantity + 1, l_extendedprice = l_extendedprice + 1 WHERE l_orderkey %% 101 * 0.99 < %d", percent))
	if err := update.apply(r.ours, r.peer, new(timings), new(timings)); err != nil {
		return err
	}
	for _, q := range queries {
		c := &contest{query: q}
		if err := runContests(r.ours, r.peer, []*contest{c}); err != nil {
			return err
		}
		rebuild, err := r.ours.defineAs("rebuilt", "AUTO", q)
		if err != nil {
			return err
		}
		printRow(fmt.Sprint(percent, "%"), q.name, c.refreshes[0], rebuild, ratioOf(c.refreshes[0], rebuild), c.recomputes[0])
	}
	return nil
}
