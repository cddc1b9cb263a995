package statement

import (
	"context"
	"maps"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/stage"
)

// watchList is the pipes and directory tables that follow their stages by themselves.
type watchList struct {
	stage.Watcher

	mu sync.Mutex
	// ids are those in the definitions of.
	of  *catalog.Snapshot
	ids []uint64
	// listings has a digest of the files that each directory table was last refreshed with.
	listings map[*catalog.Object]xxh3.Uint128
}

// newWatcher returns the work that polls stages.
func (in *Instance) newWatcher() *stage.Watcher {
	w := &in.watched
	_, w.Manual = in.clock.(*clock.Manual)
	w.Watched, w.Poll, w.listings = func() []uint64 { return w.in(in.catalog.Snapshot()) }, in.poll, map[*catalog.Object]xxh3.Uint128{}
	return &w.Watcher
}

func (w *watchList) in(definitions *catalog.Snapshot) []uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.of == definitions {
		return w.ids
	}
	w.of, w.ids = definitions, nil
	for object := range definitions.All() {
		if object.Pipe != nil && object.Pipe.AutoIngest && !object.Pipe.Paused || object.Stage != nil && object.Stage.AutoRefresh {
			w.ids = append(w.ids, uint64(object.ID))
		}
	}
	maps.DeleteFunc(w.listings, func(object *catalog.Object, _ xxh3.Uint128) bool { return definitions.Get(object.ID) != object })
	return w.ids
}

func (w *watchList) hasListed(object *catalog.Object, digest xxh3.Uint128) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.listings[object] == digest
}

func (w *watchList) noteListing(object *catalog.Object, digest xxh3.Uint128) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listings[object] = digest
}

func (in *Instance) poll(ctx context.Context, id uint64) (busy bool, err error) {
	object := in.catalog.Snapshot().Get(catalog.ID(id))
	if object == nil {
		return false, nil
	}
	x, err := in.executionOf(ctx, object)
	if err != nil {
		return false, err
	}
	defer x.finish()
	if in.watched.Manual { // The lock's holder may be the session that is moving the clock.
		x.session.settings["LOCK_TIMEOUT"] = "0"
	}
	if object.Pipe == nil {
		return x.pollDirectory(object)
	}
	loads, err := x.runPipe(object, func(s *site, file stage.Info) bool { return in.watched.IsWhole(s.Store, file) }, false)
	return len(loads) > 0, err
}

// executionOf starts a statement of no user, with the rights of the owner of a pipe or stage. The caller finishes it.
func (in *Instance) executionOf(ctx context.Context, object *catalog.Object) (*execution, error) {
	stored := catalog.Context{TimeZone: "UTC"}
	if object.Pipe != nil {
		stored = object.Pipe.Context
	}
	stored = in.catalog.Snapshot().ContextOf(object, stored)
	zone, err := datetime.LoadZone(stored.TimeZone)
	if err != nil {
		return nil, err
	}
	session := &Session{
		instance: in, user: "SYSTEM", role: object.Owner, owner: object.Owner, database: stored.Database, schema: stored.Schema,
		settings: settings{"TIMEZONE": stored.TimeZone}, zone: zone,
	}
	x := &execution{instance: in, session: session, env: session.newEnv()}
	x.ctx, x.cancel = session.statementContext(ctx)
	x.pin()
	return x, nil
}
