package refresh

import (
	"context"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/progress"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage"
)

// Rows returns the source that yields whole tables as a snapshot shows them.
func Rows(snapshot *storage.Snapshot) incremental.Source { return rows{snapshot} }

type rows struct{ snapshot *storage.Snapshot }

func (r rows) Read(ctx context.Context, read incremental.Read, emit func(*vector.Batch) error) error {
	return r.snapshot.Scan(ctx, storage.Read(read), emit)
}

// sources yields whole tables, each from its own snapshot.
type sources map[uint64]*storage.Snapshot

func (s sources) Read(ctx context.Context, read incremental.Read, emit func(*vector.Batch) error) error {
	return s[read.Table].Scan(ctx, storage.Read(read), emit)
}

// changes yields each table's net change from a frontier to its snapshot.
type changes struct {
	to   sources
	from Frontier
}

func (c changes) Read(ctx context.Context, read incremental.Read, emit func(*vector.Batch) error) error {
	return c.to[read.Table].Changes(ctx, storage.Read(read), c.from[read.Table], emit)
}

// metered returns source, counting its rows for whoever watches the progress of ctx.
// Only of whole tables is it known beforehand how many rows there are.
func (s *step) metered(ctx context.Context, source incremental.Source, whole bool) incremental.Source {
	var total int64
	if whole {
		total = s.sourceRows
	}
	if task := progress.Start(ctx, "refreshing "+s.node.table.Name, progress.Rows, total); task != nil {
		return counted{source, task}
	}
	return source
}

type counted struct {
	source incremental.Source
	task   *progress.Task
}

func (c counted) Read(ctx context.Context, read incremental.Read, emit func(*vector.Batch) error) error {
	return c.source.Read(ctx, read, func(batch *vector.Batch) error {
		c.task.Add(batch.Len())
		return emit(batch)
	})
}
