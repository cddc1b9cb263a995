package main

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// tpchTable is one of the eight tables, with the primary key that the specification gives it.
type tpchTable struct{ name, key string }

var tpchTables = []tpchTable{
	{"region", "r_regionkey"}, {"nation", "n_nationkey"}, {"supplier", "s_suppkey"}, {"customer", "c_custkey"},
	{"part", "p_partkey"}, {"partsupp", "ps_partkey, ps_suppkey"}, {"orders", "o_orderkey"}, {"lineitem", "l_orderkey, l_linenumber"},
}

var latestOrder = query{
	name: "latest",
	text: `SELECT o_custkey, o_orderkey, o_orderdate, o_totalprice FROM orders
		QUALIFY ROW_NUMBER() OVER (PARTITION BY o_custkey ORDER BY o_orderdate DESC, o_orderkey DESC) = 1`,
}

// startTPCH returns a DuckDB that holds the TPC-H tables, and a copy of each in the database "generated".
func (b *bench) startTPCH() (*duckDB, error) {
	peer, err := b.startDuckDB()
	if err != nil {
		return nil, err
	}
	if err := b.copyGenerated(peer); err != nil {
		peer.close()
		return nil, err
	}
	return peer, nil
}

func (b *bench) copyGenerated(peer *duckDB) error {
	file := filepath.Join(b.data, fmt.Sprintf("tpch-%g.duckdb", b.scale))
	if _, err := os.Stat(file); err != nil {
		log.Print("generating TPC-H")
		unfinished := filepath.Join(b.data, rand.Text())
		_, err := peer.exec(fmt.Sprintf("ATTACH '%s' AS generated", unfinished), fmt.Sprintf("CALL dbgen(sf = %g, catalog = 'generated')", b.scale), "DETACH generated")
		if err != nil {
			return err
		}
		if err := os.Rename(unfinished, file); err != nil {
			return err
		}
	}
	_, err := peer.exec(fmt.Sprintf("ATTACH '%s' AS generated (READ_ONLY)", file), "COPY FROM DATABASE generated TO peer")
	return err
}

// tpchQueries returns the 22 queries as DuckDB has them.
func tpchQueries(peer *duckDB) ([]query, error) {
	rows, err := peer.query("SELECT 'Q' || query_nr, query FROM tpch_queries() ORDER BY query_nr")
	queries := make([]query, len(rows))
	for i, row := range rows {
		queries[i] = query{name: row[0].(string), text: strings.TrimRight(row[1].(string), "; \n")}
		if queries[i].name == "Q18" {
			queries[i].columns = "(c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity)"
		}
	}
	return queries, err
}

// definition returns the CREATE TABLE for dyntab.
func (t tpchTable) definition(peer *duckDB) (string, error) {
	rows, err := peer.query(fmt.Sprintf(`SELECT string_agg(column_name || ' ' || data_type || ' NOT NULL', ', ' ORDER BY ordinal_position)
		FROM information_schema.columns WHERE table_catalog = 'peer' AND table_name = '%s'`, t.name))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", t.name, rows[0][0], t.key), nil
}

// loadTPCH gives each dyntab the tables that the peer now has.
func loadTPCH(peer *duckDB, engines ...*dyntab) error {
	log.Print("loading TPC-H")
	for _, table := range tpchTables {
		definition, err := table.definition(peer)
		if err != nil {
			return err
		}
		file, err := peer.export(table.name, "FROM "+table.name)
		if err != nil {
			return err
		}
		for _, ours := range engines {
			if _, err := ours.exec(definition, copyInto(table.name, file)); err != nil {
				return err
			}
		}
	}
	return nil
}
