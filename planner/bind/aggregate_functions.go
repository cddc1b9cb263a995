package bind

import (
	"math"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sketch"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// aggregateFunction says how one of SQL's aggregates is made from the primitives of package plan.
type aggregateFunction struct {
	least, most int
	allows      modifiers
	lower       func(aggregation) expr.Expr
}

var countType = vector.NumberType(18, 0)

var aggregates = byName(map[string]aggregateFunction{
	"COUNT":     {1, expr.Unbounded, withDistinct, aggregation.count},
	"COUNT_IF":  {1, 1, 0, aggregation.countIf},
	"SUM":       {1, 1, withDistinct, func(a aggregation) expr.Expr { return a.sum(a.args[0]) }},
	"AVG":       {1, 1, withDistinct, aggregation.average},
	"MIN":       {1, 1, withDistinct, extreme(plan.Min)},
	"MAX":       {1, 1, withDistinct, extreme(plan.Max)},
	"ANY_VALUE": {1, 1, withDistinct, extreme(plan.Min)},
	"MIN_BY":    {2, 3, 0, firstBy(vector.Order{})},
	"MAX_BY":    {2, 3, 0, firstBy(vector.Order{Descending: true})},
	"MODE":      {1, 1, 0, aggregation.mode},

	"BOOLAND_AGG": {1, 1, 0, logical(plan.Min)},
	"BOOLOR_AGG":  {1, 1, 0, logical(plan.Max)},
	"BOOLXOR_AGG": {1, 1, 0, func(a aggregation) expr.Expr { return a.must(expr.Compare(expr.Eq, a.countIf(), integer(1))) }},

	"BITAND_AGG BITANDAGG BIT_AND_AGG BIT_ANDAGG": {1, 1, 0, over(plan.BitAnd, vector.IntegerType)},
	"BITOR_AGG BITORAGG BIT_OR_AGG BIT_ORAGG":     {1, 1, 0, over(plan.BitOr, vector.IntegerType)},
	"BITXOR_AGG BITXORAGG BIT_XOR_AGG BIT_XORAGG": {1, 1, withDistinct, over(plan.BitXor, vector.IntegerType)},

	"VAR_SAMP VARIANCE VARIANCE_SAMP": {1, 1, withDistinct, over(plan.VarSamp, vector.FloatType)},
	"VAR_POP VARIANCE_POP":            {1, 1, withDistinct, over(plan.VarPop, vector.FloatType)},
	"STDDEV STDDEV_SAMP":              {1, 1, withDistinct, deviation(plan.VarSamp)},
	"STDDEV_POP":                      {1, 1, withDistinct, deviation(plan.VarPop)},
	"COVAR_SAMP":                      {2, 2, 0, over(plan.CovarSamp, vector.FloatType)},
	"COVAR_POP":                       {2, 2, 0, over(plan.CovarPop, vector.FloatType)},
	"SKEW":                            {1, 1, 0, shape(skew)},
	"KURTOSIS":                        {1, 1, 0, shape(kurtosis)},
	"CORR":                            {2, 2, 0, over(plan.Corr, vector.FloatType)},

	"REGR_COUNT":     {2, 2, 0, regress(regression.count)},
	"REGR_AVGX":      {2, 2, 0, regress(func(r regression) expr.Expr { return r.float(plan.Avg, r.x) })},
	"REGR_AVGY":      {2, 2, 0, regress(func(r regression) expr.Expr { return r.float(plan.Avg, r.y) })},
	"REGR_SXX":       {2, 2, 0, regress(func(r regression) expr.Expr { return r.total(plan.VarPop, r.x) })},
	"REGR_SYY":       {2, 2, 0, regress(func(r regression) expr.Expr { return r.total(plan.VarPop, r.y) })},
	"REGR_SXY":       {2, 2, 0, regress(func(r regression) expr.Expr { return r.total(plan.CovarPop, r.y, r.x) })},
	"REGR_SLOPE":     {2, 2, 0, regress(regression.slope)},
	"REGR_INTERCEPT": {2, 2, 0, regress(regression.intercept)},
	"REGR_R2":        {2, 2, 0, regress(regression.determination)},

	"MEDIAN":          {1, 1, 0, aggregation.median},
	"PERCENTILE_CONT": {1, 1, withinGroup, percentile(plan.PercentileCont)},
	"PERCENTILE_DISC": {1, 1, withinGroup, percentile(plan.PercentileDisc)},

	"LISTAGG":            {1, 2, withDistinct | withinGroup, aggregation.list},
	"ARRAY_AGG ARRAYAGG": {1, 1, withDistinct | withinGroup, aggregation.array},
	"ARRAY_UNIQUE_AGG":   {1, 1, 0, func(a aggregation) expr.Expr { a.distinct = true; return a.array() }},
	"ARRAY_UNION_AGG":    {1, 1, 0, aggregation.union},
	"HASH_AGG":           {1, expr.Unbounded, withDistinct, aggregation.hash},
	"OBJECT_AGG":         {2, 2, 0, aggregation.object},

	"DATASKETCHES_HLL":             {1, 2, withDistinct, aggregation.apacheCount},
	"DATASKETCHES_HLL_ACCUMULATE":  {1, 2, withDistinct, aggregation.apacheSketch},
	"DATASKETCHES_HLL_COMBINE":     {1, 2, withDistinct, aggregation.sketchUnion},
	"APPROX_COUNT_DISTINCT HLL":    {1, expr.Unbounded, withDistinct, aggregation.approximateCount},
	"HLL_ACCUMULATE":               {1, expr.Unbounded, withDistinct, aggregation.rowSketch},
	"HLL_COMBINE":                  {1, 1, withDistinct, aggregation.sketchUnion},
	"APPROX_PERCENTILE":            {2, 2, 0, aggregation.approximatePercentile},
	"APPROX_PERCENTILE_ACCUMULATE": {1, 1, 0, aggregation.digest},
	"APPROX_PERCENTILE_COMBINE":    {1, 1, 0, aggregation.digestUnion},
	"APPROX_TOP_K":                 {1, 3, 0, aggregation.mostFrequent},
	"APPROX_TOP_K_ACCUMULATE":      {2, 2, 0, aggregation.topSketch},
	"APPROX_TOP_K_COMBINE":         {1, 2, 0, aggregation.topUnion},
	"MINHASH":                      {2, expr.Unbounded, withDistinct, aggregation.minHash},
	"MINHASH_COMBINE":              {1, 1, withDistinct, ofMinHashes(typed.Object, sketch.CombineMinHashes)},

	"APPROXIMATE_JACCARD_INDEX APPROXIMATE_SIMILARITY": {1, 1, withDistinct, ofMinHashes(typed.Float, sketch.Similarity)},
})

// byName gives each of the names in a key, which has spaces between them, an entry of its own.
func byName(functions map[string]aggregateFunction) map[string]aggregateFunction {
	named := map[string]aggregateFunction{}
	for names, function := range functions {
		for name := range strings.FieldsSeq(names) {
			named[name] = function
		}
	}
	return named
}

func (a aggregation) as(e expr.Expr, t vector.Type) expr.Expr { return a.must(expr.Cast(e, t)) }

// number returns the argument of an arithmetic aggregate as a NUMBER or a FLOAT.
func (a aggregation) number(e expr.Expr) expr.Expr {
	number, err := expr.Numeric(e)
	if err != nil {
		a.check(expr.ArgumentError(a.name, e))
	}
	return number
}

// widened returns the type of a number with more digits before and after the point.
func widened(t vector.Type, whole, fraction int) vector.Type {
	if t.Kind != vector.Number {
		return t
	}
	fraction = max(0, min(fraction, vector.MaxPrecision-1-int(t.Scale)))
	return vector.NumberType(int(t.Precision)+whole+fraction, int(t.Scale)+fraction)
}

func (a aggregation) count() expr.Expr {
	if a.distinct {
		a.args = each(a.args, expr.ComparisonKey)
	}
	return a.primitive(plan.Count, countType, a.args...)
}

func (a aggregation) countIf() expr.Expr {
	return a.sum(a.as(a.must(expr.Predicate(a.args[0])), vector.NumberType(1, 0)))
}

func (a aggregation) sum(e expr.Expr) expr.Expr {
	e = a.number(e)
	return a.primitive(plan.Sum, widened(e.ResultType(), 12, 0), e)
}

// average has the scale of a division, but only three more digits as a window function.
func (a aggregation) average() expr.Expr {
	e := a.number(a.args[0])
	fraction := min(6, 12-int(e.ResultType().Scale))
	if a.over != nil {
		fraction = 3
	}
	return a.primitive(plan.Avg, widened(e.ResultType(), 12, fraction), e)
}

// hash adds up the hashes of the rows, so that their order does not count and their number does.
func (a aggregation) hash() expr.Expr {
	total := a.must(expr.Arithmetic(expr.Modulo, a.sum(a.must(a.scope.Library.Call("HASH", a.args...))), expr.Int(math.MaxInt64)))
	return a.as(a.must(a.scope.Library.Call("ZEROIFNULL", total)), vector.NumberType(19, 0))
}

func extreme(function plan.AggregateFunction) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		e := a.args[0]
		if sortsByEncoding(e) {
			return a.emit(&aggregateCall{function: function, args: a.args}, e.ResultType())
		}
		order := []sortKey{{e, vector.Order{Descending: function == plan.Max}}}
		return a.emit(&aggregateCall{function: plan.First, args: a.args, order: order}, e.ResultType())
	}
}

