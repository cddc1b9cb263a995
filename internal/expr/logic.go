package expr

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Predicate casts e to BOOLEAN. And, Or and Not take only booleans, and so cannot fail.
func Predicate(e Expr) (Expr, error) {
	if !castable(e.ResultType().Kind, vector.Boolean) {
		return nil, sqlerr.New(sqlerr.Invalid, "a condition must be BOOLEAN, not %s", e.ResultType())
	}
	return convert(e, vector.BooleanType), nil
}

// And returns the conjunction, flattened and without nil and TRUE. Of nothing it is True.
func And(args ...Expr) Expr { return logic(AndOp, args) }

// Or returns the disjunction, flattened and without nil and FALSE. Of nothing it is False.
func Or(args ...Expr) Expr { return logic(OrOp, args) }

// Conjuncts returns the operands of an AND, or else e alone. Nil and TRUE have none.
func Conjuncts(e Expr) []Expr { return appendOperands(nil, AndOp, e) }

// Disjuncts returns the operands of an OR, or else e alone. Nil and FALSE have none.
func Disjuncts(e Expr) []Expr { return appendOperands(nil, OrOp, e) }

func logic(op LogicOp, args []Expr) Expr {
	operands, neutral := appendOperands(nil, op, args...), op == AndOp
	switch {
	case len(operands) == 0:
		return truthLiteral(neutral)
	case slices.ContainsFunc(operands, func(e Expr) bool { return isTruth(e, !neutral) }):
		return truthLiteral(!neutral)
	case len(operands) == 1:
		return operands[0]
	default:
		return &LogicExpr{Op: op, Args: operands}
	}
}

func truthLiteral(truth bool) Expr {
	if truth {
		return True
	}
	return False
}

func appendOperands(operands []Expr, op LogicOp, args ...Expr) []Expr {
	for _, arg := range args {
		if nested, ok := arg.(*LogicExpr); ok && nested.Op == op {
			operands = appendOperands(operands, op, nested.Args...)
		} else if arg != nil && !isTruth(arg, op == AndOp) {
			operands = append(operands, arg)
		}
	}
	return operands
}

// Not returns NOT e. It negates a comparison in place.
func Not(e Expr) Expr {
	switch e := e.(type) {
	case *NotExpr:
		return e.Arg
	case *CompareExpr:
		return &CompareExpr{Op: e.Op.Negate(), Left: e.Left, Right: e.Right}
	case *Literal:
		if e.Value.Null {
			return Null(vector.BooleanType)
		}
		return truthLiteral(IsFalse(e))
	default:
		return &NotExpr{Arg: e}
	}
}

// IsNull returns e IS NULL.
func IsNull(e Expr) Expr { return &IsNullExpr{Arg: e} }

func notBody(args []*vector.Vector, rows int) (*vector.Vector, error) {
	result := &vector.Vector{Type: vector.BooleanType, Nulls: args[0].Nulls, Ints: make([]int64, rows)}
	for i, x := range args[0].Ints {
		result.Ints[i] = bit(x == 0)
	}
	return result, nil
}

func isNullBody(args []*vector.Vector, rows int) (*vector.Vector, error) {
	result := vector.New(vector.BooleanType, rows)
	for i, isNull := range args[0].Nulls {
		result.Ints[i] = bit(isNull)
	}
	return result, nil
}

// logicStep computes each operand for the rows that no earlier one has decided.
func (c *compiler) logicStep(e *LogicExpr) step {
	steps, decisive := c.steps(e.Args), bit(e.Op == OrOp)
	return func(f frame) (*vector.Vector, error) {
		result, open := vector.New(vector.BooleanType, f.size), slices.Clone(f.rows)
		for _, row := range open {
			result.Ints[row] = 1 - decisive
		}
		for _, compute := range steps {
			v, err := compute(f.only(open))
			if err != nil {
				return nil, err
			}
			stillOpen := open[:0]
			for i, row := range open {
				switch {
				case v.IsNull(i):
					result.SetNull(int(row))
				case v.Ints[i] == decisive:
					if result.Ints[row] = decisive; result.Nulls != nil {
						result.Nulls[row] = false
					}
					continue
				}
				stillOpen = append(stillOpen, row)
			}
			if open = stillOpen; len(open) == 0 {
				break
			}
		}
		return f.read(result), nil
	}
}
