package differential

import (
	"fmt"
	"slices"
)

// windowed returns a query over one or two window functions.
func (g *generator) windowed(kinds []kind, outer []column, depth int) string {
	from := g.input(outer, depth)
	calls := g.positionalCall(from.columns) + " AS w0, " + g.peerCall(from.columns) + " AS w1"
	alias := g.alias()
	columns := []column{{"w0", integer}, {"w1", integer}}
	columns = slices.Concat(columns, columns, outputColumns(kindsOf(from.columns)))
	return g.selectFrom(kinds, relation{fmt.Sprintf("(SELECT *, %s FROM %s) %s", calls, from.sql, alias), qualify(alias, columns)})
}

func kindsOf(columns []column) []kind {
	kinds := make([]kind, len(columns))
	for i, c := range columns {
		kinds[i] = c.kind
	}
	return kinds
}

func (g *generator) partition(columns []column) string {
	return clause("PARTITION BY ", g.some(columns, 2))
}

// totalOrder orders by every column, so that the rows which tie are equal.
func (g *generator) totalOrder(columns []column) string {
	start := g.pick(len(columns))
	return g.partition(columns) + " ORDER BY " + g.ordering(names(slices.Concat(columns[start:], columns[:start])))
}

func (g *generator) peerOrder(columns []column) string {
	return g.partition(columns) + " ORDER BY " + g.ordering([]string{g.column(integer, columns)})
}

// positionalCall returns a call whose value depends on a row's place among its peers.
func (g *generator) positionalCall(columns []column) string {
	defer g.part()()
	x, over := g.column(integer, columns), g.totalOrder(columns)
	if g.chance(50) {
		function := g.oneOf("SUM(%s)", "COUNT(%s)", "MIN(%s)", "MAX(%s)", "FIRST_VALUE(%s)", "LAST_VALUE(%s)", "NTH_VALUE(%s, 2)")
		return fmt.Sprintf(function+" OVER (%s ROWS %s)", x, over, g.frame())
	}
	return fmt.Sprintf("%s OVER (%s)",
		g.oneOf("ROW_NUMBER()", "LAG("+x+")", "LEAD("+x+")", "LAG("+x+", 2, 9)", "LEAD("+x+", 3)", "NTILE(3)"), over)
}

// peerCall returns a call that gives the same value to rows that tie.
func (g *generator) peerCall(columns []column) string {
	defer g.part()()
	aggregate := fmt.Sprintf("%s(%s)", g.oneOf("SUM", "COUNT", "MIN", "MAX"), g.column(integer, columns))
	switch g.pick(5) {
	case 0:
		return fmt.Sprintf("%s OVER (%s)", aggregate, g.partition(columns))
	case 1:
		return fmt.Sprintf("%s OVER (%s)", aggregate, g.peerOrder(columns))
	case 2:
		return fmt.Sprintf("%s OVER (%s RANGE %s)", aggregate, g.peerOrder(columns), g.frame())
	case 3:
		return fmt.Sprintf("CAST(ROUND(1024 * %s() OVER (%s)) AS INT)", g.oneOf("PERCENT_RANK", "CUME_DIST"), g.peerOrder(columns))
	default:
		return fmt.Sprintf("%s() OVER (%s)", g.oneOf("RANK", "DENSE_RANK"), g.peerOrder(columns))
	}
}

func (g *generator) frame() string {
	bounds := []string{"UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "2 FOLLOWING", "UNBOUNDED FOLLOWING"}
	start := g.pick(len(bounds) - 1)
	return fmt.Sprintf("BETWEEN %s AND %s", bounds[start], g.oneOf(bounds[max(start, 1):]...))
}

// qualified returns a query that keeps the first rows of each partition.
func (g *generator) qualified(kinds []kind, outer []column, depth int) string {
	from := g.input(outer, depth)
	rank := fmt.Sprintf("ROW_NUMBER() OVER (%s)", g.totalOrder(from.columns))
	if g.chance(40) {
		rank = fmt.Sprintf("%s() OVER (%s)", g.oneOf("RANK", "DENSE_RANK"), g.peerOrder(from.columns))
	}
	test := g.oneOf("= 1", "<= 2", "< 4", "= 2", "> 1", "<= 0")
	query := fmt.Sprintf("SELECT * FROM (SELECT *, %s AS n FROM %s) WHERE n %s", rank, from.sql, test)
	if !g.chance(30) {
		query = g.either(fmt.Sprintf("SELECT *, %s AS n FROM %s QUALIFY n %s", rank, from.sql, test), query)
	}
	alias := g.alias()
	columns := append(outputColumns(kindsOf(from.columns)), column{"n", integer})
	return g.selectFrom(kinds, relation{fmt.Sprintf("(%s) %s", query, alias), qualify(alias, columns)})
}
