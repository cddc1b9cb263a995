package incremental

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

func (x *execution) buildSort(*plan.Sort) (operator, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "ORDER BY is not supported")
}

func (x *execution) buildTopK(*plan.TopK) (operator, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "top-k is not supported")
}

func (x *execution) buildWindow(*plan.Window) (operator, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "window functions are not supported")
}
