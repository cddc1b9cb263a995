// Package typed turns an ordinary Go function into a SQL function.
//
// A Form pairs a SQL type with the Go type that the function sees:
//
//	lib.Define("UPPER", typed.Pure1(typed.Text, typed.Text, strings.ToUpper))
//	lib.Define("LPAD", typed.Func3(typed.Text, typed.Int, typed.Text.Or(expr.Text(" ")), typed.Text, padLeft))
//
// The forms of the parameters come first, and then that of the result. The
// binder checks the number of arguments and casts them. The kernel calls the
// function for each row in which no argument is NULL, without boxing.
//
// A function that needs more, such as a result type worked out from its
// arguments, builds an expr.CallExpr itself.
package typed
