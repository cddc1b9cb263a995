package metadata

import (
	"cmp"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
)

// HasHistory reports whether the listing has the form SHOW ... HISTORY.
func (l Listing) HasHistory() bool {
	return l.rows == nil && slices.Contains([]catalog.Kind{catalog.KindDatabase, catalog.KindSchema, catalog.KindTable}, l.Kinds[0])
}

// WithHistory returns the listing with the dropped objects that UNDROP can reach at a time.
func (l Listing) WithHistory(now time.Time) Listing {
	l.Headings, l.historyAt = l.Headings+", dropped_on TIMESTAMP", now
	return l
}

// withDropped adds the dropped objects of a listing within scope, each after those of its name that are newer.
func (in *Inspector) withDropped(objects []*catalog.Object, list Listing, scope *catalog.Object) []*catalog.Object {
	var dropped []*catalog.Object
	for object := range in.Catalog.Dropped() {
		parent := in.Catalog.Get(object.Parent)
		reachable := (parent != nil || object.Parent == catalog.Account) && list.historyAt.Before(object.Dropped.Until)
		if reachable && in.Catalog.Shows(object) && (scope == nil || parent != nil && (parent.ID == scope.ID || parent.Parent == scope.ID)) {
			dropped = append(dropped, object)
		}
	}
	slices.SortFunc(dropped, func(a, b *catalog.Object) int { return cmp.Compare(b.Dropped.Number, a.Dropped.Number) })
	objects = append(objects, dropped...)
	slices.SortStableFunc(objects, func(a, b *catalog.Object) int { return slices.Compare(in.Catalog.Path(a), in.Catalog.Path(b)) })
	return objects
}
