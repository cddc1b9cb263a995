package refresh

import (
	"context"

	"github.com/dyntab/dyntab/incremental"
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
