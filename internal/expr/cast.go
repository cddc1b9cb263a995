package expr

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Cast returns CAST(e AS to).
func Cast(e Expr, to vector.Type) (Expr, error) {
	if err := checkCastable(e.ResultType(), to); err != nil {
		return nil, err
	}
	return convert(e, to), nil
}

// TryCast returns TRY_CAST(e AS to), which is NULL for a value that does not convert.
func TryCast(e Expr, to vector.Type) (Expr, error) {
	if from := e.ResultType(); alwaysConverts(from, to) || !castable(from.Kind, to.Kind) {
		return Cast(e, to)
	}
	return literalIfConstant(&CastExpr{Arg: e, Type: to, Try: true}), nil
}

// Assign is Cast for a value that INSERT or UPDATE stores. Its errors name the column.
func Assign(e Expr, to vector.Type, column string) (Expr, error) {
	from := e.ResultType()
	if !castable(from.Kind, to.Kind) {
		return nil, sqlerr.New(sqlerr.Invalid, "column %s is of type %s, and cannot take a value of type %s", column, to, from)
	}
	if from.Kind == vector.Varchar && to.Kind == vector.Variant {
		// JSON text would be stored as one string, and every path into it would be NULL.
		return nil, sqlerr.New(sqlerr.Invalid, "column %s is of type VARIANT, and cannot take text: use PARSE_JSON or TO_VARIANT", column)
	}
	if cast := convert(e, to); isLiteral(cast) || alwaysConverts(from, to) {
		return cast, nil
	}
	build := func(env *Env) Body {
		cast := castBody(from, to, false, env)
		return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
			result, err := cast(args, rows)
			if err != nil {
				return nil, fmt.Errorf("column %s: %w", column, err)
			}
			return result, nil
		}
	}
	return &CallExpr{Name: "ASSIGN", Args: []Expr{e, Text(column)}, Type: to, Strict: true, Build: build}, nil
}

// CastVector casts every value of v.
func CastVector(v *vector.Vector, to vector.Type, env *Env) (*vector.Vector, error) {
	if err := checkCastable(v.Type, to); err != nil {
		return nil, err
	}
	return castBody(v.Type, to, false, env)([]*vector.Vector{v}, v.Len())
}

// convert is Cast between kinds that are known to be castable.
func convert(e Expr, to vector.Type) Expr {
	from := e.ResultType()
	if from == to {
		return e
	}
	cast := &CastExpr{Arg: e, Type: to}
	literal, ok := e.(*Literal)
	switch {
	case !ok:
		return cast
	case literal.Value.Null:
		return Null(to)
	case mayReadZone(cast) || from.Kind == vector.Variant:
		return cast
	}
	value, err := castValue(literal.Value, to, nil)
	if err != nil {
		return cast // It fails only if a row reaches it.
	}
	return Constant(value)
}

func checkCastable(from, to vector.Type) error {
	if !castable(from.Kind, to.Kind) {
		return sqlerr.New(sqlerr.Invalid, "cannot cast %s to %s", from, to)
	}
	return nil
}

func castable(from, to vector.Kind) bool {
	switch {
	case from == to, from == vector.Null, from == vector.Variant, to == vector.Variant, to == vector.Varchar:
		return true
	case from == vector.Varchar:
		return to != vector.Null && !to.IsSemiStructured()
	case to == vector.Boolean || to == vector.Number || to == vector.Float:
		return from <= vector.Float
	case to.IsTimestamp():
		return from.IsTimestamp() || from == vector.Date || from == vector.Number
	case to == vector.Date || to == vector.Time:
		return from.IsTimestamp()
	default:
		return from == vector.Object && to == vector.Array
	}
}

// alwaysConverts reports whether the cast succeeds for every value.
func alwaysConverts(from, to vector.Type) bool {
	switch {
	case from == to, from.Kind == vector.Null, to.Kind == vector.Variant:
		return true
	case from.Kind == vector.Number && to.Kind == vector.Number:
		// Rounding may carry into one more digit.
		return integerDigits(to) >= integerDigits(from)+int(bit(to.Scale < from.Scale))
	case to.Kind == vector.Varchar || to.Kind == vector.Binary && from.Kind == vector.Binary:
		return to.Length >= widest(to).Length || from.Kind == to.Kind && to.Length >= from.Length
	case to.Kind == vector.Boolean || to.Kind == vector.Float:
		return from.Kind <= vector.Float
	case to.Kind == vector.Number:
		return from.Kind == vector.Boolean && integerDigits(to) > 0
	default:
		return datetime.IsTemporal(from.Kind) && datetime.IsTemporal(to.Kind)
	}
}

