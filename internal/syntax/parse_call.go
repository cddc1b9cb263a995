package syntax

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// call reads the arguments of the named function and the clauses after them.
func (p *parser) call(name Name) *Call {
	if p.atMethod(name) {
		return p.methodCall(name)
	}
	return p.callRest(&Call{Name: name})
}

func (p *parser) callRest(call *Call) *Call {
	p.expect("(")
	if !p.at(")") && !p.keywordArguments(call) {
		p.arguments(call)
	}
	p.nullTreatment(call)
	if p.at("ORDER BY") {
		p.unsupported("ORDER BY among a function's arguments (write WITHIN GROUP (ORDER BY ...) after them)")
	}
	p.expect(")")
	if p.accept("WITHIN GROUP") {
		p.expect("( ORDER BY")
		call.WithinGroup = list(p, p.orderItem)
		p.expect(")")
	}
	if p.at("FILTER ( WHERE") {
		p.unsupported("FILTER (WHERE ...)")
	}
	if call.Last() == "NTH_VALUE" && !p.accept("FROM FIRST") {
		call.FromLast = p.accept("FROM LAST")
	}
	p.nullTreatment(call)
	if p.accept("OVER") {
		call.Over = p.over()
	}
	return call
}

func (p *parser) nullTreatment(call *Call) {
	if !p.accept("RESPECT NULLS") && p.accept("IGNORE NULLS") {
		call.IgnoreNulls = true
	}
}

func (p *parser) arguments(call *Call) {
	call.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	for more := true; more; more = p.accept(",") {
		switch {
		case p.ahead(1).is("=>"):
			name := p.word()
			if slices.ContainsFunc(call.Named, func(arg NamedArg) bool { return arg.Name.Name == name.Name }) {
				p.fail(name.Place, sqlerr.Invalid, "argument %s is given twice", name.Name)
			}
			p.next++
			call.Named = append(call.Named, NamedArg{Name: name, Value: p.argument()})
		case len(call.Parts) == 1 && lambdaPositions[call.Parts[0]] == len(call.Args)+1:
			call.Args = append(call.Args, p.lambda())
		case call.Named != nil:
			p.expected("a named argument, since one came before")
		default:
			call.Args = append(call.Args, p.argument())
		}
	}
}

func (p *parser) argument() Expr {
	switch {
	case p.atStar():
		return p.star()
	case p.at("SELECT"), p.at("WITH"):
		return &Subquery{Place: p.place(), Query: p.query()}
	}
	return p.expr()
}

// lambdaPositions says which argument of a function, from 1, is a lambda.
var lambdaPositions = map[string]int{"FILTER": 2, "TRANSFORM": 2, "REDUCE": 3}

func (p *parser) lambda() Expr {
	lambda := &Lambda{Place: p.place()}
	if p.at("(") {
		lambda.Parameters = parenthesizedList(p, p.lambdaParameter)
	} else {
		lambda.Parameters = []LambdaParameter{p.lambdaParameter()}
	}
	p.expect("->")
	lambda.Body = p.expr()
	return lambda
}

func (p *parser) lambdaParameter() LambdaParameter {
	parameter := LambdaParameter{Name: p.ident()}
	if p.peek().kind == wordToken {
		t := p.typeName()
		parameter.Type = &t
	}
	return parameter
}

// keywordArguments reads the arguments of the few functions that may separate
// them with keywords, and reports whether this was one.
func (p *parser) keywordArguments(call *Call) bool {
	if len(call.Parts) != 1 || p.ahead(1).is("=>") {
		return false
	}
	switch call.Parts[0] {
	case "EXTRACT":
		p.extractArguments(call)
	case "POSITION":
		call.Args = []Expr{p.operand()}
		p.keywordArgument(call, "IN")
	case "SUBSTRING", "SUBSTR":
		call.Args = []Expr{p.expr()}
		if p.keywordArgument(call, "FROM") {
			p.keywordArgument(call, "FOR")
		}
	case "TRIM":
		p.trimArguments(call)
	default:
		return false
	}
	for p.accept(",") {
		call.Args = append(call.Args, p.expr())
	}
	return true
}

func (p *parser) keywordArgument(call *Call, keyword string) bool {
	if !p.accept(keyword) {
		return false
	}
	call.Args = append(call.Args, p.expr())
	return true
}

func (p *parser) extractArguments(call *Call) {
	part := p.peek()
	if part.kind != wordToken && part.kind != stringToken && part.kind != quotedToken {
		p.expected("a date part")
	}
	p.next++
	if !p.accept(",") {
		p.expect("FROM")
	}
	call.Parts[0] = "DATE_PART"
	call.Args = []Expr{&Literal{Place: part.place(), Kind: StringLiteral, Text: strings.ToUpper(part.text)}, p.expr()}
}