func firstBy(direction vector.Order) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		value := when(expr.Not(expr.IsNull(a.args[1])), a.args[0])
		call := &aggregateCall{function: plan.First, args: []expr.Expr{value}, order: []sortKey{{a.args[1], direction}}}
		if len(a.args) == 2 {
			return a.emit(call, value.ResultType())
		}
		call.function, call.args[0] = plan.ArrayAgg, a.as(value, vector.VariantType)
		call.limit = a.scope.count(a.place, a.args[2], "the third argument of "+a.name, 1)
		return a.emit(call, vector.ArrayType)
	}
}

func logical(function plan.AggregateFunction) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		return a.primitive(function, vector.BooleanType, a.must(expr.Predicate(a.args[0])))
	}
}

// over lowers onto a primitive whose arguments and result are numbers of one type.
func over(function plan.AggregateFunction, t vector.Type) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		return a.primitive(function, t, each(a.args, func(e expr.Expr) expr.Expr { return a.as(a.number(e), t) })...)
	}
}

func deviation(variance plan.AggregateFunction) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		return a.must(a.scope.Library.Call("SQRT", over(variance, vector.FloatType)(a)))
	}
}

func (a aggregation) median() expr.Expr {
	return a.percentile(plan.PercentileCont, vector.IntValue(vector.NumberType(2, 1), 5), sortKey{value: a.args[0]})
}

