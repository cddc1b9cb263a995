package expr

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// ArithmeticOp is a binary arithmetic operator.
type ArithmeticOp string

// The arithmetic operators.
const (
	Add      ArithmeticOp = "+"
	Subtract ArithmeticOp = "-"
	Multiply ArithmeticOp = "*"
	Divide   ArithmeticOp = "/"
	Modulo   ArithmeticOp = "%"
)

const (
	// A product or quotient keeps at most this scale, unless an operand has a higher one.
	preferredScale = 12
	// A quotient has this many more fraction digits than its dividend.
	divisionDigits = 6
)

// Numeric returns e as a NUMBER or a FLOAT. It is unary plus, and the argument of SUM and AVG.
// A text literal is read as the number that it spells; other text and variants become FLOAT.
func Numeric(e Expr) (Expr, error) {
	switch e = textAsNumber(e); e.ResultType().Kind {
	case vector.Number, vector.Float:
		return e, nil
	case vector.Null:
		return convert(e, vector.IntegerType), nil
	case vector.Varchar, vector.Variant:
		return convert(e, vector.FloatType), nil
	default:
		return nil, sqlerr.New(sqlerr.Invalid, "invalid argument type: expected a number, got %s", e.ResultType())
	}
}

// Negate returns -e.
func Negate(e Expr) (Expr, error) {
	number, err := Numeric(e)
	if err != nil {
		return nil, ArgumentError("-", e)
	}
	t := number.ResultType()
	body := func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		v := args[0]
		if t.Kind == vector.Number {
			return BuildInts(t, rows, v.Nulls, func(i int) (vector.Int128, error) { return v.Int128(i).Neg(), nil })
		}
		negated := make([]float64, rows)
		for i, f := range v.Floats {
			negated[i] = -f
		}
		return &vector.Vector{Type: t, Nulls: v.Nulls, Floats: negated}, nil
	}
	return literalIfConstant(strictCall("-", t, true, body, number)), nil
}

// Arithmetic returns left op right, over numbers or dates.
func Arithmetic(op ArithmeticOp, left, right Expr) (Expr, error) {
	if left.ResultType().Kind == vector.Date || right.ResultType().Kind == vector.Date {
		return dateArithmetic(op, left, right)
	}
	a, leftErr := Numeric(left)
	b, rightErr := Numeric(right)
	if leftErr != nil || rightErr != nil {
		return nil, ArgumentError(string(op), left, right)
	}
	mayDivideByZero := (op == Divide || op == Modulo) && !isNonZeroLiteral(b)
	if a.ResultType().Kind == vector.Float || b.ResultType().Kind == vector.Float {
		a, b = convert(a, vector.FloatType), convert(b, vector.FloatType)
		return strictCall(string(op), vector.FloatType, !mayDivideByZero, floatBody(op), a, b), nil
	}
	digits, scale := exactResult(op, a.ResultType(), b.ResultType())
	t := vector.NumberType(digits+scale, scale)
	if op == Add || op == Subtract || op == Modulo {
		a, b = literalAtScale(a, scale), literalAtScale(b, scale)
	}
	total := !mayDivideByZero && digits+scale <= vector.MaxPrecision
	operation := exactOperation{op: op, left: a.ResultType(), right: b.ResultType(), result: t}
	return strictCall(string(op), t, total, operation.body, a, b), nil
}

// exactResult returns the integer digits and the scale of a result, by Snowflake's rules.
func exactResult(op ArithmeticOp, a, b vector.Type) (digits, scale int) {
	aScale, bScale := int(a.Scale), int(b.Scale)
	switch op {
	case Multiply:
		return integerDigits(a) + integerDigits(b), min(aScale+bScale, max(aScale, bScale, preferredScale))
	case Divide:
		return integerDigits(a) + bScale, max(aScale, min(aScale+divisionDigits, preferredScale))
	case Modulo:
		return max(integerDigits(a), integerDigits(b)), max(aScale, bScale)
	default:
		return max(integerDigits(a), integerDigits(b)) + 1, max(aScale, bScale)
	}
}

// literalAtScale rescales a literal once, so that no batch has to.
func literalAtScale(e Expr, scale int) Expr {
	if raised := convert(e, vector.NumberType(integerDigits(e.ResultType())+scale, scale)); isLiteral(raised) {
		return raised
	}
	return e
}

func isNonZeroLiteral(e Expr) bool {
	return matches(e, func(l *Literal) bool { return l.Value.Int.Sign() != 0 || l.Value.Float != 0 })
}
