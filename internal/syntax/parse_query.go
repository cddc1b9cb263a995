package syntax

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

const maxGroupingSets = 4096

var (
	queryStarters = words("SELECT WITH VALUES")
	// queryFollowers may come after a query in parentheses without ending the query around it.
	queryFollowers = words("UNION EXCEPT MINUS INTERSECT ORDER LIMIT OFFSET FETCH ) ; ->>")
	// selectListFollowers may come after a trailing comma.
	selectListFollowers = words("FROM WHERE UNION EXCEPT MINUS INTERSECT ORDER )")
)

// queryAt reports whether a query starts at a token. It tells ((SELECT 1) UNION ...)
// from ((SELECT 1) + 1) by what follows each closing parenthesis, so nothing is parsed twice.
func (p *parser) queryAt(index int) bool {
	for end := index + maxNesting; p.token(index).is("(") && index < end; index++ {
		closer := int(p.token(index).closer)
		if after := p.token(closer + 1); closer != 0 && after.kind != endToken && !after.in(queryFollowers) {
			return false
		}
	}
	return p.token(index).in(queryStarters)
}

// queryParser is the state of one query beyond its tree.
type queryParser struct {
	*parser
	top     Expr               // of the SELECT read last
	windows map[string]*Window // likewise; ORDER BY may use them
}

func (p *parser) query() *Query {
	defer p.leave(p.enter())
	start, outerUses := p.next, p.windowUses
	p.windowUses = nil
	query := &Query{Place: p.place()}
	defer func(outer []modelAlias) { p.models = outer }(p.models)
	for more := p.accept("WITH"); more; more = p.accept(",") {
		if !p.acceptModelAlias() {
			query.Recursive = p.accept("RECURSIVE") || query.Recursive
			query.With = append(query.With, p.cte())
		}
	}
	q := queryParser{parser: p}
	query.Body = q.setOperations(q.intersections, Union, Except)
	p.ordering(query)
	p.limits(query)
	p.refuse("FOR UPDATE")
	p.resolveWindows(q.windows)
	p.windowUses = outerUses
	if q.top != nil {
		if query.Limit != nil {
			p.fail(query.Place, sqlerr.Invalid, "a query cannot have both TOP and LIMIT")
		}
		query.Limit = q.top
	}
	if inner, ok := query.Body.(*Query); ok && query.isBare() {
		query = inner
	}
	query.Text = p.textFrom(start)
	return query
}

// isBare reports whether q has nothing but a body.
func (q *Query) isBare() bool {
	return q.With == nil && q.OrderBy == nil && q.OrderByAll == nil && q.Limit == nil && q.Offset == nil
}

func (p *parser) cte() CTE {
	cte := CTE{Name: p.ident(), Columns: p.optionalColumns()}
	p.refuse("AS PROCEDURE")
	p.accept("AS")
	cte.Query = parenthesized(p, p.query)
	return cte
}

func (q *queryParser) intersections() Body { return q.setOperations(q.term, Intersect) }

// setOperations reads inputs joined by any of ops. A run of one operator is one node.
func (q *queryParser) setOperations(input func() Body, ops ...SetOperator) Body {
	body := input()
	var run *SetOperation
	for {
		next := q.setOperator(ops)
		if next == nil {
			return body
		}
		if run == nil || run.Op != next.Op || run.All != next.All || run.ByName != next.ByName {
			q.grow()
			next.Inputs = []Body{q.withTop(body)}
			body, run = next, next
		}
		run.Inputs = append(run.Inputs, q.withTop(input()))
		q.windows = nil
	}
}

// withTop wraps an input of a set operation in the TOP that it was written with.
func (q *queryParser) withTop(input Body) Body {
	if q.top != nil {
		input = &Query{Place: Place(input.Pos()), Body: input, Limit: q.top}
		q.top = nil
	}
	return input
}

