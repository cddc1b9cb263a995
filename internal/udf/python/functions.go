package python

import (
	"context"

	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Scalar implements udf.Runtime.
func (r *Runtime) Scalar(ctx context.Context, call *udf.Call, rows udf.Rows) (*vector.Vector, error) {
	if rows.Len == 0 {
		return vector.New(call.Returns, 0), nil
	}
	replies, err := r.collect(ctx, newTask("scalar", call, rows))
	if err != nil {
		return nil, err
	}
	if len(replies) == 1 {
		return replies[0].result(0, call.Returns, call.Zone)
	}
	results := vector.New(call.Returns, 0)
	for _, message := range replies {
		piece, err := message.result(0, call.Returns, call.Zone)
		if err != nil {
			return nil, err
		}
		results.AppendVector(piece)
	}
	return results, nil
}

// Aggregate implements udf.Runtime.
func (r *Runtime) Aggregate(ctx context.Context, call *udf.Call, fold udf.Fold) (folded udf.Folded, err error) {
	counts := make([]int, len(fold.States))
	var states [][]byte
	for group, earlier := range fold.States {
		counts[group], states = len(earlier), append(states, earlier...)
	}
	if fold.Len == 0 {
		fold.Args = nil
		for _, a := range call.Arguments {
			fold.Args = append(fold.Args, vector.New(a.Type, 0))
		}
	}
	t := newTask("aggregate", call, fold.Rows, integers(counts), binaries(states...), integers(fold.Groups), integers(fold.Weights))
	t.Save, t.Finish = fold.Save, fold.Finish
	replies, err := r.collect(ctx, t)
	if err != nil {
		return folded, err
	}
	if folded.Results, err = replies[0].result(1, call.Returns, call.Zone); err != nil {
		return folded, err
	}
	saved, err := replies[0].columns[0].decode(call.Zone)
	if err != nil {
		return folded, err
	}
	for _, state := range saved.Strings {
		folded.States = append(folded.States, []byte(state))
	}
	return folded, nil
}

// Window implements udf.Runtime.
func (r *Runtime) Window(ctx context.Context, call *udf.Call, rows udf.Rows, frames []udf.Frame) (*vector.Vector, error) {
	if len(frames) == 0 {
		return vector.New(call.Returns, 0), nil
	}
	starts, ends, currents := make([]int, len(frames)), make([]int, len(frames)), make([]int, len(frames))
	for i, frame := range frames {
		starts[i], ends[i], currents[i] = frame.Start, max(frame.Start, frame.End), frame.Current
	}
	replies, err := r.collect(ctx, newTask("window", call, rows, integers(starts), integers(ends), integers(currents)))
	if err != nil {
		return nil, err
	}
	return replies[0].result(0, call.Returns, call.Zone)
}
