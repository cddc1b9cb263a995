package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

var cortexFunctions = strings.Fields(`
	AI_AGG AI_CLASSIFY AI_COMPLETE AI_COUNT_TOKENS AI_EMBED AI_EXTRACT AI_FILTER AI_PARSE_DOCUMENT AI_REDACT
	AI_SENTIMENT AI_SIMILARITY AI_SUMMARIZE_AGG AI_TRANSCRIBE AI_TRANSLATE`)

func isCortex(name []string) bool {
	return len(name) == 3 && name[0] == "SNOWFLAKE" && name[1] == "CORTEX" || len(name) == 1 && slices.Contains(cortexFunctions, name[0])
}

// userFunctions returns the overloads that a name in an expression means, or nil. A built-in function hides them.
func (s *scope) userFunctions(name []string) routine.Overloads {
	_, isScalar := s.Library.Lookup(name[0])
	_, isAggregate := aggregates[name[0]]
	_, isWindow := windowFunctions[name[0]]
	if len(name) == 1 && (isScalar || isAggregate || isWindow) {
		return nil
	}
	return s.overloads(name)
}

func (s *scope) overloads(name []string) routine.Overloads {
	if functions, has := s.catalog.(FunctionCatalog); has {
		return functions.Overloads(name)
	}
	return nil
}

func overloadsThat(overloads routine.Overloads, test func(*catalog.Routine) bool) routine.Overloads {
	return slices.DeleteFunc(slices.Clone(overloads), func(object *catalog.Object) bool { return !test(object.Routine) })
}

// userCall is a call of a user's function, with its overload chosen and its defaults filled in.
type userCall struct {
	place
	*udf.Call
	id uint64
	// catalog is where the function's own SQL is read.
	catalog Catalog
	// args has one for each of the Arguments.
	args []expr.Expr
}

// userFunction binds a call in an expression.
func (s *scope) userFunction(call *syntax.Call, overloads routine.Overloads) expr.Expr {
	p, name := at(call), overloads[0].Name
	if overloads = overloadsThat(overloads, func(r *catalog.Routine) bool { return !r.ReturnsTable }); len(overloads) == 0 {
		panic(p.invalid("%s is a table function: call it in FROM, as TABLE(%[1]s(...))", name))
	}
	// The arguments of each kind are bound by other rules, so the kind is settled first.
	windows := overloadsThat(overloads, func(r *catalog.Routine) bool { return r.Window || r.Aggregate })
	groups := overloadsThat(overloads, func(r *catalog.Routine) bool { return r.Aggregate })
	scalars := overloadsThat(overloads, func(r *catalog.Routine) bool { return !r.Window && !r.Aggregate })
	switch {
	case call.Over != nil && len(windows) > 0:
		return s.userWindow(call, windows)
	case len(groups) > 0 && (len(scalars) == 0 || s.fits(call, groups, scalars)):
		return s.userAggregate(call, groups)
	case len(scalars) == 0:
		panic(p.invalid("window function %s needs an OVER clause", name))
	}
	refuseModifiers(p, name, modifiersOf(call), 0)
	c := s.choose(call, scalars)
	if c.Language == "SQL" {
		return s.inline(c)
	}
	s.useHandler(c, matrix.UserFunction)
	return c.Expr(c.args)
}

// fits reports whether, of two sets of overloads, the arguments of an aggregate would pick one of the first.
func (s *scope) fits(call *syntax.Call, these, others routine.Overloads) (fits bool) {
	_ = attempt(func() { // If they are not an aggregate's, binding them again says what is wrong.
		args, _ := s.in(s.clause.argumentOf(these[0].Name)).namedList(call)
		match, err := slices.Concat(these, others).Choose(args)
		fits = err == nil && slices.Contains(these, match.Object)
	})
	return fits
}

func (s *scope) userAggregate(call *syntax.Call, overloads routine.Overloads) expr.Expr {
	p, name := at(call), overloads[0].Name
	refuseModifiers(p, name, modifiersOf(call), withDistinct)
	c := s.in(s.clause.argumentOf(name)).choose(call, overloads)
	a := aggregation{mention: mention{p, name}, scope: s.owner(expr.Columns(c.args...))}
	a.scope.clause.admit(p, hasAggregate, name)
	s.useHandler(c, matrix.UserAggregate)
	return a.emit(&aggregateCall{function: plan.User, handler: c.Call, args: c.args, distinct: call.Distinct}, c.Returns)
}