func (p *parser) setOperator(ops []SetOperator) *SetOperation {
	t := p.peek()
	op := SetOperator(t.text)
	if op == "MINUS" {
		op = Except
	}
	if t.kind != wordToken || !slices.Contains(ops, op) {
		return nil
	}
	p.next++
	all := !p.accept("DISTINCT") && p.accept("ALL")
	return &SetOperation{Place: t.place(), Op: op, All: all, ByName: op == Union && p.accept("BY NAME")}
}

func (q *queryParser) term() Body {
	switch {
	case q.at("SELECT"):
		return q.selectBody()
	case q.at("VALUES"):
		return q.values()
	case !q.at("("):
		q.expected("SELECT")
	}
	inner := parenthesized(q.parser, q.query)
	if inner.isBare() {
		return inner.Body
	}
	return inner
}

func (p *parser) values() *Values {
	values := &Values{Place: p.advance().place()}
	// In FROM, a comma that no row follows belongs to the FROM clause.
	for len(values.Rows) == 0 || p.at(", (") && !p.ahead(2).in(queryStarters) && p.accept(",") {
		at := p.place()
		row := parenthesizedList(p, p.value)
		if len(values.Rows) > 0 && len(row) != len(values.Rows[0]) {
			p.fail(at, sqlerr.Invalid, "this row of VALUES has %d values, but the first has %d", len(row), len(values.Rows[0]))
		}
		values.Rows = append(values.Rows, row)
	}
	return values
}

// value reads an expression, or DEFAULT where it stands alone.
func (p *parser) value() Expr {
	if next := p.ahead(1); p.at("DEFAULT") && (next.kind != symbolToken || next.is(",") || next.is(")") || next.is(";")) {
		return &Default{Place: p.advance().place()}
	}
	return p.expr()
}

func (q *queryParser) selectBody() *Select {
	defer q.leave(q.enter())
	s := &Select{Place: q.advance().place()}
	q.topClause()
	s.Distinct = !q.accept("ALL") && q.accept("DISTINCT")
	if s.Distinct && q.at("ON") {
		q.unsupported("DISTINCT ON")
	}
	q.topClause()
	for more := true; more; more = q.accept(",") && !q.peek().in(selectListFollowers) && !q.atEnd() {
		s.Items = append(s.Items, q.selectItem())
	}
	q.selectInto()
	if q.accept("FROM") {
		s.From = list(q.parser, q.joins)
	}
	s.Where = q.optionalExpr("WHERE")
	if q.at("START WITH") || q.at("CONNECT BY") {
		q.unsupported("CONNECT BY")
	}
	if q.accept("GROUP BY") {
		q.groupBy(s)
	}
	s.Having = q.optionalExpr("HAVING")
	q.windows = q.windowClause()
	s.Qualify = q.optionalExpr("QUALIFY")
	if q.windows == nil {
		q.windows = q.windowClause()
	}
	q.resolveWindows(q.windows)
	return s
}

func (q *queryParser) topClause() {
	next := q.ahead(1)
	if q.top == nil && (next.kind == numberToken || next.kind == variableToken || next.is("?")) && q.accept("TOP") {
		q.top = q.primary()
	}
}

func (p *parser) windowClause() map[string]*Window {
	if !p.accept("WINDOW") {
		return nil
	}
	return p.windowDefinitions()
}

func (p *parser) optionalExpr(keyword string) Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) selectItem() SelectItem {
	start := p.next
	if p.atStar() {
		return SelectItem{Expr: p.star(), Text: p.textFrom(start)}
	}
	item := SelectItem{Expr: p.expr(), Text: p.textFrom(start)}
	if p.accept("AS") || p.peek().isName() && !p.atClause() {
		item.Alias = p.ident().Name
	}
	return item
}

