package bind

import (
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// lambdaOf returns the last argument of a call if that is a lambda, and otherwise nil.
func lambdaOf(call *syntax.Call) *syntax.Lambda {
	if len(call.Args) == 0 {
		return nil
	}
	lambda, _ := call.Args[len(call.Args)-1].(*syntax.Lambda)
	return lambda
}

// higherOrder binds FILTER, TRANSFORM or REDUCE, whose last argument is the lambda.
func (s *scope) higherOrder(call *syntax.Call, name string, lambda *syntax.Lambda) expr.Expr {
	p, operands := at(call), each(call.Args[:len(call.Args)-1], s.expr)
	if len(lambda.Parameters) != len(operands) {
		panic(at(lambda).invalid("the lambda of %s has %d parameters, but needs %d", name, len(lambda.Parameters), len(operands)))
	}
	if kind := operands[0].ResultType().Kind; kind != vector.Array && kind != vector.Variant && operands[0].ResultType() != vector.NullType {
		p.check(expr.ArgumentError(name, operands...))
	}
	array, element := p.must(expr.Cast(operands[0], vector.ArrayType)), s.maker.New("ELEMENT", vector.VariantType)
	switch name {
	case "FILTER":
		return expr.FilterArray(array, element, p.must(expr.Predicate(s.lambdaBody(lambda, element))))
	case "TRANSFORM":
		return expr.TransformArray(array, element, p.must(expr.Cast(s.lambdaBody(lambda, element), vector.VariantType)))
	default:
		return s.reduce(p, array, operands[1], element, lambda)
	}
}

// reduce gives the total its declared type, or else widens that of its first value until the lambda's result fits too.
func (s *scope) reduce(p place, array, initial expr.Expr, element expr.Column, lambda *syntax.Lambda) expr.Expr {
	t, declared := initial.ResultType(), lambda.Parameters[0].Type
	if declared != nil {
		t = typeNamed(*declared)
	}
	for {
		total := s.maker.New("TOTAL", t)
		next := s.lambdaBody(lambda, total, element)
		if declared == nil {
			t = unbounded(p.must(s.Library.Call("COALESCE", total, next)).ResultType())
		}
		if t == total.Type {
			return expr.ReduceArray(array, p.must(expr.Cast(initial, t)), total, element, p.must(expr.Cast(next, t)))
		}
	}
}

// unbounded returns a type with all the digits or characters that its kind can have.
func unbounded(t vector.Type) vector.Type {
	switch t.Kind {
	case vector.Number:
		return vector.NumberType(vector.MaxPrecision, int(t.Scale))
	case vector.Varchar:
		return vector.VarcharType
	default:
		return t
	}
}

// lambdaBody binds the body of a lambda, given a column for each parameter.
func (s *scope) lambdaBody(lambda *syntax.Lambda, columns ...expr.Column) expr.Expr {
	inner := *s
	inner.clause.name, inner.clause.allows = "a lambda", 0
	inner.lambdaParameters = map[string]expr.Expr{}
	maps.Copy(inner.lambdaParameters, s.lambdaParameters)
	for i, parameter := range lambda.Parameters {
		p, name := at(parameter.Name), parameter.Name.Name
		if slices.ContainsFunc(lambda.Parameters[:i], func(other syntax.LambdaParameter) bool { return other.Name.Name == name }) {
			panic(p.invalid("the lambda has two parameters named %s", name))
		}
		inner.lambdaParameters[name] = columns[i]
		if parameter.Type != nil {
			inner.lambdaParameters[name] = p.must(expr.Cast(columns[i], typeNamed(*parameter.Type)))
		}
	}
	return inner.expr(lambda.Body)
}
