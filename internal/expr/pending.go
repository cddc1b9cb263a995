package expr

import (
	"time"

	"github.com/dyntab/dyntab/internal/vector"
)

// Kernel computes an expression for each row of a batch.
type Kernel func(*vector.Batch) (*vector.Vector, error)

// Filter returns the positions, ascending, of the rows for which a predicate is true. Do not change them.
type Filter func(*vector.Batch) ([]int32, error)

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

// Interval is an INTERVAL constant.
type Interval struct{ Months, Days, Seconds, Nanos int64 }

// The boolean literals. Test for them with IsTrue and IsFalse.
var True, False Expr = &Literal{vector.BooleanValue(true)}, &Literal{vector.BooleanValue(false)}

// Literals.
func Constant(v vector.Value) Expr          { return &Literal{v} }
func Null(t vector.Type) Expr               { return Constant(vector.NullValue(t)) }
func Int(n int64) Expr                      { return Constant(vector.IntValue(vector.IntegerType, n)) }
func Text(s string) Expr                    { return Constant(vector.VarcharValue(s)) }
func Bool(b bool) Expr                      { return Constant(vector.BooleanValue(b)) }
func ParseNumber(text string) (Expr, error) { panic("pending") }
func IsTrue(e Expr) bool                    { panic("pending") }
func IsFalse(e Expr) bool                   { panic("pending") } // FALSE only, not NULL

// ConstantValue evaluates e if it reads no column, is immutable, does not depend on the zone, and does not fail.
func ConstantValue(e Expr) (vector.Value, bool) { panic("pending") }

// Evaluate computes an expression that reads no column.
func Evaluate(e Expr, env *Env) (vector.Value, error) { panic("pending") }

// Fold replaces immutable constant subtrees by literals, and simplifies AND, OR, NOT and CASE over them.
func Fold(e Expr, env *Env) Expr { panic("pending") }

// Layout names the columns of the batches, in order.
func Compile(e Expr, layout []Column, env *Env) (Kernel, error)               { panic("pending") }
func CompileFilter(predicate Expr, layout []Column, env *Env) (Filter, error) { panic("pending") }

// Operators that check types and insert casts.
func Arithmetic(op ArithmeticOp, left, right Expr) (Expr, error)          { panic("pending") }
func Negate(e Expr) (Expr, error)                                         { panic("pending") }
func Numeric(e Expr) (Expr, error)                                        { panic("pending") } // unary plus; the argument of SUM and AVG: NUMBER or FLOAT
func Concat(args ...Expr) (Expr, error)                                   { panic("pending") }
func Compare(op CompareOp, left, right Expr) (Expr, error)                { panic("pending") }
func Between(e, low, high Expr) (Expr, error)                             { panic("pending") }
func In(e Expr, list []Expr) (Expr, error)                                { panic("pending") }
func Case(whens []When, otherwise Expr) (Expr, error)                     { panic("pending") } // otherwise may be nil
func SimpleCase(operand Expr, whens []When, otherwise Expr) (Expr, error) { panic("pending") } // Condition is the value to match
func Coalesce(args ...Expr) (Expr, error)                                 { panic("pending") }

// ParseInterval reads '1 hour, 5 minutes'. Unit is that of INTERVAL '7' DAY or INTERVAL 7 DAY, or "".
func ParseInterval(text, unit string) (Interval, error) { panic("pending") }

// AddInterval returns e + interval, or e - interval if op is Subtract.
func AddInterval(op ArithmeticOp, e Expr, interval Interval) (Expr, error) { panic("pending") }

// LikeOptions are the variations of LIKE.
type LikeOptions struct {
	IgnoreCase bool
	All        bool // with several patterns: ALL, not ANY
	Escape     Expr // nil for none
}

func Like(subject Expr, patterns []Expr, options LikeOptions) (Expr, error) { panic("pending") }

// Predicate casts e to BOOLEAN. And, Or and Not take only booleans, and so cannot fail.
func Predicate(e Expr) (Expr, error) { panic("pending") }
func And(args ...Expr) Expr          { panic("pending") } // flattens; skips nil and TRUE; of nothing it is True
func Or(args ...Expr) Expr           { panic("pending") }
func Not(e Expr) Expr                { panic("pending") }
func IsNull(e Expr) Expr             { panic("pending") }
func Conjuncts(e Expr) []Expr        { panic("pending") } // none for nil or TRUE
func Disjuncts(e Expr) []Expr        { panic("pending") }

// Types and casts.
func ParseType(name string, args []int) (vector.Type, error)                        { panic("pending") }
func CommonType(a, b vector.Type) (vector.Type, error)                              { panic("pending") }
func Unify(args ...Expr) ([]Expr, error)                                            { panic("pending") } // casts all to their common type
func Cast(e Expr, to vector.Type) (Expr, error)                                     { panic("pending") }
func TryCast(e Expr, to vector.Type) (Expr, error)                                  { panic("pending") }
func Assign(e Expr, to vector.Type, column string) (Expr, error)                    { panic("pending") } // for INSERT and UPDATE
func CastVector(v *vector.Vector, to vector.Type, env *Env) (*vector.Vector, error) { panic("pending") } // for loaders
func ComparisonKey(e Expr) Expr                                                     { panic("pending") }

// String is complete and case-safe, with columns as NAME#id. Format lets the caller spell columns.
func String(e Expr) string                               { panic("pending") }
func Format(e Expr, column func(Column) string) string   { panic("pending") }
func Display(v vector.Value, zone *time.Location) string { panic("pending") }
func alwaysConverts(a, b vector.Type) bool               { return false }
