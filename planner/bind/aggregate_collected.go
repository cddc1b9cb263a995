package bind

import (
	"math"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// collected lowers an aggregate onto a function of the sorted array of a group's values.
func (a aggregation) collected(value expr.Expr, finish expr.Binder) expr.Expr {
	a.args, a.order = []expr.Expr{value}, []sortKey{{value: value}}
	return a.must(finish(a.name, []expr.Expr{a.array()}))
}

// mode rereads its group if equal values can have different encodings, which the primitive would count apart.
func (a aggregation) mode() expr.Expr {
	e := a.args[0]
	if sortsByEncoding(e) {
		return a.primitive(plan.Mode, e.ResultType(), e)
	}
	return a.as(a.collected(e, typed.Func1(typed.Array, typed.Variant, firstOfLongestRun)), e.ResultType())
}

func firstOfLongestRun(sorted variant.Value) (variant.Value, error) {
	if sorted.Len() == 0 {
		return variant.Absent, typed.ErrNull
	}
	best, longest, start := 0, 0, 0
	for i, value := range sorted.Elements() {
		if variant.Compare(value, sorted.Index(start)) != 0 {
			start = i
		}
		if run := i - start + 1; run > longest {
			best, longest = start, run
		}
	}
	return sorted.Index(best), nil
}

func (a aggregation) union() expr.Expr {
	a.distinct = true
	return a.collected(a.as(a.args[0], vector.ArrayType), typed.Pure1(typed.Array, typed.Array, unionOfArrays))
}

// unionOfArrays has each element that is not a hole as often as the array that has it most, in sorted order.
func unionOfArrays(arrays variant.Value) variant.Value {
	var union []variant.Value
	most, counts := map[string]int{}, map[string]int{}
	for _, array := range arrays.Elements() {
		clear(counts)
		for _, element := range array.Elements() {
			if element == variant.Absent {
				continue
			}
			key := string(element.AppendKey(nil))
			if counts[key]++; counts[key] > most[key] {
				most[key], union = counts[key], append(union, element)
			}
		}
	}
	slices.SortStableFunc(union, variant.Compare)
	return variant.Array(union...)
}

// moments are a sample's size, and the sums of the third and fourth powers of its standard scores.
type moments struct{ n, third, fourth float64 }

// shape lowers a statistic of the moments, which is NULL unless the values vary. It works from the
// values because running sums of such high powers lose their digits when the mean is large.
func shape(statistic func(moments) (float64, error)) func(aggregation) expr.Expr {
	finish := typed.Func1(typed.Array, typed.Float, func(values variant.Value) (float64, error) {
		if values.Len() == 0 || variant.Compare(values.Index(0), values.Index(values.Len()-1)) == 0 {
			return 0, typed.ErrNull
		}
		return statistic(momentsOf(values))
	})
	return func(a aggregation) expr.Expr { return a.collected(a.as(a.number(a.args[0]), vector.FloatType), finish) }
}

func momentsOf(values variant.Value) moments {
	n := float64(values.Len())
	var sum, squares, cubes, fourths float64
	for _, value := range values.Elements() {
		sum += value.Double()
	}
	for _, value := range values.Elements() {
		d := value.Double() - sum/n
		squares, cubes, fourths = squares+d*d, cubes+d*d*d, fourths+d*d*d*d
	}
	variance := squares / (n - 1)
	return moments{n: n, third: cubes / (variance * math.Sqrt(variance)), fourth: fourths / (variance * variance)}
}

func skew(m moments) (float64, error) {
	if m.n < 3 {
		return 0, typed.ErrNull
	}
	return m.third * m.n / ((m.n - 1) * (m.n - 2)), nil
}

func kurtosis(m moments) (float64, error) {
	if m.n < 4 {
		return 0, typed.ErrNull
	}
	return (m.fourth*m.n*(m.n+1)/(m.n-1) - 3*(m.n-1)*(m.n-1)) / ((m.n - 2) * (m.n - 3)), nil
}
