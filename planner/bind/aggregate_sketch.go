package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sketch"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// sketch returns the result of a primitive that makes a sketch of some size.
func (a aggregation) sketch(function plan.AggregateFunction, value expr.Expr, size int64, result vector.Type) expr.Expr {
	return a.emit(&aggregateCall{function: function, args: []expr.Expr{value}, constant: vector.IntValue(vector.IntegerType, size)}, result)
}

// size evaluates an argument that may be left out.
func (a aggregation) size(position int, what string, fallback, least, most int64) int64 {
	if position >= len(a.args) {
		return fallback
	}
	what += " of " + a.name
	n := a.scope.count(a.place, a.args[position], what, least)
	if n > most {
		panic(a.invalid("%s is past the limit of %d: %d", what, most, n))
	}
	return n
}

func (a aggregation) call(function string, args ...expr.Expr) expr.Expr {
	return a.must(a.scope.Library.Call(function, args...))
}

// rowHash is the hash of some values, or NULL if any is.
func (a aggregation) rowHash(values []expr.Expr) expr.Expr {
	return when(expr.Not(expr.Or(each(values, expr.IsNull)...)), a.call("HASH", values...))
}

func (a aggregation) lgK() int64 {
	return a.size(1, "max_log_k", sketch.DefaultLgK, sketch.LeastLgK, sketch.MostLgK)
}

// apacheSketch takes only the types that Apache's other libraries hash in a known way.
func (a aggregation) apacheSketch() expr.Expr {
	value := a.args[0]
	switch t := value.ResultType(); {
	case t == vector.NullType:
		value = a.as(value, vector.VarcharType)
	case t.Kind == vector.Varchar, t.Kind == vector.Binary, t.Kind == vector.Float, t.Kind == vector.Number && t.Scale == 0:
	default:
		panic(a.invalid("invalid argument type for %s: %s is not supported; cast it to VARCHAR, BINARY, FLOAT or an integer", a.name, t))
	}
	return a.sketch(plan.HLL, value, a.lgK(), vector.BinaryType)
}

func (a aggregation) apacheCount() expr.Expr {
	return a.call("DATASKETCHES_HLL_ESTIMATE", a.apacheSketch())
}

func (a aggregation) rowSketch() expr.Expr {
	return a.sketch(plan.HLL, a.rowHash(a.args), sketch.DefaultLgK, vector.BinaryType)
}

func (a aggregation) approximateCount() expr.Expr {
	return a.as(a.call("HLL_ESTIMATE", a.rowSketch()), countType)
}

func (a aggregation) sketchUnion() expr.Expr {
	return a.sketch(plan.HLLUnion, a.as(a.args[0], vector.BinaryType), a.lgK(), vector.BinaryType)
}

func (a aggregation) minHash() expr.Expr {
	return a.sketch(plan.MinHash, a.rowHash(a.args[1:]), a.size(0, "the number of hashes", 0, 1, sketch.MostHashes), vector.ObjectType)
}

// ofMinHashes lowers a function of a group's distinct sketches, which is NULL if there are none.
func ofMinHashes[R any](result typed.Form[R], of func(variant.Value) (R, error)) func(aggregation) expr.Expr {
	finish := typed.Func1(typed.Array, result, func(sketches variant.Value) (none R, _ error) {
		if sketches.Len() == 0 {
			return none, typed.ErrNull
		}
		return of(sketches)
	})
	return func(a aggregation) expr.Expr {
		a.distinct = true
		return a.collected(a.as(a.args[0], vector.VariantType), finish)
	}
}

// approximatePercentile is exact, since that costs a refresh less than a digest would.
func (a aggregation) approximatePercentile() expr.Expr {
	a.args, a.order = a.args[1:], []sortKey{{value: a.as(a.number(a.args[0]), vector.FloatType)}}
	return percentile(plan.PercentileCont)(a)
}

func (a aggregation) digest() expr.Expr {
	return a.collected(a.as(a.number(a.args[0]), vector.FloatType), typed.Pure1(typed.Array, typed.Object, sketch.Digest))
}

func (a aggregation) digestUnion() expr.Expr {
	return a.collected(a.as(a.args[0], vector.VariantType), typed.Func1(typed.Array, typed.Object, sketch.CombineDigests))
}

func (a aggregation) counters(position int) int64 {
	return a.size(position, "the number of counters", 0, 1, sketch.MostCounters)
}

// mostFrequent counts exactly, which is what any number of counters approximates.
func (a aggregation) mostFrequent() expr.Expr {
	k := a.size(1, "the number of values", 1, 1, sketch.MostCounters)
	a.counters(2)
	return a.call("APPROX_TOP_K_ESTIMATE", a.sketch(plan.TopValues, a.args[0], k, vector.ObjectType), expr.Int(k))
}

func (a aggregation) topSketch() expr.Expr {
	return a.sketch(plan.TopValues, a.args[0], a.counters(1), vector.ObjectType)
}

func (a aggregation) topUnion() expr.Expr {
	counters, combine := expr.Int(a.counters(1)), typed.Func2(typed.Array, typed.Int, typed.Object, sketch.CombineTops)
	return a.collected(a.as(a.args[0], vector.VariantType), func(name string, args []expr.Expr) (expr.Expr, error) {
		return combine(name, append(args, counters))
	})
}
