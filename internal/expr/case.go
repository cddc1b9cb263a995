package expr

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// Case returns a searched CASE. Otherwise may be nil.
func Case(whens []When, otherwise Expr) (Expr, error) {
	if otherwise == nil {
		otherwise = Null(vector.NullType)
	}
	results := make([]Expr, 0, len(whens)+1)
	for _, when := range whens {
		results = append(results, when.Result)
	}
	results, err := Unify(append(results, otherwise)...)
	if err != nil {
		return nil, err
	}
	e := &CaseExpr{Whens: make([]When, len(whens)), Else: results[len(whens)]}
	for i, when := range whens {
		condition, err := Predicate(when.Condition)
		if err != nil {
			return nil, err
		}
		e.Whens[i] = When{Condition: condition, Result: results[i]}
	}
	return e, nil
}

// SimpleCase returns CASE operand WHEN ..., in which each Condition is the value to match.
func SimpleCase(operand Expr, whens []When, otherwise Expr) (Expr, error) {
	return Match(Eq, operand, whens, otherwise)
}

// Match is SimpleCase with a choice of the operator that matches.
func Match(op CompareOp, operand Expr, whens []When, otherwise Expr) (Expr, error) {
	return Let(operand, func(operand Expr) (Expr, error) {
		searched := slices.Clone(whens)
		for i, when := range whens {
			var err error
			if searched[i].Condition, err = Compare(op, operand, when.Condition); err != nil {
				return nil, err
			}
		}
		return Case(searched, otherwise)
	})
}

// Coalesce returns the first of one or more arguments that is not NULL.
func Coalesce(args ...Expr) (Expr, error) {
	args, err := Unify(args...)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 {
		return args[0], nil
	}
	return &CoalesceExpr{Args: args}, nil
}

func (c *compiler) caseStep(e *CaseExpr) step {
	var conditions []selector
	var results []step
	for _, when := range e.Whens {
		conditions, results = append(conditions, c.selector(when.Condition, true)), append(results, c.step(when.Result))
	}
	results = append(results, c.step(e.Else))
	return func(f frame) (*vector.Vector, error) {
		result := vector.New(e.ResultType(), f.size)
		open, scratch := slices.Clone(f.rows), make([]int32, len(f.rows))
		for i := 0; len(open) > 0; i++ {
			chosen := open
			if i < len(conditions) {
				var err error
				if chosen, err = conditions[i](f.only(open), scratch); err != nil {
					return nil, err
				}
			}
			if len(chosen) == 0 {
				continue
			}
			v, err := results[i](f.only(chosen))
			if err != nil || len(chosen) == len(f.rows) {
				return v, err
			}
			result.Scatter(chosen, v)
			open = without(open, chosen, open)
		}
		return f.read(result), nil
	}
}

func (c *compiler) coalesceStep(e *CoalesceExpr) step {
	steps := c.steps(e.Args)
	return func(f frame) (*vector.Vector, error) {
		v, err := steps[0](f)
		if err != nil || !slices.Contains(v.Nulls, true) {
			return v, err
		}
		result, open := vector.New(e.ResultType(), f.size), slices.Clone(f.rows)
		result.Scatter(open, v)
		for _, compute := range steps[1:] {
			if open = keepIf(open, open, func(row int32) bool { return result.Nulls[row] }); len(open) == 0 {
				break
			}
			if v, err = compute(f.only(open)); err != nil {
				return nil, err
			}
			result.Scatter(open, v)
		}
		if !slices.Contains(result.Nulls, true) {
			result.Nulls = nil
		}
		return f.read(result), nil
	}
}
