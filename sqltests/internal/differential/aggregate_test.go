package differential

import (
	"fmt"
	"slices"
	"strings"
)

// SQLite has no MEDIAN, so it adds the two middle elements of a sorted array.
const (
	sortedArray    = "json_group_array(%[1]s ORDER BY %[1]s) FILTER (WHERE %[1]s IS NOT NULL)"
	twiceTheMedian = "((" + sortedArray + " ->> ((COUNT(%[1]s) - 1) / 2)) + (" + sortedArray + " ->> (COUNT(%[1]s) / 2)))"
)

func (g *generator) aggregateCall(k kind, columns []column) string {
	defer g.part()()
	argument := g.column(k, columns)
	if k == text {
		return fmt.Sprintf(g.oneOf("MIN(%s)", "MAX(%s)", g.either(
			"LISTAGG(%[1]s, '-') WITHIN GROUP (ORDER BY %[1]s)",
			"COALESCE(group_concat(%[1]s, '-' ORDER BY %[1]s), '')")), argument)
	}
	if g.chance(20) {
		return "COUNT(*)"
	}
	// Fractions are scaled to whole numbers, which both engines spell alike.
	return fmt.Sprintf(g.oneOf("SUM(%s)", "COUNT(%s)", "MIN(%s)", "MAX(%s)", "COUNT(DISTINCT %s)", "SUM(DISTINCT %s)",
		"CAST(ROUND(AVG(%[1]s) * COUNT(%[1]s)) AS INT)", g.either("CAST(2 * MEDIAN(%s) AS INT)", twiceTheMedian)), argument)
}

func (g *generator) grouped(kinds []kind, outer []column, depth int) string {
	from := g.from(outer, depth)
	keys := g.some(from.columns, 2)
	first := true
	query := fmt.Sprintf("SELECT %s FROM %s%s", selectList(kinds, func(k kind) string {
		isKey := g.chance(45) && (!first || keys != nil) && slices.ContainsFunc(keys, func(c column) bool { return c.kind == k })
		if first = false; isKey {
			return fmt.Sprintf(g.oneOf("%s", "%s", "%s", g.either("ANY_VALUE(%s)", "%s")), g.column(k, keys))
		}
		return g.aggregateCall(k, from.columns)
	}), from.sql, g.where(scope{from.columns, outer}, depth))
	if keys != nil {
		query += " GROUP BY " + commas(names(keys))
	}
	g.repeat(1, 30, func() {
		groups := append(slices.Clone(keys), column{g.aggregateCall(integer, from.columns), integer})
		query += " HAVING " + g.condition(scope{groups, outer}, 0)
	})
	return query
}

// rollup returns a query with grouping sets, which for SQLite is a union of one query for each.
func (g *generator) rollup(kinds []kind, outer []column, depth int) string {
	from := g.input(outer, depth)
	keys := append(from.columns[:1:1], g.someOfRest(from.columns)...)
	keyword, sets := "ROLLUP", [][]column{nil, keys[:1]}
	if len(keys) == 2 {
		if sets = append(sets, keys); g.chance(50) {
			keyword, sets = "CUBE", append(sets, keys[1:])
		}
	}
	alias := g.alias()
	columns := []column{{"total", integer}}
	for i, key := range keys {
		columns = append(columns, column{fmt.Sprint("k", i), key.kind}, column{fmt.Sprint("g", i), integer})
	}
	total := g.aggregateCall(integer, from.columns)
	grouping := func(key func(column) (value, rolledUp string), groupBy string) string {
		items := []string{total + " AS total"}
		for i, c := range keys {
			value, rolledUp := key(c)
			items = append(items, fmt.Sprintf("%s AS k%d, %s AS g%[2]d", value, i, rolledUp))
		}
		return fmt.Sprintf("SELECT %s FROM %s%s", commas(items), from.sql, groupBy)
	}
	var union []string
	for _, set := range sets {
		union = append(union, grouping(func(c column) (string, string) {
			if slices.Contains(set, c) {
				return c.name, "0"
			}
			return "NULL", "1"
		}, clause(" GROUP BY ", set)))
	}
	groups := names(keys)
	if g.chance(30) {
		keyword, groups = "GROUPING SETS", nil
		for _, set := range sets {
			groups = append(groups, "("+commas(names(set))+")")
		}
	}
	direct := grouping(func(c column) (string, string) { return c.name, "GROUPING(" + c.name + ")" },
		fmt.Sprintf(" GROUP BY %s (%s)", keyword, commas(groups)))
	return g.selectFrom(kinds, relation{
		fmt.Sprintf("(%s) %s", g.either(direct, strings.Join(union, " UNION ALL ")), alias), qualify(alias, columns)})
}

// someOfRest returns at most one column other than the first.
func (g *generator) someOfRest(columns []column) []column {
	if len(columns) == 1 {
		return nil
	}
	return g.some(columns[1:], 1)
}

// selectFrom returns a query that picks columns and rows of from.
func (g *generator) selectFrom(kinds []kind, from relation) string {
	return fmt.Sprintf("SELECT %s FROM %s%s",
		selectList(kinds, func(k kind) string { return g.column(k, from.columns) }), from.sql, g.where(scope{local: from.columns}, 0))
}

// clause returns the keyword followed by the columns, or nothing if there are none.
func clause(keyword string, columns []column) string {
	if len(columns) == 0 {
		return ""
	}
	return keyword + commas(names(columns))
}
