package typed

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
)

// FromEnv declares a function of no arguments that reads the clock or the session.
func FromEnv[R any](class expr.Class, r Form[R], f func(*expr.Env) (R, error)) expr.Binder {
	return WithClass(class, declare(nil, r, true, func(in *inputs) func(int) (R, error) {
		value, err := f(in.env)
		return func(int) (R, error) { return value, err }
	}))
}

// Func0 declares a function of no arguments, which is called for each row.
func Func0[R any](r Form[R], f func() (R, error)) expr.Binder {
	return declare(nil, r, false, func(*inputs) func(int) (R, error) {
		return func(int) (R, error) { return f() }
	})
}

// Pure1 declares a function of one argument that cannot fail.
func Pure1[A, R any](a Form[A], r Form[R], fn func(A) R) expr.Binder {
	parameters := []parameter{a.parameter}
	return declare(parameters, r, true, func(in *inputs) func(int) (R, error) {
		as := a.at(in, 0)
		return func(i int) (R, error) { return fn(as[i]), nil }
	})
}

// Pure2 declares a function of two arguments that cannot fail.
func Pure2[A, B, R any](a Form[A], b Form[B], r Form[R], fn func(A, B) R) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter}
	return declare(parameters, r, true, func(in *inputs) func(int) (R, error) {
		as, bs := a.at(in, 0), b.at(in, 1)
		return func(i int) (R, error) { return fn(as[i], bs[i]), nil }
	})
}

// Pure3 declares a function of three arguments that cannot fail.
func Pure3[A, B, C, R any](a Form[A], b Form[B], c Form[C], r Form[R], fn func(A, B, C) R) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter}
	return declare(parameters, r, true, func(in *inputs) func(int) (R, error) {
		as, bs, cs := a.at(in, 0), b.at(in, 1), c.at(in, 2)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i]), nil }
	})
}

// Func1 declares a function of one argument that may fail, or return ErrNull.
func Func1[A, R any](a Form[A], r Form[R], fn func(A) (R, error)) expr.Binder {
	parameters := []parameter{a.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as := a.at(in, 0)
		return func(i int) (R, error) { return fn(as[i]) }
	})
}

// Func2 declares a function of two arguments that may fail, or return ErrNull.
func Func2[A, B, R any](a Form[A], b Form[B], r Form[R], fn func(A, B) (R, error)) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs := a.at(in, 0), b.at(in, 1)
		return func(i int) (R, error) { return fn(as[i], bs[i]) }
	})
}

// Func3 declares a function of three arguments that may fail, or return ErrNull.
func Func3[A, B, C, R any](a Form[A], b Form[B], c Form[C], r Form[R], fn func(A, B, C) (R, error)) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs, cs := a.at(in, 0), b.at(in, 1), c.at(in, 2)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i]) }
	})
}

// Func4 declares a function of four arguments that may fail, or return ErrNull.
func Func4[A, B, C, D, R any](
	a Form[A], b Form[B], c Form[C], d Form[D], r Form[R],
	fn func(A, B, C, D) (R, error),
) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter, d.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs, cs, ds := a.at(in, 0), b.at(in, 1), c.at(in, 2), d.at(in, 3)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i], ds[i]) }
	})
}

// Func5 declares a function of five arguments that may fail, or return ErrNull.
func Func5[A, B, C, D, E, R any](
	a Form[A], b Form[B], c Form[C], d Form[D], e Form[E], r Form[R],
	fn func(A, B, C, D, E) (R, error),
) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter, d.parameter, e.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs, cs, ds, es := a.at(in, 0), b.at(in, 1), c.at(in, 2), d.at(in, 3), e.at(in, 4)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i], ds[i], es[i]) }
	})
}

// Func6 declares a function of six arguments that may fail, or return ErrNull.
func Func6[A, B, C, D, E, F, R any](
	a Form[A], b Form[B], c Form[C], d Form[D], e Form[E], f Form[F], r Form[R],
	fn func(A, B, C, D, E, F) (R, error),
) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter, d.parameter, e.parameter, f.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs, cs, ds, es, fs := a.at(in, 0), b.at(in, 1), c.at(in, 2), d.at(in, 3), e.at(in, 4), f.at(in, 5)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i], ds[i], es[i], fs[i]) }
	})
}

// Func7 declares a function of seven arguments that may fail, or return ErrNull.
func Func7[A, B, C, D, E, F, G, R any](
	a Form[A], b Form[B], c Form[C], d Form[D], e Form[E], f Form[F], g Form[G], r Form[R],
	fn func(A, B, C, D, E, F, G) (R, error),
) expr.Binder {
	parameters := []parameter{a.parameter, b.parameter, c.parameter, d.parameter, e.parameter, f.parameter, g.parameter}
	return declare(parameters, r, false, func(in *inputs) func(int) (R, error) {
		as, bs, cs, ds, es, fs, gs := a.at(in, 0), b.at(in, 1), c.at(in, 2), d.at(in, 3), e.at(in, 4), f.at(in, 5), g.at(in, 6)
		return func(i int) (R, error) { return fn(as[i], bs[i], cs[i], ds[i], es[i], fs[i], gs[i]) }
	})
}

// Variadic declares a function of least or more arguments of one form. It must not keep its slice.
func Variadic[A, R any](least int, a Form[A], r Form[R], fn func([]A) (R, error)) expr.Binder {
	prepare := func(in *inputs) func(int) (R, error) {
		columns, row := make([][]A, len(in.vectors)), make([]A, len(in.vectors))
		for c := range columns {
			columns[c] = a.at(in, c)
		}
		return func(i int) (R, error) {
			for c, column := range columns {
				row[c] = column[i]
			}
			return fn(row)
		}
	}
	return func(name string, args []expr.Expr) (expr.Expr, error) {
		return declare(slices.Repeat([]parameter{a.parameter}, max(least, len(args))), r, false, prepare)(name, args)
	}
}
