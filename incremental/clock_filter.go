package incremental

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// clockFilter keeps the rows that satisfy a predicate on the clock.
//
// State: every input row, by the key that the predicate compares with the clock.
// Time that passes costs a seek, and a read of the rows that a bound has passed.
type clockFilter struct {
	input       operator
	rows        arranger
	passed, now expr.Filter
	swept       keyRanges
	env         *expr.Env
	bounds      []calmBound
}

func (x *execution) buildClockFilter(node *plan.ClockFilter) (operator, error) {
	f, columns := &clockFilter{env: x.Env}, node.Columns()
	for _, bound := range node.Bounds {
		f.bounds = append(f.bounds, calmBound{expr: bound})
	}
	var err error
	if f.input, err = x.buildKeyed(node.Input, node.Key, &f.rows); err != nil {
		return nil, err
	}
	if f.now, err = expr.CompileFilter(node.Predicate, columns, x.Env); err != nil || x.Initial {
		return f, err
	}
	var swept []plan.Interval
	for _, bound := range node.Bounds {
		from, errFrom := expr.Evaluate(bound, x.lastEnv())
		to, errTo := expr.Evaluate(bound, x.Env)
		if err := errors.Join(errFrom, errTo); err != nil {
			return nil, err
		}
		if interval, moved := plan.Swept(from, to); moved {
			swept = append(swept, interval)
		}
	}
	f.swept = encodeIntervals(swept)
	f.passed, err = expr.CompileFilter(node.Predicate, columns, x.lastEnv())
	return f, err
}

// buildKeyed builds input, and makes rows an arrangement of its whole rows by key.
func (x *execution) buildKeyed(input plan.Node, key expr.Column, rows *arranger) (op operator, err error) {
	if op, err = x.build(input); err != nil {
		return nil, err
	}
	rows.keyLayout = newKeyLayout(input.Columns(), distinctColumns([]expr.Column{key}, input.Columns()), nil)
	rows.Arrangement, err = x.arrangement()
	return op, err
}

func (f *clockFilter) run(ctx context.Context, out sink) error {
	if err := f.rows.fill(ctx, f.input, nil); err != nil {
		return err
	}
	before, after := f.rows.inputEmitter(ctx, keepPassing(f.passed, out)), f.rows.inputEmitter(ctx, keepPassing(f.now, out))
	change := f.rows.Change()
	for ok := change.First(); ok; ok = change.Next() {
		if f.swept.contain(change.Key()) {
			continue
		}
		if err := after.add(change.Key(), change.Weight()); err != nil {
			return err
		}
	}
	both := f.rows.Both()
	err := f.swept.each(both, func() error {
		if err := before.add(both.Key(), -both.OldWeight()); err != nil {
			return err
		}
		return after.add(both.Key(), both.Weight())
	})
	if err := errors.Join(err, change.Err()); err != nil {
		return err
	}
	if err := before.finish(); err != nil {
		return err
	}
	if err := after.finish(); err != nil {
		return err
	}
	return f.findNearest()
}

// findNearest notes the first keys that each bound would reach.
func (f *clockFilter) findNearest() error {
	rows := f.rows.After()
	for i := range f.bounds {
		bound := &f.bounds[i]
		value, err := expr.Evaluate(bound.expr, f.env)
		if err != nil {
			continue // No row has needed it, or the step would have failed.
		}
		key := vector.AppendKey(nil, value, vector.Order{})
		for _, seek := range []func([]byte) bool{rows.SeekBefore, rows.Seek} {
			if seek(key) {
				bound.nearest = append(bound.nearest, slices.Clone(rows.Key()))
			}
		}
		bound.mayMove = true
	}
	return rows.Err()
}

// inputEmitter returns rows that are decoded and sent to out with the columns of the input.
func (l *keyLayout) inputEmitter(ctx context.Context, out sink) *keyedRows {
	return l.emitter(ctx, positions(l.columns, l.input), out)
}

// keepPassing returns a sink that sends the rows that pass a test on to out.
func keepPassing(test expr.Filter, out sink) sink {
	return out.through(func(batch *vector.Batch) error {
		rows, err := test(batch)
		if err != nil {
			return err
		}
		return out.emit(takeRows(batch, rows))
	})
}

// keyRanges are disjoint and ascending ranges of the first field of a key.
type keyRanges []keyRange

// keyRange is inclusive. With no low and no high it is every key.
type keyRange struct{ low, high []byte }

func encodeIntervals(intervals []plan.Interval) keyRanges {
	var ranges, merged keyRanges
	for _, interval := range intervals {
		if interval.Low.Null || interval.High.Null {
			return keyRanges{{}}
		}
		ranges = append(ranges, keyRange{vector.AppendKey(nil, interval.Low, vector.Order{}), vector.AppendKey(nil, interval.High, vector.Order{})})
	}
	slices.SortFunc(ranges, func(a, b keyRange) int { return bytes.Compare(a.low, b.low) })
	for _, r := range ranges {
		if last := len(merged) - 1; last < 0 || merged[last].endsBefore(r.low) {
			merged = append(merged, r)
		} else if merged[last].endsBefore(r.high) {
			merged[last].high = r.high
		}
	}
	return merged
}

func (r keyRange) endsBefore(key []byte) bool {
	return bytes.Compare(key, r.high) > 0 && !bytes.HasPrefix(key, r.high)
}

func (ranges keyRanges) contain(key []byte) bool {
	return slices.ContainsFunc(ranges, func(r keyRange) bool { return bytes.Compare(key, r.low) >= 0 && !r.endsBefore(key) })
}

// each moves cursor to each entry in the ranges, and calls visit there.
func (ranges keyRanges) each(cursor *arrangement.Cursor, visit func() error) error {
	for _, r := range ranges {
		for ok := cursor.Seek(r.low); ok && !r.endsBefore(cursor.Key()); ok = cursor.Next() {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return cursor.Err()
}
