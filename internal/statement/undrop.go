package statement

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/refresh"
)

// restorableKinds are those that UNDROP takes.
var restorableKinds = []catalog.Kind{catalog.KindDatabase, catalog.KindSchema, catalog.KindTable, catalog.KindDynamicTable}

// discard drops an object. One that UNDROP could bring back is kept, with all that is in it, for its retention time.
func (x *execution) discard(edit *catalog.Edit, object *catalog.Object) {
	days := refresh.RetentionDays(edit.Snapshot, object)
	if days == 0 || !slices.Contains(restorableKinds, object.Kind) {
		edit.Drop(object.ID)
		return
	}
	now := x.env.Now.UTC()
	edit.Retire(object.ID, catalog.Drop{Number: x.instance.catalog.NewID(), On: now, Until: now.AddDate(0, 0, days)})
}

func (x *execution) undrop(statement *syntax.Undrop) (*Result, error) {
	kind := catalogKind(statement.Kind)
	if !slices.Contains(restorableKinds, kind) {
		return nil, sqlerr.At(statement.Pos(), sqlerr.Unsupported, "UNDROP of a %s is not supported", kind)
	}
	parent, name, err := x.place(kind, statement.Name)
	if err != nil {
		return nil, err
	}
	err = x.commitEdit(func(edit *catalog.Edit) error {
		if holder := edit.Lookup(parent, kind, name); holder != nil {
			return sqlerr.New(sqlerr.Exists, "%s %s already exists; rename it before UNDROP", holder.Kind, name)
		}
		dropped := edit.LastDropped(parent, kind, name, x.env.Now)
		if dropped == nil {
			return sqlerr.New(sqlerr.NotFound, "a dropped %s %s does not exist: there was none, or it was purged after its retention time", kind, name)
		}
		if err := edit.Restore(dropped); err != nil {
			return err
		}
		return x.instance.checkAcyclic(edit.Snapshot, edit.Get(dropped.ID))
	})
	if err != nil {
		return nil, sqlerr.Locate(err, statement.Name.Pos())
	}
	return status("%s%s %s successfully restored.", strings.ToUpper(string(kind[:1])), kind[1:], name), nil
}

// purger is the agenda's work of freeing dropped objects when their retention time ends.
type purger struct {
	instance *Instance
	// due is the first such end under the definitions seen, or zero.
	seen *catalog.Snapshot
	due  time.Time
}

func (p *purger) firstDue() time.Time {
	if definitions := p.instance.catalog.Snapshot(); definitions != p.seen {
		p.seen, p.due = definitions, time.Time{}
		for object := range definitions.Dropped() {
			if until := object.Dropped.Until; p.due.IsZero() || until.Before(p.due) {
				p.due = until
			}
		}
	}
	return p.due
}

// Next implements agenda.Source.
func (p *purger) Next(after time.Time) time.Time {
	if due := p.firstDue(); due.After(after) {
		return due
	}
	return time.Time{}
}

// Run implements agenda.Source.
func (p *purger) Run(_ context.Context, _, now time.Time) error {
	if due := p.firstDue(); due.IsZero() || due.After(now) {
		return nil
	}
	return p.instance.editCatalog(func(edit *catalog.Edit) error {
		edit.Purge(now)
		return nil
	})
}

// Wait implements agenda.Source.
func (*purger) Wait() {}
