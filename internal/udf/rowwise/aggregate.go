package rowwise

import (
	"context"

	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Aggregate implements udf.Runtime.
func (r Runtime) Aggregate(ctx context.Context, call *udf.Call, fold udf.Fold) (udf.Folded, error) {
	w, err := r.open(ctx, call)
	if err != nil {
		return udf.Folded{}, err
	}
	defer w.close()
	folded, row := udf.Folded{Results: vector.New(call.Returns, 0)}, 0
	for g, states := range fold.States {
		group, err := w.restore(states)
		for ; err == nil && row < fold.Len && int(fold.Groups[row]) == g; row++ {
			err = w.add(group, w.row(fold.Rows, row), int(fold.Weights[row]))
		}
		if err == nil && fold.Save {
			err = w.once(w.Methods.State, func() error {
				state, err := group.State()
				folded.States = append(folded.States, append([]byte{}, state...))
				return err
			})
		}
		if err == nil && fold.Finish {
			err = w.once(w.Methods.Finish, func() error {
				result, err := group.Finish()
				if err != nil {
					return err
				}
				return w.store(folded.Results, result)
			})
		}
		if err != nil {
			return udf.Folded{}, err
		}
	}
	return folded, nil
}

func (w *work) restore(states [][]byte) (group Group, err error) {
	err = w.once(w.Methods.New, func() (err error) {
		group, err = w.NewGroup()
		return err
	})
	if err != nil {
		return nil, err
	}
	return group, w.repeat(w.Methods.Merge, len(states), func(i int) error { return group.Merge(states[i]) })
}

func (w *work) add(group Group, args []vector.Value, weight int) error {
	if weight < 0 {
		return w.repeat(w.Methods.Retract, -weight, func(int) error { return group.Retract(args) })
	}
	return w.repeat(w.Methods.Accumulate, weight, func(int) error { return group.Accumulate(args) })
}
