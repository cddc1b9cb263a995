package faults

import (
	"fmt"
	"math/rand/v2"
)

// action changes a state, and returns the statements that should do the same in one commit. It may return none.
type action func(*simulation, *state) []string

var actions = []action{
	(*simulation).insert, (*simulation).insert, (*simulation).insert, (*simulation).update, (*simulation).update,
	(*simulation).delete, (*simulation).merge, (*simulation).overwrite, (*simulation).transfer,
	(*simulation).reshape, (*simulation).makeSpare, (*simulation).dropSpare,
	(*simulation).refresh, (*simulation).refreshFrozen, (*simulation).replaceDynamic,
	(*simulation).consume, (*simulation).stageFile, (*simulation).load,
}

var spares = []string{"S1", "S2"}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func statements(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }

func (s *simulation) source() string { return pick(s.random, "A", "B") }

// newRows makes few enough for Pebble's log, or enough to spill.
func (s *simulation) newRows() bag { return s.rows(1 + s.random.IntN(pick(s.random, 3, 3, 20, 150))) }

func (s *simulation) rows(count int) bag {
	rows := bag{}
	for range count {
		s.lastID++
		rows.add(row{s.lastID, s.random.IntN(12), s.now - s.random.IntN(2*activeSeconds), s.random.IntN(1000)}, 1)
	}
	return rows
}

// some returns a condition in SQL and in Go.
func (s *simulation) some() (string, func(row) bool) {
	oneIn := pick(s.random, 2, 3, 10, 40)
	rest := s.random.IntN(oneIn)
	return fmt.Sprintf("id %% %d = %d", oneIn, rest), func(r row) bool { return r.id%oneIn == rest }
}

func not(holds func(row) bool) func(row) bool { return func(r row) bool { return !holds(r) } }

func (s *simulation) insert(next *state) []string { return s.insertRows(next, s.newRows()) }

func (s *simulation) insertRows(next *state, rows bag) []string {
	table := s.source()
	next.tables[table] = sum(next.tables[table], rows)
	return statements("INSERT INTO %s (id, k, born, v) %s", table, rows.values())
}

func (s *simulation) overwrite(next *state) []string {
	table, rows := s.source(), s.newRows()
	next.tables[table] = rows
	return statements("INSERT OVERWRITE INTO %s (id, k, born, v) %s", table, rows.values())
}

func (s *simulation) update(next *state) []string {
	table, updated := s.source(), bag{}
	condition, holds := s.some()
	for r := range next.tables[table] {
		if holds(r) {
			r.k, r.v = (r.k+1)%12, r.v+7
		}
		updated.add(r, 1)
	}
	next.tables[table] = updated
	return statements("UPDATE %s SET k = (k + 1) %% 12, v = v + 7 WHERE %s", table, condition)
}

func (s *simulation) delete(next *state) []string {
	table := s.source()
	condition, holds := s.some()
	next.tables[table] = next.tables[table].where(not(holds))
	return statements("DELETE FROM %s WHERE %s", table, condition)
}

func (s *simulation) merge(next *state) []string {
	table, rows := s.source(), s.newRows()
	_, holds := s.some()
	for r := range next.tables[table].where(holds) {
		r.v++
		rows.add(r, 1)
	}
	next.tables[table] = sum(next.tables[table].where(not(holds)), rows)
	return statements("MERGE INTO %s t USING (SELECT * FROM %s n (id, k, born, v)) n ON t.id = n.id WHEN MATCHED THEN UPDATE SET v = n.v "+
		"WHEN NOT MATCHED THEN INSERT (id, k, born, v) VALUES (n.id, n.k, n.born, n.v)", table, rows.values())
}

func (s *simulation) transfer(next *state) []string {
	condition, holds := s.some()
	end := pick(s.random, "COMMIT", "COMMIT", "ROLLBACK")
	if end == "COMMIT" {
		next.tables["A"], next.tables["B"] = next.tables["A"].where(not(holds)), sum(next.tables["B"], next.tables["A"].where(holds))
	}
	return []string{"BEGIN", "INSERT INTO b (id, k, born, v) SELECT id, k, born, v FROM a WHERE " + condition, "DELETE FROM a WHERE " + condition, end}
}

func (s *simulation) reshape(*state) []string {
	return statements("ALTER TABLE %s %s", s.source(), pick(s.random,
		"CLUSTER BY (k)", "CLUSTER BY (v, born)", "ADD COLUMN IF NOT EXISTS note TEXT DEFAULT 'none'", "DROP COLUMN IF EXISTS note"))
}

func (s *simulation) makeSpare(next *state) []string {
	name, from := pick(s.random, spares...), s.source()
	if old, exists := next.tables[name]; exists {
		next.dropped[name] = old
	}
	next.tables[name] = next.tables[from]
	return statements("CREATE OR REPLACE TABLE %s "+pick(s.random, "CLONE %s DATA_RETENTION_TIME_IN_DAYS = 1", "AS SELECT * FROM %s"), name, from)
}

func (s *simulation) dropSpare(next *state) []string {
	name := pick(s.random, spares...)
	if rows, exists := next.tables[name]; exists {
		next.dropped[name] = rows
		delete(next.tables, name)
		return statements("DROP TABLE %s", name)
	}
	if rows, exists := next.dropped[name]; exists {
		next.tables[name] = rows
		delete(next.dropped, name)
		return statements("UNDROP TABLE %s", name)
	}
	return nil
}

func (s *simulation) refresh(*state) []string {
	s.refreshed = pick(s.random, dynamicTables...).name
	return statements("ALTER DYNAMIC TABLE %s REFRESH", s.refreshed)
}

func (s *simulation) replaceDynamic(*state) []string {
	table := pick(s.random, dynamicTables...)
	return statements("CREATE OR REPLACE DYNAMIC TABLE %s %s", table.name, table.definition)
}

func (s *simulation) refreshFrozen(next *state) []string {
	next.refreshFrozen(s.now)
	return statements("ALTER DYNAMIC TABLE frozen REFRESH")
}

func (s *simulation) consume(next *state) []string {
	next.tables["LEDGER"] = next.tables["A"]
	return []string{"INSERT INTO ledger " + signed + "a_changes"}
}

func (s *simulation) stageFile(next *state) []string {
	file := bag{}
	for r := range s.newRows() {
		r.k = len(next.files)
		file.add(r, 1)
	}
	next.files = append(next.files, file)
	return statements("COPY INTO @inbox/%d.csv FROM (SELECT * FROM %s) SINGLE = TRUE", len(next.files), file.values())
}

// load relies on the load history to skip the files that it has had.
func (s *simulation) load(next *state) []string {
	if len(next.files) == 0 {
		return nil
	}
	next.tables["LOADED"] = sum(next.files...)
	return statements("COPY INTO loaded FROM @inbox ON_ERROR = %s", pick(s.random, "ABORT_STATEMENT", "CONTINUE", "SKIP_FILE"))
}
