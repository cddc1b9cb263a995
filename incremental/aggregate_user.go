package incremental

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// rowsPerFold is how many rows a handler gets at once. A larger group is accumulated in parts, side by side, and merged.
const rowsPerFold = 2 * vector.BatchSize

// userAggregate is a measure that a handler computes. New rows extend a group's
// stored state. One that loses a row retracts it if the handler can, and is
// otherwise accumulated anew from its values.
//
// State, beside the values: the handler's state and its result.
type userAggregate struct {
	x      *execution
	call   *plan.AggregateCall
	values *groupValues
	args   []int
}

// fold is a udf.Fold whose rows are still keys.
type fold struct {
	udf.Fold
	keys   [][]byte
	folded udf.Folded
}

func (u *userAggregate) update(touched *touchedGroups) (before, after *vector.Vector, err error) {
	stored, results := make([][]byte, len(touched.keys)), make([][]byte, len(touched.existed))
	for i, group := range touched.existed {
		stored[group], touched.stored[group] = cutBytes(touched.stored[group])
		results[i], touched.stored[group] = cutBytes(touched.stored[group])
	}
	before = vector.DecodeKeys(results, []vector.Type{u.call.Result.Type}, nil)[0]

	folds, err := u.foldGroups(touched, stored)
	if err != nil {
		return nil, nil, err
	}
	after = vector.New(u.call.Result.Type, 0)
	for _, f := range folds {
		for i, state := range f.folded.States {
			group := touched.exists[after.Len()+i]
			result := vector.AppendKey(nil, f.folded.Results.Value(i), vector.Order{})
			touched.states[group] = appendBytes(appendBytes(touched.states[group], state), result)
		}
		after.AppendVector(f.folded.Results)
	}
	return before, after, nil
}

// foldGroups finishes the groups that exist, many to a fold.
func (u *userAggregate) foldGroups(touched *touchedGroups, stored [][]byte) ([]*fold, error) {
	workers := u.newFolders(u.x.Env.Running())
	reader := &groupReader{userAggregate: u, changes: u.values.changes(u.call)}
	open := &fold{}
	var err error
	for i, group := range touched.exists {
		if err = reader.read(workers.ctx, touched.keys[group], stored[group], open); err != nil {
			break
		}
		if len(open.keys) >= rowsPerFold || i == len(touched.exists)-1 {
			open.Save, open.Finish = !u.x.oneOff(), true
			workers.start(open)
			open = &fold{}
		}
	}
	// If a worker has failed, the reader was only cancelled.
	if failed := workers.wait(); failed != nil {
		return nil, failed
	}
	return workers.folds, err
}

// groupReader finds what each group's new state is made from.
type groupReader struct {
	*userAggregate
	changes *valueChanges
	after   *arrangement.Cursor
}

// read adds a group to a fold. Stored is nil if the group is new.
func (r *groupReader) read(ctx context.Context, group, stored []byte, to *fold) error {
	var states [][]byte
	each, shrinks := r.changes.each, false
	if stored != nil {
		r.changes.each(group, func(_ []byte, weight int64) { shrinks = shrinks || weight < 0 })
		if states = [][]byte{stored}; shrinks && !r.call.Handler.Traits.Retracts {
			states, each, shrinks = nil, r.eachValue, false
		}
	}
	var keys [][]byte
	var weights []int64
	var parts *folders
	var err error
	each(group, func(key []byte, weight int64) {
		if len(keys) == rowsPerFold && err == nil {
			part := &fold{keys: keys, Fold: udf.Fold{States: [][][]byte{nil}, Groups: make([]int32, len(keys)), Weights: weights, Save: true}}
			keys, weights = nil, nil
			if shrinks {
				// A row can be retracted only from a state that has it, so these parts take turns.
				part.States[0] = states
				err = r.run(ctx, part)
				states = part.folded.States
			} else {
				if parts == nil {
					parts = r.newFolders(ctx)
				}
				parts.start(part)
				err = parts.ctx.Err()
			}
		}
		if err == nil {
			keys, weights = append(keys, key), append(weights, weight)
		}
	})
	if parts != nil {
		if failed := parts.wait(); failed != nil {
			return failed
		}
		for _, part := range parts.folds {
			states = append(states, part.folded.States...)
		}
	}
	to.Groups = append(to.Groups, slices.Repeat([]int32{int32(len(to.States))}, len(keys))...)
	to.States, to.keys, to.Weights = append(to.States, states), append(to.keys, keys...), append(to.Weights, weights...)
	if r.after != nil {
		err = errors.Join(err, r.after.Err())
	}
	return errors.Join(err, r.changes.err())
}

// eachValue visits the values that a group has after the change.
func (r *groupReader) eachValue(group []byte, visit func(key []byte, weight int64)) {
	if r.after == nil {
		r.after = r.values.After()
	}
	for ok := r.after.SeekPrefix(group); ok; ok = r.after.Next() {
		if r.call.Distinct {
			visit(r.after.Key(), 1)
		} else {
			visit(r.after.Key(), r.after.Weight())
		}
	}
}

// run carries a fold out, and keeps only its outcome.
func (u *userAggregate) run(ctx context.Context, f *fold) error {
	f.Rows = udf.Rows{Len: len(f.keys), Args: (&vector.Batch{Columns: u.values.decode(f.keys)}).Select(u.args).Columns}
	folded, err := u.call.Handler.Fold(ctx, f.Fold)
	*f = fold{folded: folded}
	return err
}

// folders runs folds side by side.
type folders struct {
	measure *userAggregate
	ctx     context.Context
	group   *errgroup.Group
	folds   []*fold
}

func (u *userAggregate) newFolders(ctx context.Context) *folders {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(u.x.Workers)
	return &folders{measure: u, ctx: ctx, group: group}
}

func (w *folders) start(f *fold) {
	w.folds = append(w.folds, f)
	w.group.Go(func() (err error) {
		defer sqlerr.Recover(&err)
		return w.measure.run(w.ctx, f)
	})
}

func (w *folders) wait() error { return w.group.Wait() }

func appendBytes(dst, field []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

func cutBytes(state []byte) (field, rest []byte) {
	length, rest := cutVarint(state)
	return rest[:length:length], rest[length:]
}
