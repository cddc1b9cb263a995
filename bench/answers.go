package main

import (
	"encoding/json"
	"fmt"
	"log"
	"strconv"
	"strings"
)

// updates gives each table a change to columns that the queries read.
var updates = map[string]string{
	"region":   "r_name = CASE r_name WHEN 'ASIA' THEN 'EUROPE' WHEN 'EUROPE' THEN 'AMERICA' ELSE 'ASIA' END",
	"nation":   "n_regionkey = (n_regionkey + 1) % 5",
	"supplier": "s_nationkey = (s_nationkey + 7) % 25, s_acctbal = s_acctbal + 100",
	"customer": "c_nationkey = (c_nationkey + 3) % 25, c_acctbal = c_acctbal + 500, c_mktsegment = 'BUILDING'",
	"part":     "p_size = 15, p_brand = 'Brand#23', p_container = 'MED BOX'",
	"partsupp": "ps_supplycost = ps_supplycost + 10, ps_availqty = ps_availqty + 1000",
	"orders":   "o_custkey = o_custkey + 1, o_orderpriority = '1-URGENT'",
	"lineitem": "l_quantity = l_quantity + 20, l_discount = 0.06",
}

// answerRounds is few, since a change to a region rejoins a fifth of the line items.
const answerRounds = 3

// answers checks the 22 queries as INCREMENTAL tables. It times nothing.
func (b *bench) answers() error {
	peer, err := b.startTPCH()
	if err != nil {
		return err
	}
	defer peer.close()
	ours, err := b.startDyntab(manualClock...)
	if err != nil {
		return err
	}
	defer ours.close()
	queries, err := tpchQueries(peer)
	if err != nil {
		return err
	}
	if queries, err = b.chosen(queries); err != nil {
		return err
	}
	if err := loadTPCH(peer, ours); err != nil {
		return err
	}
	contests, err := defineAll(ours, queries)
	if err != nil {
		return err
	}
	for _, q := range queries {
		if err := b.requirePublished(ours, peer, q); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
	}
	for number := 1; number <= answerRounds; number++ {
		log.Printf("round %d", number)
		r, err := changeEveryTable(peer, number)
		if err != nil {
			return err
		}
		if err := r.apply(ours, peer, new(timings), new(timings)); err != nil {
			return err
		}
		if err := runContests(ours, peer, contests); err != nil {
			return err
		}
	}
	fmt.Printf("\n%d queries equalled the published answers, and DuckDB's after each of %d rounds.\n", len(queries), answerRounds)
	return nil
}

// changeEveryTable deletes one row in 500 of each table, updates another, and
// puts back what the last round deleted. In the two small tables that is one row each.
func changeEveryTable(peer *duckDB, number int) (*round, error) {
	var r round
	for _, table := range tpchTables {
		key, _, _ := strings.Cut(table.key, ",")
		slice := func(n int) string { return fmt.Sprintf("%s %% 499 = %d", key, n) }
		r.both(fmt.Sprintf("DELETE FROM %s WHERE %s", table.name, slice(number-1)))
		r.both(fmt.Sprintf("UPDATE %s SET %s WHERE %s", table.name, updates[table.name], slice(number+1)))
		if number == 1 {
			continue
		}
		if err := r.insert(peer, table.name, fmt.Sprintf("FROM generated.%s WHERE %s", table.name, slice(number-2))); err != nil {
			return nil, err
		}
	}
	return &r, nil
}

func (b *bench) requirePublished(ours *dyntab, peer *duckDB, q query) error {
	found, err := peer.query(fmt.Sprintf("SELECT answer FROM tpch_answers() WHERE 'Q' || query_nr = '%s' AND scale_factor = %g", q.name, b.scale))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("no answer is published for scale factor %g; use 0.01, 0.1 or 1", b.scale)
	}
	// The answers are text, so the peer's own result says what type each column has.
	sample, err := peer.query("FROM (" + q.text + ") LIMIT 1")
	if err != nil {
		return err
	}
	var want [][]any
	for _, line := range strings.Split(strings.TrimSuffix(found[0][0].(string), "\n"), "\n")[1:] {
		var row []any
		for c, text := range strings.Split(line, "|") {
			row = append(row, parseLike(sample[0][c], text))
		}
		want = append(want, row)
	}
	got, err := ours.query("SELECT * FROM " + q.name)
	if err != nil {
		return err
	}
	return compareRows(got, want)
}

func parseLike(sample any, text string) any {
	switch sample.(type) {
	case nil:
		return nil
	case string:
		return text
	case float64:
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			return value
		}
	}
	return json.Number(text)
}
