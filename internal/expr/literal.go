package expr

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The boolean literals. Test for them with IsTrue and IsFalse.
var (
	True  = Bool(true)
	False = Bool(false)
)

// Constant returns the literal of a value.
func Constant(v vector.Value) Expr { return &Literal{v} }

// Null returns the NULL of type t.
func Null(t vector.Type) Expr { return Constant(vector.NullValue(t)) }

// Int returns a NUMBER(38,0) literal.
func Int(n int64) Expr { return Constant(vector.IntValue(vector.IntegerType, n)) }

// Text returns a VARCHAR literal.
func Text(s string) Expr { return Constant(vector.VarcharValue(s)) }

// Bool returns a BOOLEAN literal.
func Bool(b bool) Expr { return Constant(vector.BooleanValue(b)) }

// ParseNumber returns a numeric literal: the narrowest NUMBER that has the
// digits as written, or a FLOAT if it has a point or an exponent and no NUMBER does.
func ParseNumber(text string) (Expr, error) {
	x, scale, err := decimal.Parse(text)
	if err == nil {
		return Constant(vector.Value{Type: vector.NumberType(max(decimal.Digits(x), scale+1), scale), Int: x}), nil
	}
	if errors.Is(err, decimal.ErrSyntax) {
		return nil, sqlerr.New(sqlerr.Data, "numeric value '%s' is not recognized", text)
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		return nil, sqlerr.New(sqlerr.Data, "numeric value %s is out of range", text)
	}
	return Constant(vector.FloatValue(f)), nil
}

// IsTrue reports whether e is the literal TRUE.
func IsTrue(e Expr) bool { return isTruth(e, true) }

// IsFalse reports whether e is the literal FALSE. NULL is not.
func IsFalse(e Expr) bool { return isTruth(e, false) }

func isTruth(e Expr, truth bool) bool {
	return matches(e, func(l *Literal) bool { return l.Value == vector.BooleanValue(truth) })
}

func isLiteral(e Expr) bool {
	_, ok := e.(*Literal)
	return ok
}

func isNullLiteral(e Expr) bool {
	return matches(e, func(l *Literal) bool { return l.Value.Null })
}

// textAsNumber returns the number that a text literal spells, and any other expression as it is.
func textAsNumber(e Expr) Expr {
	if l, ok := e.(*Literal); ok && l.Value.Type.Kind == vector.Varchar && !l.Value.Null {
		if number, err := ParseNumber(l.Value.Str); err == nil {
			return number
		}
	}
	return e
}
