package statement

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/warehouse"
)

// defaultPool runs the jobs that name no warehouse, or one that was never created.
const defaultPool = ""

func (in *Instance) warehouseNamed(name string) *catalog.Object {
	return in.catalog.Snapshot().Lookup(catalog.Account, catalog.KindWarehouse, name)
}

func (in *Instance) poolSize(name string) int {
	if object := in.warehouseNamed(name); object != nil {
		return warehouse.Workers(object.Properties)
	}
	return max(warehouse.Workers(nil), 2*runtime.GOMAXPROCS(0))
}

// queueJob joins the queue of a job's warehouse.
func (in *Instance) queueJob(name string) *warehouse.Worker {
	if in.warehouseNamed(name) == nil {
		name = defaultPool
	}
	return in.pools.Queue(name)
}

// occupy waits for a worker for a refresh or a task, and returns what frees it. These
// never queue in the default pool, so that jobs cannot make a table miss its lag unasked.
// Nor do they under a manual clock, which runs them one at a time.
func (in *Instance) occupy(ctx context.Context, name string) (_ context.Context, leave func(), err error) {
	if in.hasManualClock() || in.warehouseNamed(name) == nil {
		return ctx, func() {}, nil
	}
	worker := in.pools.Queue(name)
	ctx, err = worker.Await(ctx)
	return ctx, worker.Leave, err
}

// awaitLock takes a lock. If it has to wait, its worker is free meanwhile: the lock's holder may need one.
func (tx *transaction) awaitLock(ctx context.Context, lock uint64, timeout time.Duration) error {
	if err := tx.Lock(ctx, lock, 0); !errors.Is(err, sqlerr.Conflict) {
		return err
	}
	defer warehouse.Yield(ctx)()
	return tx.Lock(ctx, lock, timeout)
}
