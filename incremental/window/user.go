package window

import (
	"context"

	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// userFunction hands a user's window function a page of rows at a time, with the
// neighbours that their frames reach. So memory follows the frame, and not the partition.
type userFunction struct {
	ctx    context.Context
	tape   *tape
	call   call
	bounds *framed
}

func (f *userFunction) compute(rows []row) (*vector.Vector, error) {
	frames := make([]udf.Frame, len(rows))
	low, high := rows[0].at, rows[len(rows)-1].at+1
	for i, r := range rows {
		start := f.bounds.start.find(r)
		frames[i] = udf.Frame{Start: start, End: max(start, f.bounds.end.find(r)), Current: r.at}
		low, high = min(low, start), max(high, frames[i].End)
	}
	for i, frame := range frames {
		frames[i] = udf.Frame{Start: frame.Start - low, End: frame.End - low, Current: frame.Current - low}
	}
	seen := udf.Rows{Len: high - low}
	for _, arg := range f.call.Aggregate.Args {
		seen.Args = append(seen.Args, f.tape.stretch(f.tape.fieldOf(arg), low, high))
	}
	return f.call.Aggregate.Handler.Frames(f.ctx, seen, frames)
}

// stretch returns one field at the positions from start up to end.
func (t *tape) stretch(field, start, end int) *vector.Vector {
	values := vector.New(t.types[field], 0)
	for start < end {
		p := t.page(start)
		stop := min(end, p.first+len(p.keys))
		values.AppendVector(t.columnsOf(p)[field].Slice(start-p.first, stop-p.first))
		start = stop
	}
	return values
}
