package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/storage"
)

var commitTimeColumn = bind.PseudoColumn{
	Names:  []string{"METADATA$ROW_LAST_COMMIT_TIME"},
	Stored: bind.Column{ID: storage.CommitTime, Type: vector.TimestampLTZType},
}

// inheritRowTimestamps turns them on for a new table if the nearest container with a default says so.
func (x *execution) inheritRowTimestamps(object *catalog.Object) {
	if object.Kind != catalog.KindTable && object.Kind != catalog.KindDynamicTable {
		return
	}
	for container := x.catalog.Get(object.Parent); container != nil; container = x.catalog.Get(container.Parent) {
		if value, set := container.Properties[catalog.RowTimestampDefault]; set {
			object.Properties = map[string]string{catalog.RowTimestamp: value}
			return
		}
	}
}
