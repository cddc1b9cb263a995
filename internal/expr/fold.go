package expr

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// Evaluate computes an expression that reads no column.
func Evaluate(e Expr, env *Env) (vector.Value, error) {
	if literal, ok := e.(*Literal); ok {
		return literal.Value, nil
	}
	kernel, err := Compile(e, nil, env)
	if err != nil {
		return vector.Value{}, err
	}
	result, err := kernel(&vector.Batch{Weights: vector.Ones(1)})
	if err != nil {
		return vector.Value{}, err
	}
	value := result.Value(0)
	value.Type = e.ResultType()
	return value, nil
}

// ConstantValue evaluates e if it reads no column, is immutable, does not depend on the zone, and does not fail.
func ConstantValue(e Expr) (vector.Value, bool) {
	if ClassOf(e) != Immutable || contains(e, mayReadZone) || CallsUserCode(e) {
		return vector.Value{}, false
	}
	value, err := Evaluate(e, nil)
	return value, err == nil
}

// mayReadZone reports whether the node itself might use the session's time zone.
func mayReadZone(e Expr) bool {
	if call, ok := e.(*CallExpr); ok && call.lambda != nil && contains(call.lambda, mayReadZone) {
		return true
	}
	isLocal := func(e Expr) bool { return e.ResultType().Kind == vector.TimestampLTZ }
	makesZoned := isLocal(e) || e.ResultType().Kind == vector.TimestampTZ
	return makesZoned && !isLiteral(e) || slices.ContainsFunc(Children(e), isLocal)
}

// literalIfConstant returns the literal of a node over literals, if it has a ConstantValue.
func literalIfConstant(e Expr) Expr {
	if every(Children(e), isLiteral) {
		if value, ok := ConstantValue(e); ok {
			return Constant(value)
		}
	}
	return e
}

// Fold replaces immutable constant subtrees by literals, and simplifies AND, OR, NOT, CASE and
// COALESCE over them. A subtree that fails stays, so that it fails only if a row reaches it.
func Fold(e Expr, env *Env) Expr {
	return Rewrite(e, func(node Expr) Expr {
		switch node := node.(type) {
		case Column, *Literal, letValue:
			return node
		case *LogicExpr:
			return evaluateOverLiterals(logic(node.Op, node.Args), env)
		case *NotExpr:
			return Not(node.Arg)
		case *CaseExpr:
			return foldCase(node)
		case *CoalesceExpr:
			return foldCoalesce(node)
		case *CompareExpr:
			if isLiteral(node.Left) && !isLiteral(node.Right) {
				return &CompareExpr{Op: node.Op.Flip(), Left: node.Right, Right: node.Left}
			}
		case *letExpr:
			if isLiteral(node.value) {
				return Fold(inline(node.body, node.value), env)
			}
			return node
		}
		return evaluateOverLiterals(node, env)
	})
}

func evaluateOverLiterals(e Expr, env *Env) Expr {
	if every(Children(e), isLiteral) && ClassOf(e) == Immutable && !CallsUserCode(e) {
		if value, err := Evaluate(e, env); err == nil {
			return Constant(value)
		}
	}
	return e
}

func foldCase(e *CaseExpr) Expr {
	folded := &CaseExpr{Else: e.Else}
	for _, when := range e.Whens {
		if IsTrue(when.Condition) {
			folded.Else = when.Result
			break
		}
		if !isLiteral(when.Condition) {
			folded.Whens = append(folded.Whens, when)
		}
	}
	if len(folded.Whens) == 0 {
		return folded.Else
	}
	return folded
}

func foldCoalesce(e *CoalesceExpr) Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), isNullLiteral)
	if last := slices.IndexFunc(args, isLiteral); last >= 0 {
		args = args[:last+1]
	}
	switch len(args) {
	case 0:
		return e.Args[0]
	case 1:
		return args[0]
	default:
		return &CoalesceExpr{Args: args}
	}
}

// InlineLet writes out a result of Let, so that its operands can be evaluated apart
// from it. It returns any other expression as it is.
func InlineLet(e Expr) Expr {
	if let, ok := e.(*letExpr); ok {
		return InlineLet(inline(let.body, let.value))
	}
	return e
}

// inline puts value in the place of each mention of it in the body of a letExpr.
func inline(body, value Expr) Expr {
	switch body := body.(type) {
	case letValue:
		return value
	case *letExpr:
		return &letExpr{value: inline(body.value, value), body: body.body}
	default:
		return MapChildren(body, func(child Expr) Expr { return inline(child, value) })
	}
}