var trimSides = map[string]string{"BOTH": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}

func (p *parser) trimArguments(call *Call) {
	function, sided := trimSides[p.peek().text]
	if sided = sided && p.peek().kind == wordToken && p.ahead(1).kind != symbolToken; sided {
		p.next++
		call.Parts[0] = function
	}
	if !p.at("FROM") {
		call.Args = []Expr{p.expr()}
	}
	if p.keywordArgument(call, "FROM") {
		slices.Reverse(call.Args)
	}
}

// windowUse is a window that builds on one from the WINDOW clause, which is read later.
type windowUse struct {
	window *Window
	base   Ident
}

var windowClauses = words("PARTITION ROWS RANGE GROUPS")

func (p *parser) over() *Window {
	window := &Window{Place: p.place()}
	if !p.accept("(") {
		p.windowUses = append(p.windowUses, windowUse{window, p.ident()})
		return window
	}
	if p.peek().isName() && !p.peek().in(windowClauses) {
		p.windowUses = append(p.windowUses, windowUse{window, p.ident()})
	}
	if p.accept("PARTITION BY") {
		window.PartitionBy = list(p, p.expr)
		if tuple, ok := window.PartitionBy[0].(*Tuple); ok && len(window.PartitionBy) == 1 {
			window.PartitionBy = tuple.Items
		}
	}
	if p.accept("ORDER BY") {
		window.OrderBy = list(p, p.orderItem)
	}
	p.refuse("GROUPS")
	if p.at("ROWS") || p.at("RANGE") {
		window.Frame = p.frame()
	}
	p.refuse("EXCLUDE")
	p.expect(")")
	return window
}

// windowDefinitions reads the list after WINDOW. A definition may build on an earlier one.
func (p *parser) windowDefinitions() map[string]*Window {
	uses := p.windowUses
	p.windowUses = nil
	defined := map[string]*Window{}
	for more := true; more; more = p.accept(",") {
		name := p.ident()
		if defined[name.Name] != nil {
			p.fail(name.Place, sqlerr.Invalid, "window %s is defined twice", name.Name)
		}
		p.expect("AS")
		window := p.over()
		p.resolveWindows(defined)
		defined[name.Name] = window
	}
	p.windowUses = uses
	return defined
}

// resolveWindows copies named windows to where they have been used.
func (p *parser) resolveWindows(defined map[string]*Window) {
	for _, use := range p.windowUses {
		window, base := use.window, defined[use.base.Name]
		switch {
		case base == nil:
			p.fail(use.base.Place, sqlerr.NotFound, "window %s does not exist", use.base.Name)
		case window.PartitionBy != nil, window.OrderBy != nil && base.OrderBy != nil, window.Frame != nil && base.Frame != nil:
			p.fail(use.base.Place, sqlerr.Invalid, "the clauses of window %s cannot be overridden", use.base.Name)
		}
		window.PartitionBy = base.PartitionBy
		if window.OrderBy == nil {
			window.OrderBy = base.OrderBy
		}
		if window.Frame == nil {
			window.Frame = base.Frame
		}
	}
	p.windowUses = nil
}

func (p *parser) frame() *Frame {
	start := p.next
	frame := &Frame{Place: p.place(), Range: p.advance().is("RANGE"), End: Bound{Kind: CurrentRow}}
	between := p.accept("BETWEEN")
	frame.Start = p.bound()
	if between {
		p.expect("AND")
		frame.End = p.bound()
	}
	if frame.Start.Kind > frame.End.Kind || frame.Start.Kind == UnboundedFollowing || frame.End.Kind == UnboundedPreceding {
		p.fail(frame.Place, sqlerr.Invalid, "invalid window frame %s: it ends before it starts", p.textFrom(start))
	}
	return frame
}

func (p *parser) bound() Bound {
	switch {
	case p.accept("UNBOUNDED PRECEDING"):
		return Bound{Kind: UnboundedPreceding}
	case p.accept("UNBOUNDED FOLLOWING"):
		return Bound{Kind: UnboundedFollowing}
	case p.accept("CURRENT ROW"):
		return Bound{Kind: CurrentRow}
	}
	offset := p.operand()
	if p.accept("FOLLOWING") {
		return Bound{Kind: Following, Offset: offset}
	}
	if !p.accept("PRECEDING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return Bound{Kind: Preceding, Offset: offset}
}

func (p *parser) orderItem() OrderItem { return p.direction(p.expr()) }

func (p *parser) direction(e Expr) OrderItem {
	item := OrderItem{Expr: e, Descending: !p.accept("ASC") && p.accept("DESC")}
	item.NullsFirst = p.accept("NULLS FIRST") || !p.accept("NULLS LAST") && item.Descending
	return item
}
