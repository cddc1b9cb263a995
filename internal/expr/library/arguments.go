package library

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// textArgument returns the argument at a position, from 0, which must be constant text.
func textArgument(name string, args []expr.Expr, position int) (string, error) {
	if err := expr.CheckArity(name, args, position+1, expr.Unbounded); err != nil {
		return "", err
	}
	value, ok := expr.ConstantValue(args[position])
	if !ok || value.Null || value.Type.Kind != vector.Varchar {
		return "", sqlerr.New(sqlerr.Invalid, "argument %d of function %s must be constant text", position+1, name)
	}
	return value.Str, nil
}

// total marks the calls of a binder as unable to fail, for a function whose only error is typed.ErrNull.
func total(bind expr.Binder) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		e, err := bind(name, args)
		if call, ok := e.(*expr.CallExpr); ok {
			call.Total = true
		}
		return e, err
	}
}

// thenCast casts the result of a binder.
func thenCast(bind expr.Binder, to vector.Type) expr.Binder {
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		e, err := bind(name, args)
		if err != nil {
			return nil, err
		}
		return expr.Cast(e, to)
	}
}

// onBytes declares a function whose first argument is BINARY, or else the UTF-8 of its text.
func onBytes(declare func(bytes typed.Form[string]) expr.Binder) expr.Binder {
	return typed.IfKind(vector.Binary, declare(typed.Binary), declare(typed.Text))
}

// nullOnError turns the error of a result into NULL, as the TRY_ functions do.
func nullOnError[T any](value T, err error) (T, error) {
	if err != nil {
		return value, typed.ErrNull
	}
	return value, nil
}
