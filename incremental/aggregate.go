package incremental

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/plan"
)

func (x *execution) buildAggregate(*plan.Aggregate) (operator, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "GROUP BY is not supported")
}