// castBody tries a loop over the whole vector, and else casts value by value.
func castBody(from, to vector.Type, try bool, env *Env) Body {
	byValue := valueBody(to, func(v vector.Value) (vector.Value, error) {
		v.Type = from
		result, err := castValue(v, to, env)
		switch {
		case err == nil:
			return result, nil
		case try:
			return vector.NullValue(to), nil
		default:
			return result, castError(err, v, to, env)
		}
	})
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		if result, ok := castWhole(args[0], from, to, env); ok {
			return result, nil
		}
		return byValue(args, rows)
	}
}

// castWhole does the casts that are common in queries, if no value needs care.
func castWhole(v *vector.Vector, from, to vector.Type, env *Env) (*vector.Vector, bool) {
	switch {
	case from.Kind == vector.Number && to.Kind == vector.Number && to.Scale > from.Scale:
		return raiseScale(v, from, to)
	case from.Kind == to.Kind && alwaysConverts(from, to) && to.Scale >= from.Scale:
		return v.As(to), true
	case from.Kind == vector.Number && to.Kind == vector.Number && to.Scale == from.Scale:
		return v.As(to), v.High == nil && magnitudeBound(v.Ints) <= largestNarrow(to)
	case to.Kind == vector.Number && (from.Kind == vector.Number || from.Kind == vector.Varchar):
		result, err := BuildInts(to, v.Len(), v.Nulls, func(i int) (vector.Int128, error) {
			if from.Kind == vector.Varchar {
				return parseNumber(v.Strings[i], to)
			}
			return rescale(v.Int128(i), from, to)
		})
		return result, err == nil
	case from.Kind == vector.Number && to.Kind == vector.Float:
		result := &vector.Vector{Type: to, Nulls: v.Nulls, Floats: make([]float64, v.Len())}
		for i := range result.Floats {
			result.Floats[i] = decimal.ToFloat(v.Int128(i), int(from.Scale))
		}
		return result, true
	case from.Kind == vector.TimestampNTZ && to.Kind == vector.Date && v.High == nil:
		days := make([]int64, v.Len())
		for i, nanos := range v.Ints {
			days[i] = datetime.FloorDiv(nanos, datetime.NanosPerDay)
		}
		return &vector.Vector{Type: to, Nulls: v.Nulls, Ints: days}, true
	case from.Kind == vector.TimestampNTZ && to.Kind == vector.TimestampLTZ && to.Scale >= from.Scale && env.Location() == time.UTC:
		return v.As(to), true
	case from.Kind == vector.Date && (to.Kind == vector.TimestampNTZ || to.Kind == vector.TimestampLTZ && env.Location() == time.UTC):
		return multiplied(v, datetime.NanosPerDay, math.MaxInt64, to)
	case from.Kind != vector.Null && from.Kind.Layout() != vector.Strings && to == vector.VarcharType:
		v = v.As(from)
		return BuildStrings(to, v.Len(), v.Nulls, func(dst []byte, i int) []byte {
			return appendText(dst, v.Value(i), env.Location())
		}), true
	default:
		return nil, false
	}
}

// raiseScale casts numbers to a higher scale, if all of them fit the type and an int64.
func raiseScale(v *vector.Vector, from, to vector.Type) (*vector.Vector, bool) {
	factor := vector.Pow10(int(to.Scale - from.Scale))
	if v.High != nil || !factor.IsInt64() {
		return nil, false
	}
	return multiplied(v, factor.Int64(), largestNarrow(to), to)
}

// multiplied returns each value times factor, if it is sure that no magnitude passes limit.
func multiplied(v *vector.Vector, factor int64, limit uint64, to vector.Type) (*vector.Vector, bool) {
	if high, bound := bits.Mul64(magnitudeBound(v.Ints), uint64(factor)); high != 0 || bound > limit {
		return nil, false
	}
	products := make([]int64, len(v.Ints))
	for i, x := range v.Ints {
		products[i] = x * factor
	}
	return &vector.Vector{Type: to, Nulls: v.Nulls, Ints: products}, true
}

// magnitudeBound returns a number that the magnitude of no value exceeds.
func magnitudeBound(values []int64) uint64 {
	var used int64
	for _, x := range values {
		used |= x ^ x>>63
	}
	return uint64(used) + 1
}

// largestNarrow returns the largest held value of a NUMBER type that fits an int64.
func largestNarrow(t vector.Type) uint64 {
	if limit := vector.Pow10(int(t.Precision)); limit.IsInt64() {
		return limit.Low - 1
	}
	return math.MaxInt64
}
