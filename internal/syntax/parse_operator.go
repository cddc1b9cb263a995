package syntax

// precedence says how tightly an operator binds.
type precedence int

const (
	notAnOperator precedence = iota
	orLevel
	andLevel
	notLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	postfixLevel
)

var infixLevels = map[string]precedence{
	"OR": orLevel, "AND": andLevel,
	"=": comparisonLevel, "<>": comparisonLevel, "!=": comparisonLevel, "<=>": comparisonLevel,
	"<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"IS": comparisonLevel, "IN": comparisonLevel, "BETWEEN": comparisonLevel,
	"LIKE": comparisonLevel, "ILIKE": comparisonLevel, "RLIKE": comparisonLevel, "REGEXP": comparisonLevel,
	"+": sumLevel, "-": sumLevel, "||": sumLevel,
	"*": productLevel, "/": productLevel, "%": productLevel,
}

var (
	negatable   = words("IN BETWEEN LIKE ILIKE RLIKE REGEXP")
	quantifiers = words("ANY SOME ALL")
)

func (p *parser) expr() Expr { return p.operators(orLevel) }

// operand reads what may stand beside a comparison.
func (p *parser) operand() Expr { return p.operators(sumLevel) }

func (p *parser) fragment() Fragment {
	start := p.next
	return Fragment{Expr: p.expr(), Text: p.textFrom(start)}
}

// operators reads an expression whose operators bind at least as tightly as lowest.
func (p *parser) operators(lowest precedence) Expr {
	defer p.leave(p.enter())
	left := p.prefixed()
	for level := p.infixLevel(); level >= lowest; level = p.infixLevel() {
		p.grow()
		switch t := p.peek(); level {
		case orLevel, andLevel:
			chain := &Logical{Place: t.place(), Op: Operator(t.text), Operands: []Expr{left}}
			for p.accept(t.text) {
				chain.Operands = append(chain.Operands, p.operators(level+1))
			}
			left = chain
		case comparisonLevel:
			left = p.predicate(left)
		default:
			p.next++
			left = &Binary{Place: t.place(), Op: Operator(t.text), Left: left, Right: p.operators(level + 1)}
		}
	}
	return left
}

func (p *parser) infixLevel() precedence {
	switch t := p.peek(); {
	case t.kind != wordToken && t.kind != symbolToken:
		return notAnOperator
	case t.is("NOT") && p.ahead(1).in(negatable):
		return comparisonLevel
	default:
		return infixLevels[t.text]
	}
}

func (p *parser) prefixed() Expr {
	switch t := p.peek(); {
	case p.accept("NOT"):
		return &Unary{Place: t.place(), Op: Not, Operand: p.operators(notLevel)}
	case p.accept("-", "+"):
		return &Unary{Place: t.place(), Op: Operator(t.text), Operand: p.operators(signLevel)}
	}
	return p.postfixed(p.primary())
}

// postfixed reads the casts and path steps that follow e.
func (p *parser) postfixed(e Expr) Expr {
	for {
		at := p.place()
		_, inPath := e.(*Subscript)
		switch {
		case p.accept("::"):
			e = &Cast{Place: at, Operand: e, Type: p.typeName()}
		case p.accept("["):
			e = &Subscript{Place: at, Operand: e, Key: p.expr()}
			p.expect("]")
		case p.accept(": ["):
			p.next--
		case p.accept(":"), inPath && p.accept("."):
			e = &Subscript{Place: at, Operand: e, Key: p.pathKey()}
		case p.at("( + )"):
			column, ok := e.(*ColumnRef)
			if !ok || len(column.Parts) < 2 {
				p.unsupported("(+) after anything but table.column")
			}
			column.Optional = p.accept("( + )")
		case p.at("->"):
			p.unsupported("a lambda (->) anywhere but as the last argument of FILTER, TRANSFORM or REDUCE")
		case p.at("COLLATE") && p.ahead(1).kind == stringToken:
			p.unsupported("COLLATE")
		default:
			return e
		}
		p.grow()
	}
}

// pathKey reads a key of a path, which keeps its case even without quotes.
func (p *parser) pathKey() Expr {
	t := p.peek()
	key := &Literal{Place: t.place(), Kind: StringLiteral, Text: t.text}
	switch t.kind {
	case wordToken:
		key.Text = p.source[t.start:t.end]
	case quotedToken:
	default:
		p.expected("a key")
	}
	p.next++
	return key
}

// predicate reads a comparison or test of left.
func (p *parser) predicate(left Expr) Expr {
	at := p.place()
	not := p.accept("NOT")
	switch op := Operator(p.advance().text); op {
	case "IS":
		return p.is(at, left)
	case "IN":
		return p.in(&In{Place: at, Operand: left, Not: not})
	case "BETWEEN":
		between := &Between{Place: at, Operand: left, Not: not, Low: p.operand()}
		p.expect("AND")
		between.High = p.operand()
		return between
	case Like, ILike, RLike:
		return p.patterns(&Match{Place: at, Op: op, Operand: left, Not: not})
	case "REGEXP":
		return p.patterns(&Match{Place: at, Op: RLike, Operand: left, Not: not})
	case "<=>":
		return &Binary{Place: at, Op: NotDistinctFrom, Left: left, Right: p.operand()}
	case "!=":
		return p.comparison(at, NotEqual, left)
	default:
		return p.comparison(at, op, left)
	}
}

func (p *parser) comparison(at Place, op Operator, left Expr) Expr {
	if !p.atQuantifier() {
		return &Binary{Place: at, Op: op, Left: left, Right: p.operand()}
	}
	all := p.advance().is("ALL")
	return &Quantified{Place: at, Op: op, Operand: left, All: all, Query: parenthesized(p, p.query)}
}

func (p *parser) atQuantifier() bool { return p.peek().in(quantifiers) && p.ahead(1).is("(") }

func (p *parser) is(at Place, left Expr) Expr {
	switch {
	case p.accept("DISTINCT FROM"):
		return &Binary{Place: at, Op: DistinctFrom, Left: left, Right: p.operand()}
	case p.accept("NOT DISTINCT FROM"):
		return &Binary{Place: at, Op: NotDistinctFrom, Left: left, Right: p.operand()}
	}
	not := p.accept("NOT")
	if p.peek().kind == wordToken {
		if value := p.literal(); value != nil {
			return &Is{Place: at, Operand: left, Not: not, Value: value}
		}
	}
	p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
	return nil
}

func (p *parser) in(in *In) Expr {
	p.expect("(")
	if p.queryAt(p.next) {
		in.Query = p.query()
	} else {
		in.List = list(p, p.expr)
	}
	p.expect(")")
	return in
}

func (p *parser) patterns(match *Match) Expr {
	if match.Op != RLike && p.atQuantifier() {
		match.All = p.advance().is("ALL")
		if p.queryAt(p.next) {
			p.unsupported(string(match.Op) + " ANY or ALL over a subquery")
		}
		match.Patterns = parenthesizedList(p, p.expr)
	} else {
		match.Patterns = []Expr{p.operand()}
	}
	if match.Op != RLike && p.accept("ESCAPE") {
		match.Escape = p.operand()
	}
	return match
}
