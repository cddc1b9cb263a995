package incremental

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// entriesPerWorker is the smallest share of a change that pays for a goroutine.
var entriesPerWorker = 256

// sideBySide runs independent parts of a plan. In an initial step they take turns,
// since each keeps all the workers busy; the small parts of a later step run at once.
func (x *execution) sideBySide(ctx context.Context, parts ...func(context.Context) error) error {
	if !x.Initial && x.Workers > 1 {
		return inParallel(ctx, len(parts), func(ctx context.Context, i int) error { return parts[i](ctx) })
	}
	for _, part := range parts {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

// byRanges calls work for ranges that cover all keys: one, or if out allows it and
// the change is large, one for each worker. No range divides the keys of a group.
func (x *execution) byRanges(ctx context.Context, out sink, changed *arrangement.Arrangement,
	group func(key []byte) []byte, work func(context.Context, arrangement.Range) error,
) error {
	workers := min(x.Workers, int(changed.ChangeLen())/entriesPerWorker)
	if !out.concurrent || workers <= 1 {
		return work(ctx, arrangement.Range{})
	}
	ranges, err := changed.Split(workers, group)
	if err != nil {
		return err
	}
	return inParallel(ctx, len(ranges), func(ctx context.Context, i int) error { return work(ctx, ranges[i]) })
}

// inParallel calls work with each number below n, and returns the first error.
func inParallel(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range n {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return work(ctx, i)
		})
	}
	return group.Wait()
}
