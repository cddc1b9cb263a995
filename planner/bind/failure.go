package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// failure is the panic that carries the first error out of the binder. Nearly
// every step can fail and none can go on, so only the entry points return errors.
type failure struct{ err error }

// catch, when deferred, stores the error of a failure in *err.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

// attempt returns the error that bind fails with, if any.
func attempt(bind func()) (err error) {
	defer catch(&err)
	bind()
	return nil
}

// place is a position in the statement that a failure can be blamed on.
type place sqlerr.Position

func at(node syntax.Node) place { return place(node.Pos()) }

// fail makes the failure to panic with.
func (p place) fail(kind sqlerr.Kind, format string, args ...any) failure {
	return failure{sqlerr.At(sqlerr.Position(p), kind, format, args...)}
}

func (p place) invalid(format string, args ...any) failure {
	return p.fail(sqlerr.Invalid, format, args...)
}

func (p place) unsupported(what string) failure {
	return p.fail(sqlerr.Unsupported, "%s is not supported", what)
}

// check fails here if err is not nil.
func (p place) check(err error) {
	if err != nil {
		panic(failure{sqlerr.Locate(err, sqlerr.Position(p))})
	}
}

// must is check for the results of an expression's constructor.
func (p place) must(e expr.Expr, err error) expr.Expr {
	p.check(err)
	return e
}

// unify casts expressions to their common type.
func (p place) unify(args ...expr.Expr) []expr.Expr {
	unified, err := expr.Unify(args...)
	p.check(err)
	return unified
}
