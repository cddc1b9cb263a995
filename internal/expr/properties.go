package expr

import (
	"math"
	"reflect"
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// Class is the set of things, beside its columns, that an expression's value depends on.
type Class uint8

// The classes. All but Immutable are bits, to be tested with Has.
const (
	// Immutable depends on nothing else, save the time zone.
	Immutable Class = 0
	// ReadsClock depends on Env.Now. A call that is of this class by itself must read no column.
	ReadsClock Class = 1 << iota
	// ReadsSession depends on the context in Env: the user, the role, the schema, ...
	ReadsSession
	// Volatile may differ at each evaluation, as RANDOM does.
	Volatile
	// Sequence takes a number from a sequence at each evaluation.
	Sequence
)

// Has reports whether c and other have a bit in common.
func (c Class) Has(other Class) bool { return c&other != 0 }

// ClassOf returns the union of the classes of the calls in e.
func ClassOf(e Expr) Class {
	class := Immutable
	Walk(e, func(node Expr) bool {
		if call, ok := node.(*CallExpr); ok {
			class |= call.Class
		}
		return true
	})
	return class
}

// CallsUserCode reports whether e calls a handler.
func CallsUserCode(e Expr) bool {
	return contains(e, func(node Expr) bool {
		call, is := node.(*CallExpr)
		return is && call.UserCode
	})
}

// CanFail reports whether some row might make e return an error.
func CanFail(e Expr) bool {
	return contains(e, func(node Expr) bool {
		switch node := node.(type) {
		case *CastExpr:
			return !node.Try && !alwaysConverts(node.Arg.ResultType(), node.Type)
		case *CallExpr:
			return !node.Total
		default:
			return false
		}
	})
}

// RejectsNulls reports whether a predicate is sure not to be true for a row
// in which all the columns that isNull picks are NULL.
func RejectsNulls(predicate Expr, isNull func(ColumnID) bool) bool {
	return neverIs(predicate, true, isNull)
}

// neverIs reports whether e cannot have the given truth value while those columns are NULL.
func neverIs(e Expr, truth bool, isNull func(ColumnID) bool) bool {
	switch e := e.(type) {
	case *LogicExpr:
		argNeverIs := func(arg Expr) bool { return neverIs(arg, truth, isNull) }
		if needsEveryArg := (e.Op == AndOp) == truth; needsEveryArg {
			return slices.ContainsFunc(e.Args, argNeverIs)
		}
		return every(e.Args, argNeverIs)
	case *NotExpr:
		return neverIs(e.Arg, !truth, isNull)
	case *IsNullExpr:
		return !truth && PropagatesNulls(e.Arg, isNull)
	default:
		return PropagatesNulls(e, isNull)
	}
}

// PropagatesNulls reports whether e is sure to be NULL for a row in which all
// the columns that isNull picks are NULL.
func PropagatesNulls(e Expr, isNull func(ColumnID) bool) bool {
	propagates := func(arg Expr) bool { return PropagatesNulls(arg, isNull) }
	switch e := e.(type) {
	case Column:
		return isNull(e.ID)
	case *Literal:
		return e.Value.Null
	case *LogicExpr, *CoalesceExpr:
		return every(Children(e), propagates)
	case *CaseExpr:
		return propagates(e.Else) && every(e.Whens, func(w When) bool { return propagates(w.Result) })
	default:
		return isStrict(e) && slices.ContainsFunc(Children(e), propagates)
	}
}

// isStrict reports whether the node gives NULL whenever one of its operands is NULL.
func isStrict(e Expr) bool {
	switch e := e.(type) {
	case *CompareExpr:
		return e.Op < IsNotDistinct
	case *NotExpr, *InExpr, *CastExpr:
		return true
	case *CallExpr:
		return e.Strict
	default:
		return false
	}
}

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Equal reports whether a and b are the same tree. Columns are the same if their IDs are.
func Equal(a, b Expr) bool {
	return a.ResultType() == b.ResultType() && sameNode(a, b) && slices.EqualFunc(Children(a), Children(b), Equal)
}

// sameNode compares two nodes, leaving aside their types and operands.
func sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case Column:
		return matches(b, func(b Column) bool { return a.ID == b.ID })
	case *Literal:
		return matches(b, func(b *Literal) bool { return sameValue(a.Value, b.Value) })
	case *CompareExpr:
		return matches(b, func(b *CompareExpr) bool { return a.Op == b.Op })
	case *LogicExpr:
		return matches(b, func(b *LogicExpr) bool { return a.Op == b.Op })
	case *InExpr:
		return matches(b, func(b *InExpr) bool { return slices.EqualFunc(a.Values, b.Values, sameValue) })
	case *CastExpr:
		return matches(b, func(b *CastExpr) bool { return a.Try == b.Try })
	case *CallExpr:
		return matches(b, func(b *CallExpr) bool { return a.Name == b.Name && (a.lambda == nil || Equal(a.lambda, b.lambda)) })
	default:
		return reflect.TypeOf(a) == reflect.TypeOf(b)
	}
}

func matches[Node Expr](e Expr, test func(Node) bool) bool {
	node, ok := e.(Node)
	return ok && test(node)
}

// sameValue is ==, except that a NaN is the same as itself and 0 is not the same as -0.
func sameValue(a, b vector.Value) bool {
	sameFloat := math.Float64bits(a.Float) == math.Float64bits(b.Float)
	a.Float, b.Float = 0, 0
	return sameFloat && a == b
}