func percentile(function plan.AggregateFunction) func(aggregation) expr.Expr {
	return func(a aggregation) expr.Expr {
		if len(a.order) != 1 {
			panic(a.invalid("%s needs WITHIN GROUP (ORDER BY ...) with one expression", a.name))
		}
		what := "the fraction of " + a.name
		fraction := a.scope.within(a.place, a.args[0], what, 1)
		if fraction.Type.Kind == vector.Float {
			fraction = a.scope.constant(a.place, a.as(expr.Constant(fraction), vector.NumberType(16, 15)), what)
		}
		return a.percentile(function, fraction, a.order[0])
	}
}

func (a aggregation) percentile(function plan.AggregateFunction, fraction vector.Value, key sortKey) expr.Expr {
	result := key.value.ResultType()
	if function == plan.PercentileCont {
		key.value = a.number(key.value)
		result = widened(key.value.ResultType(), 0, 3)
	}
	if a.only != nil {
		key.value, a.only = when(a.only, key.value), nil
	}
	return a.emit(&aggregateCall{function: function, args: []expr.Expr{key.value}, order: []sortKey{key}, constant: fraction}, result)
}

func (a aggregation) list() expr.Expr {
	call := a.collect(plan.ListAgg, vector.VarcharType)
	call.constant = vector.VarcharValue("")
	if len(a.args) > 1 {
		call.constant.Str = a.scope.constant(a.place, a.as(a.args[1], vector.VarcharType), "the separator of LISTAGG").Str
	}
	return a.emit(call, vector.VarcharType)
}

func (a aggregation) array() expr.Expr {
	array := a.emit(a.collect(plan.ArrayAgg, vector.VariantType), vector.ArrayType)
	if a.distinct && !sortsByEncoding(a.args[0]) {
		// The primitive keeps each encoding of one value, such as an instant at two offsets.
		return a.must(a.scope.Library.Call("ARRAY_DISTINCT", array))
	}
	return array
}

// collect makes a call that gathers its first argument. With no WITHIN GROUP the
// order is that of the window, and then that of the values before they are cast.
func (a aggregation) collect(function plan.AggregateFunction, element vector.Type) *aggregateCall {
	value, order := a.args[0], a.order
	if a.distinct && (len(order) > 1 || len(order) == 1 && !expr.Equal(order[0].value, value)) {
		panic(a.invalid("with DISTINCT, %s can only be ordered by its own argument", a.name))
	}
	if len(order) == 0 && a.over != nil && !a.distinct {
		order = a.over.order
	}
	if len(order) == 0 && value.ResultType().Kind != vector.Varchar {
		order = []sortKey{{value: value}}
	}
	return &aggregateCall{function: function, args: []expr.Expr{a.as(value, element)}, distinct: a.distinct, order: order}
}

func (a aggregation) object() expr.Expr {
	return a.primitive(plan.ObjectAgg, vector.ObjectType, a.as(a.args[0], vector.VarcharType), a.as(a.args[1], vector.VariantType))
}
