package incremental

import (
	"context"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// expiry is a filter that grows stricter. By retracting the rows that no longer
// pass, it frees the state that the operators above it keep for them.
//
// State: the rows that pass, by key. It reads only those that may have expired.
type expiry struct {
	input        operator
	rows         arranger
	keep, expire expr.Filter
	expired      keyRanges
}

func (x *execution) buildExpiry(node *plan.Expiry) (operator, error) {
	e := &expiry{expired: encodeIntervals(node.Expired)}
	var err error
	if e.input, err = x.buildKeyed(node.Input, node.Key, &e.rows); err != nil {
		return nil, err
	}
	if e.keep, err = expr.CompileFilter(node.Predicate, node.Columns(), x.Env); err != nil {
		return nil, err
	}
	e.expire, err = expr.CompileFilter(expr.Or(expr.Not(node.Predicate), expr.IsNull(node.Predicate)), node.Columns(), x.Env)
	return e, err
}

func (e *expiry) run(ctx context.Context, out sink) error {
	store := out.through(func(batch *vector.Batch) error {
		if err := e.rows.add(batch); err != nil {
			return err
		}
		return out.emit(batch)
	})
	if err := e.input.run(ctx, keepPassing(e.keep, store)); err != nil {
		return err
	}
	stored, retractions := e.rows.Before(), e.rows.inputEmitter(ctx, keepPassing(e.expire, store))
	if err := e.expired.each(stored, func() error { return retractions.add(stored.Key(), -stored.Weight()) }); err != nil {
		return err
	}
	return retractions.finish()
}