// atClause reports whether an unreserved word, which could be an alias, starts a clause.
func (p *parser) atClause() bool {
	next := p.ahead(1)
	switch {
	case p.at("LIMIT"), p.at("OFFSET"):
		return next.kind == numberToken || next.kind == stringToken || next.kind == variableToken || next.in(countStarters)
	case p.at("FETCH"):
		return next.kind == numberToken || next.is("FIRST") || next.is("NEXT")
	case p.at("WINDOW"):
		return p.ahead(2).is("AS")
	}
	return p.at("START WITH")
}

var countStarters = words("NULL ? : ( -")

func (p *parser) groupBy(s *Select) {
	if s.GroupByAll = p.accept("ALL"); s.GroupByAll {
		return
	}
	at, product := p.place(), 1
	s.GroupBy = list(p, func() Grouping {
		grouping := p.grouping()
		product *= len(grouping.Sets)
		p.checkGroupingSets(at, product)
		return grouping
	})
	p.refuse("WITH ROLLUP", "WITH CUBE")
}

func (p *parser) checkGroupingSets(at Place, count int) {
	if count > maxGroupingSets {
		p.fail(at, sqlerr.Limit, "GROUP BY has more than the limit of %d grouping sets", maxGroupingSets)
	}
}

func (p *parser) grouping() Grouping {
	defer p.leave(p.enter())
	var sets [][]Expr
	switch at := p.place(); {
	case p.at("ROLLUP ("):
		p.next++
		units := parenthesizedList(p, p.groupingUnit)
		p.checkGroupingSets(at, len(units)+1)
		for n := len(units); n >= 0; n-- {
			sets = append(sets, slices.Concat(units[:n]...))
		}
	case p.at("CUBE ("):
		p.next++
		sets = [][]Expr{nil}
		for _, unit := range slices.Backward(parenthesizedList(p, p.groupingUnit)) {
			p.checkGroupingSets(at, 2*len(sets))
			var with [][]Expr
			for _, set := range sets {
				with = append(with, slices.Concat(unit, set))
			}
			sets = append(with, sets...)
		}
	case p.accept("GROUPING SETS"):
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			sets = append(sets, p.grouping().Sets...)
			p.checkGroupingSets(at, len(sets))
		}
		p.expect(")")
	default:
		sets = [][]Expr{p.groupingUnit()}
	}
	return Grouping{Sets: sets}
}

// groupingUnit reads an expression, or any number of them in parentheses.
func (p *parser) groupingUnit() []Expr {
	if p.accept("( )") {
		return nil
	}
	e := p.expr()
	if tuple, ok := e.(*Tuple); ok {
		return tuple.Items
	}
	return []Expr{e}
}

func (p *parser) ordering(query *Query) {
	switch {
	case p.accept("ORDER BY ALL"):
		query.OrderByAll = new(p.direction(nil))
	case p.accept("ORDER BY"):
		query.OrderBy = list(p, p.orderItem)
	}
}

func (p *parser) limits(query *Query) {
	limited := p.accept("LIMIT")
	if limited {
		query.Limit = p.rowCount()
		if p.accept(",") {
			query.Offset, query.Limit = query.Limit, p.rowCount()
			return
		}
	}
	if p.accept("OFFSET") {
		query.Offset = p.rowCount()
		p.accept("ROWS", "ROW")
	}
	switch at := p.place(); {
	case limited:
	case p.accept("LIMIT"):
		query.Limit = p.rowCount()
	case p.accept("FETCH"):
		p.accept("FIRST", "NEXT")
		query.Limit = &Literal{Place: at, Kind: NumberLiteral, Text: "1"}
		if !p.at("ROW") && !p.at("ROWS") {
			query.Limit = p.rowCount()
		}
		p.accept("ROWS", "ROW")
		p.refuse("WITH TIES", "PERCENT")
		p.accept("ONLY")
	}
}

// rowCount returns nil for NULL and the empty string, which mean that there is no bound.
func (p *parser) rowCount() Expr {
	e := p.operand()
	if literal, ok := e.(*Literal); ok && literal.Text == "" {
		return nil
	}
	return e
}
