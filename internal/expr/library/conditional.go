package library

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

func addConditional(lib *expr.Library) {
	lib.Define("IFF IF", composed(3, 3, func(args ...expr.Expr) (expr.Expr, error) {
		return choose(args[0], args[1], args[2])
	}))
	lib.Define("COALESCE", composed(1, expr.Unbounded, expr.Coalesce))
	lib.Define("NVL IFNULL", composed(2, 2, expr.Coalesce))
	lib.Define("NVL2", composed(3, 3, func(args ...expr.Expr) (expr.Expr, error) {
		return choose(expr.Not(expr.IsNull(args[0])), args[1], args[2])
	}))
	lib.Define("NULLIF", composed(2, 2, func(args ...expr.Expr) (expr.Expr, error) { return nullIf(args[0], args[1]) }))
	lib.Define("NULLIFZERO", composed(1, 1, func(args ...expr.Expr) (expr.Expr, error) { return nullIf(args[0], exactZero) }))
	lib.Define("ZEROIFNULL", composed(1, 1, func(args ...expr.Expr) (expr.Expr, error) { return zeroIfNull(args[0]) }))
	lib.Define("EQUAL_NULL", composed(2, 2, func(args ...expr.Expr) (expr.Expr, error) {
		return expr.Compare(expr.IsNotDistinct, args[0], args[1])
	}))
	lib.Define("DECODE", composed(3, expr.Unbounded, decodeCases))

	lib.Define("GREATEST", extreme{sign: 1}.bind)
	lib.Define("LEAST", extreme{sign: -1}.bind)
	lib.Define("GREATEST_IGNORE_NULLS", extreme{sign: 1, ignoresNulls: true}.bind)
	lib.Define("LEAST_IGNORE_NULLS", extreme{sign: -1, ignoresNulls: true}.bind)

	lib.Define("BOOLNOT", overTruths(1, func(args ...expr.Expr) expr.Expr { return expr.Not(args[0]) }))
	lib.Define("BOOLAND", overTruths(2, expr.And))
	lib.Define("BOOLOR", overTruths(2, expr.Or))
	lib.Define("BOOLXOR", overTruths(2, func(args ...expr.Expr) expr.Expr {
		return &expr.CompareExpr{Op: expr.Ne, Left: args[0], Right: args[1]}
	}))
}

// exactZero is the 0 that widens no type that it meets.
var exactZero = expr.Constant(vector.IntValue(vector.NumberType(1, 0), 0))

// composed returns the binder of a function that is made of other expressions.
func composed(least, most int, build func(args ...expr.Expr) (expr.Expr, error)) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, least, most); err != nil {
			return nil, err
		}
		return build(args...)
	}
}

func overTruths(arity int, combine func(...expr.Expr) expr.Expr) expr.Binder {
	return composed(arity, arity, func(args ...expr.Expr) (_ expr.Expr, err error) {
		truths := make([]expr.Expr, arity)
		for i, arg := range args {
			if truths[i], err = expr.Predicate(arg); err != nil {
				return nil, err
			}
		}
		return combine(truths...), nil
	})
}

func choose(condition, then, otherwise expr.Expr) (expr.Expr, error) {
	return expr.Case([]expr.When{{Condition: condition, Result: then}}, otherwise)
}

func nullIf(value, unwanted expr.Expr) (expr.Expr, error) {
	return expr.Let(value, func(value expr.Expr) (expr.Expr, error) {
		same, err := expr.Compare(expr.Eq, value, unwanted)
		if err != nil {
			return nil, err
		}
		return choose(same, expr.Null(vector.NullType), value)
	})
}

func zeroIfNull(value expr.Expr) (expr.Expr, error) {
	number, err := expr.Numeric(value)
	if err != nil {
		return nil, err
	}
	return expr.Coalesce(number, exactZero)
}

func decodeCases(args ...expr.Expr) (expr.Expr, error) {
	var whens []expr.When
	var otherwise expr.Expr
	for pair := range slices.Chunk(args[1:], 2) {
		if len(pair) == 1 {
			otherwise = pair[0]
		} else {
			whens = append(whens, expr.When{Condition: pair[0], Result: pair[1]})
		}
	}
	return expr.Match(expr.IsNotDistinct, args[0], whens, otherwise)
}

// extreme is GREATEST, with sign 1, or LEAST, with sign -1.
type extreme struct {
	sign         int
	ignoresNulls bool
}

func (x extreme) bind(name string, args []expr.Expr) (_ expr.Expr, err error) {
	if err = expr.CheckArity(name, args, 1, expr.Unbounded); err != nil {
		return nil, err
	}
	// The first argument sets the type, so text there is not read as a number or a date.
	if args = slices.Clone(args); args[0].ResultType().Kind == vector.Varchar {
		for i, arg := range args {
			if args[i], err = expr.Cast(arg, vector.VarcharType); err != nil {
				return nil, err
			}
		}
	}
	if args, err = expr.Unify(args...); err != nil {
		return nil, err
	}
	t := args[0].ResultType()
	body := expr.Body(func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		result := vector.New(t, rows)
		for i := range rows {
			result.Set(i, x.pick(args, i))
		}
		return result, nil
	})
	return &expr.CallExpr{Name: name, Args: args, Type: t, Strict: !x.ignoresNulls, Total: true, Build: body.Build}, nil
}

func (x extreme) pick(args []*vector.Vector, row int) vector.Value {
	best := vector.Value{Null: true}
	for _, arg := range args {
		value := arg.Value(row)
		switch {
		case value.Null && !x.ignoresNulls:
			return value
		case value.Null:
		case best.Null:
			best = value
		case value.Type.Kind.IsSemiStructured():
			if variant.Compare(variant.Value(value.Str), variant.Value(best.Str)) == x.sign {
				best = value
			}
		case value.Compare(best) == x.sign:
			best = value
		}
	}
	return best
}
