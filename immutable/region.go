package immutable

import (
	"errors"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/temporal"
)

// Region is the frozen rows of a table.
type Region struct {
	predicate expr.Expr
	columns   []expr.Column
	zone      *time.Location
}

// New returns the region of a predicate over a table's columns, which reads dates in the given zone.
func New(predicate expr.Expr, columns []expr.Column, zone *time.Location) (*Region, error) {
	if expr.ClassOf(predicate).Has(expr.Volatile | expr.Sequence | expr.ReadsSession) {
		return nil, sqlerr.New(sqlerr.Invalid, "the predicate of an immutable region must be deterministic, apart from the clock")
	}
	if _, complete := temporal.Crossings(predicate); !complete || temporal.TrendOf(predicate)&temporal.Falls != 0 {
		return nil, sqlerr.New(sqlerr.Invalid, "this immutable region could shrink as time passes; "+
			"write it as in sold < CURRENT_DATE() - 7")
	}
	return &Region{predicate: expr.Fold(predicate, &expr.Env{Zone: zone}), columns: columns, zone: zone}, nil
}

// Reads reports whether the predicate reads the column at a position.
func (r *Region) Reads(position int) bool {
	return slices.Contains(expr.Columns(r.predicate), r.columns[position])
}

// Advance returns the region's clock after a refresh at the given data timestamp.
func (r *Region) Advance(clock, dataTimestamp time.Time) (time.Time, error) {
	crossings, _ := temporal.Crossings(r.predicate)
	for _, crossing := range crossings {
		from, to, err := r.move(crossing.Bound, clock, dataTimestamp)
		if err != nil {
			return clock, err
		}
		order, trend := to.Compare(from), temporal.TrendOf(crossing.Bound)
		if order < 0 && trend == temporal.Rises || order > 0 && trend == temporal.Falls {
			return clock, nil
		}
	}
	return dataTimestamp, nil
}

// MayGrow reports whether other rows may be frozen at one clock than at an earlier one.
func (r *Region) MayGrow(since, clock time.Time) bool {
	before, errBefore := r.fix(r.predicate, since)
	after, errAfter := r.fix(r.predicate, clock)
	return errBefore != nil || errAfter != nil || !expr.Equal(before, after)
}

// IsFrozen returns whether a row of the given columns, which are in the table's
// order, is frozen at a clock. It is never NULL, and means the same in every session.
func (r *Region) IsFrozen(columns []expr.Column, clock time.Time) (expr.Expr, error) {
	predicate, err := r.fix(r.over(columns), clock)
	if err != nil {
		return nil, err
	}
	return expr.Coalesce(expr.InZone(predicate, r.zone), expr.False)
}

// Covers reports whether it is sure that every row that other freezes is frozen in r too.
func (r *Region) Covers(other *Region, clock time.Time) bool {
	wide, errWide := r.fix(r.predicate, clock)
	narrow, errNarrow := other.fix(other.over(r.columns), clock)
	return errWide == nil && errNarrow == nil && implies(narrow, wide)
}

func implies(p, q expr.Expr) bool {
	impliedBy := func(part expr.Expr) bool { return implies(part, q) }
	implying := func(part expr.Expr) bool { return implies(p, part) }
	switch {
	case len(expr.Disjuncts(p)) != 1:
		return !slices.ContainsFunc(expr.Disjuncts(p), func(part expr.Expr) bool { return !impliedBy(part) })
	case len(expr.Conjuncts(q)) != 1:
		return !slices.ContainsFunc(expr.Conjuncts(q), func(part expr.Expr) bool { return !implying(part) })
	default:
		return expr.Equal(p, q) || isTighterBound(p, q) ||
			len(expr.Conjuncts(p)) > 1 && slices.ContainsFunc(expr.Conjuncts(p), impliedBy) ||
			len(expr.Disjuncts(q)) > 1 && slices.ContainsFunc(expr.Disjuncts(q), implying)
	}
}

// isTighterBound reports whether p and q are like x < 3 and x < 5.
func isTighterBound(p, q expr.Expr) bool {
	a, okA := p.(*expr.CompareExpr)
	b, okB := q.(*expr.CompareExpr)
	if !okA || !okB || a.Op != b.Op || !expr.Equal(a.Left, b.Left) {
		return false
	}
	tight, okA := expr.ConstantValue(a.Right)
	loose, okB := expr.ConstantValue(b.Right)
	if !okA || !okB || tight.Null || loose.Null {
		return false
	}
	order := tight.Compare(loose)
	return order <= 0 && (a.Op == expr.Lt || a.Op == expr.Le) || order >= 0 && (a.Op == expr.Gt || a.Op == expr.Ge)
}

func (r *Region) over(columns []expr.Column) expr.Expr {
	return renamed(r.predicate, r.columns, columns)
}

func renamed(e expr.Expr, from, to []expr.Column) expr.Expr {
	replacements := map[expr.ColumnID]expr.Expr{}
	for i, column := range from {
		replacements[column.ID] = to[i]
	}
	return expr.Substitute(e, replacements)
}

// fix returns e with its bounds as they are at a clock.
func (r *Region) fix(e expr.Expr, clock time.Time) (fixed expr.Expr, err error) {
	fixed = temporal.ReplaceBounds(e, func(bound expr.Expr) expr.Expr {
		value, failure := r.evaluate(bound, clock)
		err, value.Type = errors.Join(err, failure), bound.ResultType()
		return expr.Constant(value)
	})
	return fixed, err
}

func (r *Region) move(bound expr.Expr, since, clock time.Time) (from, to vector.Value, err error) {
	if from, err = r.evaluate(bound, since); err == nil {
		to, err = r.evaluate(bound, clock)
	}
	return from, to, err
}

func (r *Region) evaluate(bound expr.Expr, clock time.Time) (vector.Value, error) {
	return expr.Evaluate(bound, &expr.Env{Now: clock, Zone: r.zone})
}
