package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// governanceClauses limit who sees what, so accepting and ignoring one would show too much.
var governanceClauses = []string{
	"MASKING POLICY", "PROJECTION POLICY", "ROW ACCESS POLICY", "AGGREGATION POLICY", "JOIN POLICY",
	"STORAGE LIFECYCLE POLICY", "DATA METRIC FUNCTION", "CONTACT (", "EXECUTE AS USER", "REQUIRE USER",
	"SEARCH OPTIMIZATION", "ALL ROW ACCESS POLICIES",
}

// options reads options for as long as they come.
func (p *parser) options() []Option {
	var options []Option
	for p.option(&options) {
	}
	return options
}

// option reads one option into options, with a comma before it or not, and reports whether there was one.
func (p *parser) option(options *[]Option) bool {
	start := p.next
	p.accept(",")
	if p.annotation() {
		return true
	}
	p.accept("WITH")
	option, found := p.optionPair()
	if !found {
		p.next = start
		return false
	}
	if slices.ContainsFunc(*options, func(o Option) bool { return o.Name == option.Name }) {
		p.fail(option.Place, sqlerr.Invalid, "option %s is given twice", option.Name)
	}
	*options = append(*options, option)
	return true
}

// annotation skips a clause that changes no result, and reports whether there was one.
// It refuses the governance clauses that may stand in the same places.
func (p *parser) annotation() bool {
	start := p.next
	p.accept("WITH")
	p.refuse(governanceClauses...)
	switch {
	case p.accept("COPY GRANTS", "COPY TAGS"):
	case p.accept("COPY ="):
		parenthesizedList(p, p.word)
	case p.accept("TAG ("):
		list(p, p.tag)
		p.expect(")")
	default:
		p.next = start
	}
	return p.next > start
}

func (p *parser) tag() string {
	p.name()
	p.expect("=")
	return p.stringValue()
}

func (p *parser) optionPair() (Option, bool) {
	t := p.peek()
	option := Option{Place: t.place(), Name: t.text}
	switch {
	case p.accept("ORDER", "NOORDER"):
		option.Name, option.Value = "ORDER", strings.ToUpper(strconv.FormatBool(t.is("ORDER")))
		return option, true
	case t.kind == wordToken && p.ahead(1).is("="):
		p.next += 2
	case p.at("START AT"):
		p.unsupported("START AT")
	case p.accept("START WITH", "START", "INCREMENT BY", "INCREMENT"):
		p.accept("=")
	case t.is("COMMENT") && p.ahead(1).kind == stringToken:
		p.next++
	default:
		return Option{}, false
	}
	if option.Name == "LAG" {
		option.Name = "TARGET_LAG"
	}
	p.optionValue(&option)
	return option, true
}

func (p *parser) optionValue(option *Option) {
	defer p.leave(p.enter())
	switch t := p.peek(); {
	case p.accept("("):
		option.List = p.optionItems()
		p.expect(")")
	case t.kind == stringToken:
		option.Value, option.Quoted = p.advance().text, true
	case t.kind == numberToken:
		option.Value = p.advance().text
	case t.is("-"), t.is("+"):
		option.Value = strconv.FormatInt(p.integer(), 10)
	case p.at("IDENTIFIER ("):
		name := p.name()
		option.Value, option.Dynamic = name.String(), name.Dynamic
	case t.kind == quotedToken, t.kind == wordToken && !t.is("AS"):
		p.next++
		option.Value, option.Quoted = strings.Join(p.dottedParts(t.text), "."), t.kind == quotedToken
	default:
		if option.Dynamic = p.placeholder(); option.Dynamic == nil {
			p.expected("a value")
		}
	}
}

// optionItems reads what is between the parentheses of a value: options, or bare values.
func (p *parser) optionItems() []Option {
	switch {
	case p.at(")"):
		return []Option{}
	case p.peek().kind == wordToken && p.ahead(1).is("="):
		return p.options()
	}
	return list(p, func() Option {
		item := Option{Place: p.place()}
		p.optionValue(&item)
		return item
	})
}
