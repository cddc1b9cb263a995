package library

import (
	"math"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sketch"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
)

// addSketches defines the functions that read a sketch. The aggregates that make one are the binder's.
func addSketches(lib *expr.Library) {
	lib.Define("DATASKETCHES_HLL_ESTIMATE", typed.Func1(typed.Binary, typed.Float, sketch.EstimateHLL))
	lib.Define("HLL_ESTIMATE", typed.Func1(typed.Binary, typed.Int, func(state string) (int64, error) {
		estimate, err := sketch.EstimateHLL(state)
		return int64(math.Round(estimate)), err
	}))
	lib.Define("APPROX_PERCENTILE_ESTIMATE", typed.Func2(typed.Variant, typed.Float, typed.Float, estimatePercentile))
	lib.Define("APPROX_TOP_K_ESTIMATE", typed.Func2(typed.Variant, typed.Int.Or(expr.Int(1)), typed.Array, estimateTop))
}

func estimatePercentile(state variant.Value, fraction float64) (float64, error) {
	if inRange := fraction >= 0 && fraction <= 1; !inRange {
		return 0, sqlerr.New(sqlerr.Data, "the fraction of a percentile must be between 0 and 1, not %v", fraction)
	}
	estimate, found, err := sketch.EstimatePercentile(state, fraction)
	if err == nil && !found {
		return 0, typed.ErrNull
	}
	return estimate, err
}

func estimateTop(state variant.Value, k int64) (variant.Value, error) {
	if k < 1 {
		return variant.Absent, sqlerr.New(sqlerr.Data, "the number of most frequent values must be at least 1, not %d", k)
	}
	return sketch.EstimateTop(state, k)
}
