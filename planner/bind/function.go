package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner/matrix"
)

// unsupportedFunctions are Snowflake's, and deserve a better error than an unknown name.
var unsupportedFunctions = []string{"HLL_EXPORT", "HLL_IMPORT"}

// function binds a call of a scalar, aggregate or window function.
func (s *scope) function(call *syntax.Call) expr.Expr {
	p, parts := at(call), s.parts(call.Name)
	name := strings.Join(parts, ".")
	if call.Of != nil {
		return s.userFunction(call, s.methods(call))
	}
	if overloads := s.userFunctions(parts); overloads != nil {
		return s.userFunction(call, overloads)
	}
	if isCortex(parts) {
		panic(p.unsupported("the Cortex function " + name))
	}
	if function, _ := s.Library.Lookup(name); len(call.Named) > 0 && function.Parameters == nil {
		panic(at(call.Named[0].Name).unsupported("a named argument of " + name))
	}
	if function, ok := aggregates[name]; ok {
		return s.aggregate(call, name, function)
	}
	if function, ok := windowFunctions[name]; ok {
		return s.windowFunction(call, name, function)
	}
	var bound expr.Expr
	switch lambda := lambdaOf(call); {
	case lambda != nil:
		bound = s.higherOrder(call, name, lambda)
	case name == "GROUPING" || name == "GROUPING_ID":
		bound = s.grouping(call, name)
	default:
		bound = s.scalarFunction(call, parts)
	}
	refuseModifiers(p, name, modifiersOf(call), 0)
	return bound
}

func (s *scope) scalarFunction(call *syntax.Call, parts []string) expr.Expr {
	p, name := at(call), strings.Join(parts, ".")
	function, builtIn := s.Library.Lookup(name)
	if !builtIn && slices.Contains(unsupportedFunctions, name) {
		panic(p.unsupported("function " + name))
	}
	args, err := function.Place(s.arguments(call.Args, function), s.namedArguments(call))
	p.check(err)
	var bound expr.Expr
	if builtIn {
		bound = p.must(function.Bind(function.Name, args))
	} else if s.catalog != nil {
		bound = p.must(s.catalog.Function(parts, args))
	}
	if bound == nil {
		panic(s.unknownFunction(p, name))
	}
	s.useClass(p, name, ownClass(bound, args))
	return bound
}

func (s *scope) unknownFunction(p place, name string) failure {
	if _, ok := s.Library.LookupTable(name); ok {
		return p.invalid("%s is a table function: call it in FROM, as TABLE(%s(...))", name, name)
	}
	known := slices.AppendSeq(slices.AppendSeq(s.Library.Names(), maps.Keys(aggregates)), maps.Keys(windowFunctions))
	return p.fail(sqlerr.NotFound, "unknown function %s%s", name, sqlerr.Suggest(name, known))
}

// arguments binds the arguments of a call, expanding * and reading a bare date part as text.
func (s *scope) arguments(written []syntax.Expr, function expr.Function) []expr.Expr {
	args := make([]expr.Expr, 0, len(written))
	for _, arg := range written {
		if ref, ok := arg.(*syntax.ColumnRef); ok && len(ref.Parts) == 1 && function.TakesDatePart(args) {
			args = append(args, expr.Text(ref.Last()))
			continue
		}
		star, ok := arg.(*syntax.Star)
		if !ok {
			args = append(args, s.expr(arg))
			continue
		}
		for _, item := range s.star(star) {
			if strings.HasPrefix(function.Name, "OBJECT_CONSTRUCT") {
				args = append(args, expr.Text(item.name))
			}
			args = append(args, item.value)
		}
	}
	return args
}

func (s *scope) namedArguments(call *syntax.Call) map[string]expr.Expr {
	named := make(map[string]expr.Expr, len(call.Named))
	for _, arg := range call.Named {
		if named[arg.Name.Name] != nil {
			panic(at(arg.Name).invalid("argument %s is given twice", arg.Name.Name))
		}
		named[arg.Name.Name] = s.expr(arg.Value)
	}
	return named
}

// ownClass returns the class of a bound call, leaving out that of its arguments.
func ownClass(bound expr.Expr, args []expr.Expr) expr.Class {
	class := expr.Immutable
	expr.Walk(bound, func(node expr.Expr) bool {
		if call, ok := node.(*expr.CallExpr); ok {
			if slices.Contains(args, node) {
				return false
			}
			class |= call.Class
		}
		return true
	})
	return class
}

// useClass records what a function depends on beside its arguments.
func (s *scope) useClass(p place, name string, class expr.Class) {
	if class.Has(expr.ReadsClock) {
		construct := matrix.Clock
		if s.clause.filters {
			construct = matrix.ClockInFilter
		}
		s.use(construct, name, p)
	}
	if class.Has(expr.ReadsSession) {
		s.use(matrix.OfSessionFunction(name), name, p)
	}
	if class.Has(expr.Volatile) {
		s.use(matrix.Volatile, name, p)
	}
	if class.Has(expr.Sequence) {
		s.use(matrix.Sequence, name, p)
	}
}

// modifiers is a set of the optional parts of a call.
type modifiers uint8

const (
	withOver modifiers = 1 << iota
	withDistinct
	withinGroup
	withIgnoreNulls
	withFromLast
)

var modifierNames = [...]string{"OVER", "DISTINCT", "WITHIN GROUP", "IGNORE NULLS", "FROM LAST"}

func modifiersOf(call *syntax.Call) modifiers {
	var set modifiers
	for i, present := range [...]bool{call.Over != nil, call.Distinct, len(call.WithinGroup) > 0, call.IgnoreNulls, call.FromLast} {
		if present {
			set |= 1 << i
		}
	}
	return set
}

func refuseModifiers(p place, function string, present, allowed modifiers) {
	for i, name := range modifierNames {
		if (present&^allowed)&(1<<i) != 0 {
			panic(p.invalid("function %s does not take %s", function, name))
		}
	}
}
