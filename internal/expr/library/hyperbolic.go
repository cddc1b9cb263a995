package library

import (
	"math"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

func addHyperbolic(lib *expr.Library) {
	for name, f := range map[string]func(float64) float64{"SINH": math.Sinh, "COSH": math.Cosh, "TANH": math.Tanh, "ASINH": math.Asinh} {
		lib.Define(name, typed.Pure1(typed.Float, typed.Float, f))
	}
	for name, f := range map[string]func(float64) float64{"ACOSH": math.Acosh, "ATANH": math.Atanh} {
		lib.Define(name, typed.Func1(typed.Float, typed.Float, func(x float64) (float64, error) {
			if y := f(x); !math.IsNaN(y) || math.IsNaN(x) {
				return y, nil
			}
			return 0, sqlerr.New(sqlerr.Data, "invalid floating point operation: %s(%v)", name, x)
		}))
	}
}
