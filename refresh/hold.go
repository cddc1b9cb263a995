package refresh

import (
	"sync/atomic"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/storage"
)

// Hold keeps a table's changes after a version from being trimmed, as the frontier of a dynamic table does.
type Hold struct {
	refresher *Refresher
	table     uint64
	version   atomic.Uint64
}

// Hold starts a hold, which lasts until it is released or the database is closed.
func (r *Refresher) Hold(table catalog.ID, version storage.Version) *Hold {
	hold := &Hold{refresher: r, table: uint64(table)}
	hold.Advance(version)
	r.holds.Store(hold, nil)
	return hold
}

// Advance lets go of the changes up to a version.
func (h *Hold) Advance(version storage.Version) { h.version.Store(uint64(version)) }

// Release ends the hold.
func (h *Hold) Release() { h.refresher.holds.Delete(h) }

// lowerToHolds moves a frontier back to what the holds still need.
func (r *Refresher) lowerToHolds(consumed Frontier) {
	for key := range r.holds.Range {
		hold := key.(*Hold)
		consumed.lower(hold.table, storage.Version(hold.version.Load()))
	}
}
