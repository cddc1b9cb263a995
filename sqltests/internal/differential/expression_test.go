package differential

import (
	"fmt"
	"strconv"
)

// scope is the columns that an expression may read: its own query's, and those of the queries around it.
type scope struct {
	local, outer []column
}

func (s scope) all() []column { return append(s.outer[:len(s.outer):len(s.outer)], s.local...) }

func (g *generator) literal(k kind) string {
	if g.chance(20) {
		return g.null(k)
	}
	if k == text {
		return g.oneOf("'a'", "'b'", "'ab'", "'B'", "''")
	}
	return strconv.Itoa(g.pick(5))
}

func (g *generator) null(k kind) string {
	if k == text {
		return g.either("NULL::TEXT", "NULL")
	}
	return g.either("NULL::INT", "NULL")
}

// column returns one of the columns of kind k, or a literal if there is none.
func (g *generator) column(k kind, columns []column) string {
	var fitting []string
	for _, c := range columns {
		if c.kind == k {
			fitting = append(fitting, c.name)
		}
	}
	if fitting == nil {
		return g.literal(k)
	}
	return g.oneOf(fitting...)
}

// value returns an expression of kind k. Depth limits the nesting of subqueries.
func (g *generator) value(k kind, s scope, depth int) string {
	defer g.part()()
	operand := func() string { return g.value(k, s, depth-1) }
	switch n := g.pick(24); {
	case n < 14 || depth < 0:
		return g.column(k, s.local)
	case n < 16:
		return g.column(k, s.all())
	case n == 16:
		return g.literal(k)
	case n == 17:
		return fmt.Sprintf("%s(%s, %s)", g.oneOf("COALESCE", "NULLIF"), operand(), operand())
	case n == 18:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.condition(s, depth-1), operand(), operand())
	case n < 21 && depth > 0:
		return g.scalarSubquery(k, s.all(), depth-1)
	case k == text:
		return fmt.Sprintf(g.oneOf("UPPER(%s)", "(%s || 'b')", "SUBSTR(%s, 1, 1)"), operand())
	case n == 21:
		// The condition is NULL, false or true, and the three must be told apart.
		return fmt.Sprintf("CAST(%s AS INT)", g.condition(s, depth))
	default:
		return fmt.Sprintf(g.oneOf("(%s + %s)", "(%s - %s)", "(%s * %s %% 7)", "(%s %% NULLIF(%s, 0))"), operand(), operand())
	}
}

func (g *generator) comparison() string { return g.oneOf("=", "<", "<>", ">=", "=", "<=", ">") }

func (g *generator) condition(s scope, depth int) string {
	defer g.part()()
	k := g.kind()
	operand := func() string { return g.value(k, s, depth-1) }
	inner := func() string { return g.condition(s, depth-1) }
	switch n := g.pick(24); {
	case n < 4 || depth < -1:
		return fmt.Sprintf("(%s %s %s)", g.column(k, s.local), g.comparison(), g.literal(k))
	case n < 8:
		return fmt.Sprintf("(%s %s %s)", operand(), g.comparison(), operand())
	case n < 10:
		return fmt.Sprintf("(%s %s)", operand(), g.oneOf("IS NOT NULL", "IS NULL"))
	case n == 10:
		return fmt.Sprintf("(%s %s %s)", operand(), g.oneOf("IS DISTINCT FROM", "IS NOT DISTINCT FROM"), operand())
	case n == 11:
		return fmt.Sprintf("(%s %s (%s, %s))", operand(), g.oneOf("IN", "NOT IN"), g.literal(k), g.literal(k))
	case n == 12:
		// SQLite gives NULL for a zero divisor. dyntab fails, unless the guard stays ahead of the division.
		return fmt.Sprintf("(%[1]s <> 0 AND %[2]s %% %[1]s = 0)", g.column(integer, s.local), g.column(integer, s.all()))
	case n == 13:
		return fmt.Sprintf("(%[1]s AND %[2]s OR %[1]s AND %[3]s)", inner(), inner(), inner())
	case n == 14:
		return fmt.Sprintf("(NOT %s)", inner())
	case n < 18 || depth <= 0:
		return fmt.Sprintf("(%s %s %s)", inner(), g.oneOf("OR", "AND", "OR"), inner())
	default:
		return g.subqueryTest(k, s, depth-1)
	}
}

