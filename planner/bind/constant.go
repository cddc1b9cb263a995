package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
)

func literal(e *syntax.Literal) expr.Expr {
	switch e.Kind {
	case syntax.BooleanLiteral:
		return expr.Bool(e.Text == "TRUE")
	case syntax.NumberLiteral:
		return at(e).must(expr.ParseNumber(e.Text))
	case syntax.StringLiteral:
		return expr.Text(e.Text)
	case syntax.BinaryLiteral:
		return expr.Constant(vector.Value{Type: vector.BinaryType, Str: e.Text})
	default:
		return expr.Null(vector.NullType)
	}
}

func (s *scope) variable(e *syntax.Variable) expr.Expr {
	s.use(matrix.SessionVariable, "$"+e.Name, at(e))
	return expr.Constant(s.variableValue(e))
}

func (s *scope) variableValue(e *syntax.Variable) vector.Value {
	if s.Variable != nil {
		if value, ok := s.Variable(e.Name); ok {
			return value
		}
	}
	panic(at(e).fail(sqlerr.NotFound, "session variable $%s does not exist", e.Name))
}

func (s *scope) parameter(e *syntax.Parameter) expr.Expr {
	if e.Name != "" {
		if value := s.scriptVariable(e.Name); value != nil {
			return value
		}
		panic(at(e).fail(sqlerr.NotFound, "bind variable :%s is not set", e.Name))
	}
	if e.Index < 1 || e.Index > len(s.Parameters) {
		panic(at(e).invalid("bind parameter %d is not set: the statement was given %d", e.Index, len(s.Parameters)))
	}
	s.use(matrix.SessionVariable, "?", at(e))
	return expr.Constant(s.Parameters[e.Index-1])
}

// scriptVariable returns the value of a script's variable, or nil. The text of a view cannot see one.
func (s *scope) scriptVariable(name ...string) expr.Expr {
	if s.Binds != nil && len(s.views) == 0 {
		if value, set := s.Binds(name); set {
			return expr.Constant(value)
		}
	}
	return nil
}

// constant evaluates something that must be the same for every row.
func (s *scope) constant(p place, e expr.Expr, what string) vector.Value {
	if readsColumns(e) || isVolatile(e) {
		panic(p.invalid("%s must be a constant", what))
	}
	if expr.ClassOf(e).Has(expr.ReadsClock) {
		s.use(matrix.ClockAsConstant, what, p)
	}
	value, err := expr.Evaluate(e, s.Env)
	p.check(err)
	return value
}

// wholeNumber evaluates a constant integer. Its negation is in range too.
func (s *scope) wholeNumber(p place, e expr.Expr, what string) int64 {
	value := s.constant(p, e, what)
	whole := p.must(expr.Cast(expr.Constant(value), vector.IntegerType))
	exact := s.holds(p, p.must(expr.Compare(expr.Eq, whole, expr.Constant(value))))
	n := s.constant(p, whole, what).Int
	if !exact || !n.IsInt64() || !n.Neg().IsInt64() {
		panic(p.invalid("%s must be a whole number of at most 64 bits, not %s", what, s.display(value)))
	}
	return n.Big().Int64()
}

// count evaluates a constant integer that has a lower bound.
func (s *scope) count(p place, e expr.Expr, what string, least int64) int64 {
	n := s.wholeNumber(p, e, what)
	if n < least {
		panic(p.invalid("%s must be at least %d, not %d", what, least, n))
	}
	return n
}

// within evaluates a constant number that must be from 0 to most.
func (s *scope) within(p place, e expr.Expr, what string, most int) vector.Value {
	value := s.constant(p, p.must(expr.Numeric(e)), what)
	if !s.holds(p, p.must(expr.Between(expr.Constant(value), integer(0), integer(most)))) {
		panic(p.invalid("%s must be between 0 and %d, not %s", what, most, s.display(value)))
	}
	return value
}

// holds reports whether a predicate over literals is true.
func (s *scope) holds(p place, predicate expr.Expr) bool {
	return expr.IsTrue(expr.Constant(s.constant(p, predicate, "the condition")))
}

func (b *binder) display(value vector.Value) string {
	if value.Null {
		return "NULL"
	}
	return expr.Display(value, b.Env.Location())
}
