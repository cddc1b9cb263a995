package bind

import (
	"cmp"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// isInterval reports whether e is an INTERVAL, or a sum, difference, negation or multiple of them.
func isInterval(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Interval:
		return true
	case *syntax.Unary:
		return e.Op == syntax.Minus && isInterval(e.Operand)
	case *syntax.Binary:
		switch expr.ArithmeticOp(e.Op) {
		case expr.Add, expr.Subtract:
			return isInterval(e.Right) && isInterval(e.Left)
		case expr.Multiply:
			return isInterval(e.Right) != isInterval(e.Left)
		}
	}
	return false
}

// shift adds an interval to a moment some number of times. The parts go in the order written.
func (s *scope) shift(moment expr.Expr, interval syntax.Expr, times expr.Expr) expr.Expr {
	p := at(interval)
	switch e := interval.(type) {
	case *syntax.Unary:
		return s.shift(moment, e.Operand, p.must(expr.Negate(times)))
	case *syntax.Binary:
		if op := expr.ArithmeticOp(e.Op); op != expr.Multiply {
			moment = s.shift(moment, e.Left, times)
			return s.shift(moment, e.Right, p.must(expr.Arithmetic(expr.Multiply, times, signOf(op))))
		}
		interval, written := e.Left, e.Right
		if isInterval(written) {
			interval, written = written, interval
		}
		factor := s.expr(written)
		if t := factor.ResultType(); t.Kind != vector.Number || t.Scale != 0 {
			panic(at(written).invalid("an INTERVAL can only be multiplied by a whole number, not by a %s", t))
		}
		return s.shift(moment, interval, p.must(expr.Arithmetic(expr.Multiply, times, factor)))
	case *syntax.Interval:
		for _, part := range e.Parts {
			moment = s.addPart(p, moment, p.must(expr.Arithmetic(expr.Multiply, s.expr(part.Amount), times)), part.Unit)
		}
	}
	return moment
}

func signOf(op expr.ArithmeticOp) expr.Expr {
	if op == expr.Subtract {
		return integer(-1)
	}
	return integer(1)
}

func (s *scope) addPart(p place, moment, amount expr.Expr, unit string) expr.Expr {
	value, ok := expr.ConstantValue(amount)
	if !ok || value.Null {
		return p.must(s.Library.Call("DATEADD", expr.Text(cmp.Or(unit, "SECOND")), amount, moment))
	}
	step, err := expr.ParseInterval(s.display(value), unit)
	p.check(err)
	return p.must(expr.AddInterval(expr.Add, moment, step))
}