// userWindow binds a window function, or an aggregate over whole partitions.
func (s *scope) userWindow(call *syntax.Call, overloads routine.Overloads) expr.Expr {
	p, name := at(call), overloads[0].Name
	inner := s.insideWindow(p, name)
	c := inner.choose(call, overloads)
	a := aggregation{mention: mention{p, name}, scope: s, over: inner.windowOf(call.Over, name)}
	allowed := withOver
	if c.Aggregate {
		if a.over.frame != wholePartition {
			panic(p.invalid("aggregate %s takes OVER only for whole partitions; for a frame, use CREATE WINDOW FUNCTION", name))
		}
		allowed |= withDistinct
	}
	refuseModifiers(p, name, modifiersOf(call), allowed)
	s.useHandler(c, matrix.UserWindow)
	return a.emit(&aggregateCall{function: plan.User, handler: c.Call, args: c.args, distinct: call.Distinct}, c.Returns)
}

func (s *scope) useHandler(c userCall, construct matrix.Construct) {
	if !c.Immutable {
		construct = matrix.VolatileUserFunction
	}
	s.use(construct, c.Name, c.place)
}

// namedList binds the arguments of a call, and returns what each is called if only "..." takes it.
func (s *scope) namedList(call *syntax.Call) (args []routine.Argument, labels []string) {
	add := func(name, label string, value expr.Expr) {
		args = append(args, routine.Argument{Name: name, Value: value})
		labels = append(labels, cmp.Or(label, fmt.Sprint("ARG", len(args))))
	}
	for _, arg := range call.Args {
		switch arg := arg.(type) {
		case *syntax.Star:
			for _, item := range s.star(arg) {
				add("", item.name, item.value)
			}
		case *syntax.ColumnRef:
			add("", s.itemName(syntax.SelectItem{Expr: arg}), s.expr(arg))
		default:
			add("", "", s.expr(arg))
		}
	}
	for _, arg := range call.Named {
		add(arg.Name.Name, arg.Name.Name, s.expr(arg.Value))
	}
	return args, labels
}

// choose binds the arguments of a call, and picks the overload that they fit.
func (s *scope) choose(call *syntax.Call, overloads routine.Overloads) userCall {
	p := at(call)
	args, labels := s.namedList(call)
	match, err := overloads.Choose(args)
	p.check(err)
	function, home, err := s.catalog.(FunctionCatalog).Load(match.Object)
	p.check(err)
	c := userCall{place: p, Call: &udf.Call{Function: function, Zone: s.Env.Location()}, id: uint64(match.ID), catalog: home}
	// As with a view, a dynamic table reinitializes when it finds another object under the name.
	s.depend(&Relation{ID: c.id, Name: c.Name, View: &View{}})
	for i, parameter := range function.Parameters {
		value := match.Args[i]
		if value == nil {
			value = s.defaultOf(c, parameter)
		}
		if parameter.Constant {
			value = expr.Constant(s.constant(p, value, "argument "+parameter.Name+" of "+c.Name))
		}
		c.add(udf.Argument{Name: parameter.Name, Constant: parameter.Constant}, value)
	}
	for _, i := range match.Extra {
		value := args[i].Value
		if value.ResultType() == vector.NullType {
			value = expr.Null(vector.VarcharType)
		}
		c.add(udf.Argument{Name: labels[i]}, value)
	}
	return c
}

func (c *userCall) add(argument udf.Argument, value expr.Expr) {
	argument.Type = value.ResultType()
	if literal, is := value.(*expr.Literal); is {
		argument.Value = &literal.Value
	} else if !readsColumns(value) {
		if constant, is := expr.ConstantValue(value); is {
			argument.Value = &constant
		}
	}
	c.Arguments, c.args = append(c.Arguments, argument), append(c.args, value)
}

func (s *scope) defaultOf(c userCall, parameter catalog.Parameter) (value expr.Expr) {
	s.inside(c, func(home *scope) {
		written, err := syntax.ParseExpr(parameter.Default)
		c.check(err)
		value = c.must(expr.Cast(home.over(nil).in(standalone).expr(written), parameter.Type))
	})
	return value
}
