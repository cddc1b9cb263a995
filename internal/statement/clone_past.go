package statement

import (
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/storage"
)

// rewindFor moves a statement that clones an object back to a moment, if one is written. The tables in the
// object get their rows from then, and what was made since is out of sight. Definitions stay as they are now.
func (x *execution) rewindFor(source *catalog.Object, written *syntax.Moment) error {
	if written == nil {
		return nil
	}
	if source.Table == nil && source.Kind != catalog.KindSchema && source.Kind != catalog.KindDatabase {
		return sqlerr.At(written.Pos(), sqlerr.Invalid, "a %s has no history to clone", source.Kind)
	}
	moment, err := x.writtenMoment(written)
	if err != nil {
		return err
	}
	if _, err := x.history().Version(moment); err != nil {
		return sqlerr.Locate(err, written.Pos())
	}
	isLater := func(object *catalog.Object) bool { return !moment.Time.IsZero() && object.Created.After(moment.Time) }
	tables := []*catalog.Object{source}
	if source.Table == nil {
		if tables = x.catalog.For(0).Within(source.ID, catalog.KindTable); isLater(source) {
			return sqlerr.At(written.Pos(), sqlerr.Invalid, "time travel data is not available for %s %s: %s", source.Kind, source.Name, stream.ErrUnborn)
		}
	}
	var unborn []*catalog.Object
	x.rewound = map[uint64]storage.Version{}
	for _, table := range tables {
		if table.Table == nil {
			continue
		}
		switch version, err := x.history().Version(moment, table); {
		case err == nil:
			x.rewound[uint64(table.ID)] = version
		case errors.Is(err, stream.ErrUnborn) && table != source:
			unborn = append(unborn, table)
		default:
			return sqlerr.Locate(err, written.Pos())
		}
	}
	past, err := x.snapshot.Rewind(x.ctx, x.rewound)
	if err != nil {
		return err
	}
	x.snapshot.Close()
	present := x.catalog
	x.snapshot, x.catalog = past, present.Showing(func(object *catalog.Object) bool {
		inside := object.Parent == source.ID || object.Parent != catalog.Account && present.Get(object.Parent).Parent == source.ID
		return present.Shows(object) && (!inside || !isLater(object) && !slices.Contains(unborn, object))
	})
	return nil
}