func (g *generator) subqueryTest(k kind, s scope, depth int) string {
	left, query := g.value(k, s, 0), g.query([]kind{k}, s.all(), depth)
	switch g.pick(3) {
	case 0:
		// SQLite drops a DISTINCT that is directly under EXISTS, even where an OFFSET counts the rows.
		return fmt.Sprintf("(%s (%s))", g.oneOf("EXISTS", "NOT EXISTS"), g.either(query, "SELECT * FROM ("+query+")"))
	case 1:
		return fmt.Sprintf("(%s %s (%s))", left, g.oneOf("IN", "NOT IN"), query)
	}
	// SQLite has neither ANY nor ALL. Over false = 0, NULL = 1 and true = 2, they are MAX and MIN.
	quantifier, fold, ofNothing := "ANY", "MAX", 0
	if g.chance(50) {
		quantifier, fold, ofNothing = "ALL", "MIN", 2
	}
	operator, alias := g.comparison(), g.alias()
	return g.either(
		fmt.Sprintf("(%s %s %s (%s))", left, operator, quantifier, query),
		fmt.Sprintf("(SELECT NULLIF(COALESCE(%s(COALESCE(2 * (%s %s %s.c0), 1)), %d), 1) / 2 FROM (%s) %[4]s)",
			fold, left, operator, alias, ofNothing, query))
}

// scalarSubquery returns a subquery of at most one row.
func (g *generator) scalarSubquery(k kind, outer []column, depth int) string {
	if g.chance(30) {
		return fmt.Sprintf("(%s)", g.limited([]kind{k}, outer, depth, "1"))
	}
	from := g.from(outer, depth)
	if k == integer && g.chance(25) {
		// dyntab fails if it runs the subquery for a row that CASE sends elsewhere.
		return fmt.Sprintf(g.oneOf("CASE WHEN %s <> 0 THEN (%s) END", "CASE WHEN %s = 0 THEN 0 ELSE (%s) END"), g.divide(from, outer, depth)...)
	}
	return fmt.Sprintf("(SELECT %s FROM %s%s)",
		g.aggregateCall(k, from.columns), from.sql, g.where(scope{from.columns, outer}, depth))
}

// divide returns an outer column, and a subquery that divides by it.
func (g *generator) divide(from relation, outer []column, depth int) []any {
	divisor, dividend := g.column(integer, outer), g.column(integer, from.columns[:1])
	return []any{divisor, fmt.Sprintf("SELECT SUM(%s %% %s) FROM %s%s", dividend, divisor, from.sql, g.where(scope{from.columns, outer}, depth))}
}

// where returns a WHERE clause or nothing. Within a subquery it is usually correlated.
func (g *generator) where(s scope, depth int) string {
	defer g.part()()
	clause := ""
	and := func(condition string) {
		if clause == "" {
			clause = " WHERE " + condition
		} else {
			clause += " AND " + condition
		}
	}
	if s.outer != nil {
		g.repeat(2, 50, func() { and(g.link(s.local, s.outer)) })
	}
	g.repeat(2, 3, func() {
		and("(" + g.clockTest(s) + g.oneOf("", "", " OR "+g.condition(s, 0), " = "+g.condition(s, 0)) + ")")
	})
	g.repeat(1, 10, func() { and(g.link(s.local, s.local)) })
	g.repeat(2, 30, func() { and(g.condition(s, depth)) })
	g.repeat(1, 1, func() {
		g.mayNeedFull = true
		and("RANDOM() IS NOT NULL")
	})
	return clause
}

// clockTest compares a number of minutes with the time since the start, which SQLite keeps in a table.
func (g *generator) clockTest(s scope) string {
	minutes, operator := g.column(integer, s.local), g.oneOf(">", "<=", "<", ">=")
	return g.either(
		fmt.Sprintf("(DATEADD(minute, %s, '2026-01-01 00:00:30'::TIMESTAMP) %s CURRENT_TIMESTAMP)", minutes, operator),
		fmt.Sprintf("(%s + 0.5 %s (SELECT minutes FROM clock))", minutes, operator))
}

// link compares a column of one list with a column of the other, most often for equality.
func (g *generator) link(left, right []column) string {
	k, operator := g.kind(), "="
	if g.chance(30) {
		operator = g.oneOf("<", "<>", ">=", "IS NOT DISTINCT FROM")
	}
	operand := g.column(k, left)
	if k == integer && g.chance(15) {
		operand += " + 1"
	}
	return fmt.Sprintf("(%s %s %s)", operand, operator, g.column(k, right))
}
