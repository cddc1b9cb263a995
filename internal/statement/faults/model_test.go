package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// row is a row of any table. A dynamic table may give its columns other meanings.
type row struct{ id, k, born, v int }

// bag counts the copies of each row. Once it is part of a state it never changes.
type bag map[row]int

func (b bag) add(r row, copies int) {
	if b[r] += copies; b[r] == 0 {
		delete(b, r)
	}
}

func sum(bags ...bag) bag {
	total := bag{}
	for _, b := range bags {
		for r, copies := range b {
			total.add(r, copies)
		}
	}
	return total
}

func (b bag) where(keep func(row) bool) bag {
	kept := maps.Clone(b)
	maps.DeleteFunc(kept, func(r row, _ int) bool { return !keep(r) })
	return kept
}

func (b bag) sorted() []row {
	return slices.SortedFunc(maps.Keys(b), func(x, y row) int { return cmp.Or(x.id-y.id, x.v-y.v) })
}

// values spells rows that have one copy each.
func (b bag) values() string {
	var list []string
	for _, r := range b.sorted() {
		list = append(list, fmt.Sprintf("(%d,%d,%d,%d)", r.id, r.k, r.born, r.v))
	}
	return "VALUES " + strings.Join(list, ",")
}

// differ describes how the rows found are not those wanted, if they are not.
func differ(name string, found, wanted bag) error {
	if maps.Equal(found, wanted) {
		return nil
	}
	surplus := sum(found)
	for r, copies := range wanted {
		surplus.add(r, -copies)
	}
	return fmt.Errorf("%s has %d rows and should have %d; the surplus is %.300s", name, len(found), len(wanted), fmt.Sprint(surplus))
}

// state is all that statements decide exactly. What the clock sets off is in progress.
type state struct {
	// tables has the tables by name. LEDGER stands for the sum of the changes in it.
	tables map[string]bag
	// dropped has what UNDROP would bring back.
	dropped map[string]bag
	// files has the files of the stage. The k of their rows is their position.
	files []bag
	// frozenAt is the data timestamp of the table FROZEN.
	frozenAt int
}

func (s state) clone() state {
	s.tables, s.dropped, s.files = maps.Clone(s.tables), maps.Clone(s.dropped), slices.Clip(s.files)
	return s
}

// activeSeconds is how long after its birth a row of FROZEN can change.
const activeSeconds = 600

func (s *state) refreshFrozen(now int) {
	frozen := func(r row) bool { return r.born < s.frozenAt-activeSeconds }
	s.tables["FROZEN"] = sum(s.tables["FROZEN"].where(frozen), s.tables["A"].where(func(r row) bool { return !frozen(r) }))
	s.frozenAt = now
}

// moment is the tables A and B as they were after some second.
type moment struct {
	second int
	a, b   bag
}

// history is in order of time. No second has both a change and a refresh.
type history []moment

func (h history) at(second int) moment {
	after, _ := slices.BinarySearchFunc(h, second, func(m moment, second int) int { return m.second - second })
	return h[max(0, after-1)]
}

// dynamicTable is a definition and what it means.
type dynamicTable struct {
	name, definition string
	compute          func(moment) bag
}

var dynamicTables = []dynamicTable{
	{"TOTALS", "TARGET_LAG = DOWNSTREAM AS SELECT k, COUNT(*) n, MAX(v) most, SUM(v) total FROM a GROUP BY k", totals},
	{"JOINED", "TARGET_LAG = '10 minutes' AS SELECT id, b.k, most, total FROM b JOIN totals t ON b.k = t.k", func(m moment) bag {
		joined := bag{}
		for t := range totals(m) {
			for r := range m.b.where(func(r row) bool { return r.k == t.id }) {
				joined.add(row{r.id, r.k, t.born, t.v}, 1)
			}
		}
		return joined
	}},
	{"BEST", "TARGET_LAG = '10 minutes' AS SELECT id, k, born, v FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC, id) <= 2", func(m moment) bag {
		best, taken := bag{}, map[int]int{}
		for _, r := range slices.SortedFunc(maps.Keys(m.a), func(x, y row) int { return cmp.Or(y.v-x.v, x.id-y.id) }) {
			if taken[r.k]++; taken[r.k] <= 2 {
				best.add(r, 1)
			}
		}
		return best
	}},
	{"EVEN", "TARGET_LAG = '20 minutes' REFRESH_MODE = FULL AS SELECT id, k, born, v FROM a WHERE v % 2 = 0 UNION ALL SELECT id, k, born, v FROM b", func(m moment) bag {
		return sum(m.a.where(func(r row) bool { return r.v%2 == 0 }), m.b)
	}},
}

func totals(m moment) bag {
	groups := map[int]row{}
	for r := range m.a {
		g := groups[r.k]
		groups[r.k] = row{r.k, g.k + 1, max(g.born, r.v), g.v + r.v}
	}
	result := bag{}
	for _, g := range groups {
		result.add(g, 1)
	}
	return result
}

const (
	columns = "(id INT, k INT, born INT, v INT)"
	// signed turns the rows of a stream into those of a ledger.
	signed = "SELECT id, k, born, v, IFF(METADATA$ACTION = 'INSERT', 1, -1) FROM "
)

// schema makes the objects. With no retention, logs are trimmed as soon as they are consumed.
func schema() []string {
	statements := []string{
		"CREATE TABLE a " + columns + " DATA_RETENTION_TIME_IN_DAYS = 0",
		"CREATE TABLE b " + columns + " CLUSTER BY (k) DATA_RETENTION_TIME_IN_DAYS = 0",
		"CREATE TABLE ledger (id INT, k INT, born INT, v INT, sign INT)",
		"CREATE TABLE mirror LIKE ledger",
		"CREATE STREAM a_changes ON TABLE a",
		"CREATE STREAM b_changes ON TABLE b",
		"CREATE TASK follow SCHEDULE = '5 minutes' SUSPEND_TASK_AFTER_NUM_FAILURES = 0 AS INSERT INTO mirror " + signed + "b_changes",
		"ALTER TASK follow RESUME",
		"CREATE STAGE inbox FILE_FORMAT = (TYPE = CSV COMPRESSION = NONE)",
		"CREATE TABLE loaded " + columns,
		"CREATE TABLE piped " + columns,
		"CREATE PIPE arrivals AS COPY INTO piped FROM @inbox",
		"CREATE SEQUENCE tickets",
		fmt.Sprintf("CREATE DYNAMIC TABLE frozen TARGET_LAG = DOWNSTREAM IMMUTABLE WHERE (born < DATEDIFF(second, '2026-01-01', CURRENT_TIMESTAMP()) - %d) "+
			"AS SELECT id, k, born, v FROM a", activeSeconds),
	}
	for _, table := range dynamicTables {
		statements = append(statements, "CREATE DYNAMIC TABLE "+table.name+" "+table.definition)
	}
	return statements
}
