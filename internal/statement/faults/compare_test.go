package faults

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// progress is how far the work that the clock sets off has been seen to come. It may never go back.
type progress struct {
	// dataTimestamps has a second for each dynamic table, and mirrored a position in the history.
	dataTimestamps map[string]int
	mirrored       int
	piped          bag
}

// sight is all that a database was seen to hold.
type sight struct {
	// rows has no entry for a table that does not exist.
	rows           map[string]bag
	dataTimestamps map[string]int
	files          int
}

func look(c *client) (sight, error) {
	seen := sight{rows: map[string]bag{}, dataTimestamps: map[string]int{}}
	queries := [][2]string{
		{"LEDGER", "SELECT * FROM ledger"}, {"MIRROR", "SELECT * FROM mirror"},
		{"A_CHANGES", signed + "a_changes"}, {"B_CHANGES", signed + "b_changes"},
	}
	for _, name := range append([]string{"A", "B", "LOADED", "PIPED", "FROZEN"}, spares...) {
		queries = append(queries, [2]string{name, "SELECT id, k, born, v FROM " + name})
	}
	for _, table := range dynamicTables {
		queries = append(queries, [2]string{table.name, "SELECT * FROM " + table.name})
	}
	for _, query := range queries {
		rows, err := c.bag(query[1])
		if err == nil {
			seen.rows[query[0]] = rows
		} else if !errors.Is(err, sqlerr.NotFound) || !slices.Contains(spares, query[0]) {
			return seen, err
		}
	}
	times, err := c.query(`SHOW DYNAMIC TABLES ->> SELECT "name", DATEDIFF(second, '2026-01-01', "data_timestamp") FROM $1`)
	if err != nil {
		return seen, err
	}
	for _, cells := range times {
		if seen.dataTimestamps[cells[0]], err = strconv.Atoi(cells[1]); err != nil {
			return seen, err
		}
	}
	files, err := c.query("LIST @inbox")
	seen.files = len(files)
	return seen, err
}

// isIn fails unless the database is in a state.
func (seen sight) isIn(s state) (err error) {
	for _, name := range append([]string{"A", "B", "LEDGER", "LOADED", "FROZEN"}, spares...) {
		_, exists := seen.rows[name]
		if _, should := s.tables[name]; exists != should {
			return fmt.Errorf("that %s exists is %t", name, exists)
		}
		err = cmp.Or(err, differ(name, seen.rows[name], s.tables[name]))
	}
	switch {
	case seen.files != len(s.files):
		return fmt.Errorf("the stage has %d files and should have %d", seen.files, len(s.files))
	case seen.dataTimestamps["FROZEN"] != s.frozenAt:
		return fmt.Errorf("FROZEN is at %d and should be at %d", seen.dataTimestamps["FROZEN"], s.frozenAt)
	}
	return err
}

// advance fails unless what follows the tables has had each change once, and has lost nothing since it was last seen.
func (p *progress) advance(seen sight, s state, past history) error {
	for _, table := range dynamicTables {
		at, before := seen.dataTimestamps[table.name], p.dataTimestamps[table.name]
		// A refresh that changed no row may be lost.
		for _, second := range []int{at, max(at, before)} {
			if err := differ(fmt.Sprintf("%s, at %d and once at %d,", table.name, at, before), seen.rows[table.name], table.compute(past.at(second))); err != nil {
				return err
			}
		}
		p.dataTimestamps[table.name] = at
	}
	further := slices.IndexFunc(past[p.mirrored:], func(m moment) bool { return maps.Equal(m.b, seen.rows["MIRROR"]) })
	if further < 0 {
		return errors.New("MIRROR is not what B has been since it was last seen")
	}
	piped := p.piped
	for r := range seen.rows["PIPED"] {
		if r.k < len(s.files) && piped[r] == 0 {
			piped = sum(piped, s.files[r.k])
		}
	}
	p.mirrored, p.piped = p.mirrored+further, piped
	return cmp.Or(
		differ("PIPED", seen.rows["PIPED"], piped),
		differ("LEDGER with its stream", sum(seen.rows["LEDGER"], seen.rows["A_CHANGES"]), s.tables["A"]),
		differ("MIRROR with its stream", sum(seen.rows["MIRROR"], seen.rows["B_CHANGES"]), s.tables["B"]))
}
