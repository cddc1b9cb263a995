package incremental

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

func (x *execution) buildWindow(*plan.Window) (operator, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "window functions are not supported")
}
