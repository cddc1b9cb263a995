package refresh

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/storage"
)

const (
	// HistoryAge is how far back monitoring looks, and how long the history of a dropped table is kept.
	HistoryAge = 7 * 24 * time.Hour
	// revisionLimit is the number of revisions kept for each table.
	revisionLimit = 100
)

// Revision is a dynamic table's place in the graph, from one change of it to the
// next. It is stored as JSON, so the names of its fields are part of the format.
type Revision struct {
	Table catalog.ID
	// Number counts the table's revisions, from 1.
	Number uint64
	// To is zero while the revision is current.
	From, To time.Time `json:",omitzero"`

	// Path is the qualified name.
	Path      []string
	Query     string
	Inputs    []Input
	TargetLag catalog.Lag `json:",omitzero"`
	Warehouse string      `json:",omitzero"`
	// InitializationWarehouse, if set, takes its place in the first refresh and in reinitializations.
	InitializationWarehouse string `json:",omitzero"`
	// Suspension may be inherited. ResumedOn is when the last one ended.
	Suspension lag.Suspension `json:",omitzero"`
	ResumedOn  time.Time      `json:",omitzero"`
}

// Input is a table or view that a dynamic table reads.
type Input struct {
	ID catalog.ID
	// Name is qualified.
	Name     string
	Kind     catalog.Kind
	Boundary bool `json:",omitzero"`
}

// Review looks at the outcome of an edit of the catalog, inside its commit. It
// fails if a target lag breaks the rule, and makes tx record the changes of the graph.
func (r *Refresher) Review(tx *storage.Tx, draft *catalog.Snapshot) error {
	before, after := r.topologyOf(r.options.Catalog.Snapshot()), r.newTopology(draft.For(0))
	if err := after.checkLags(before); err != nil {
		return err
	}
	snapshot := r.store.Snapshot()
	defer snapshot.Close()
	var err error
	for i, n := range after.order {
		old := before.nodes[n.table.ID]
		if old == nil || n.err != nil || old.plan != n.plan || before.suspensions[old.position] != after.suspensions[i] {
			err = errors.Join(err, r.revise(tx, snapshot, n.table.ID, after.revisionOf(n)))
		}
	}
	for _, n := range before.order {
		if after.nodes[n.table.ID] == nil {
			r.plans.remove(n.table.ID)
			err = errors.Join(err, r.revise(tx, snapshot, n.table.ID, nil))
		}
	}
	return err
}

func (t *topology) revisionOf(n *node) *Revision {
	dynamic := n.table.Dynamic
	revision := &Revision{
		Table: n.table.ID, Path: t.definitions.Path(n.table), Query: dynamic.Query,
		TargetLag: dynamic.TargetLag, Warehouse: dynamic.Warehouse, Suspension: t.suspensions[n.position],
		InitializationWarehouse: dynamic.InitializationWarehouse,
	}
	if n.plan == nil {
		return revision
	}
	revision.Inputs = []Input{}
	for _, dependency := range n.plan.Dependencies {
		if source := t.definitions.Get(catalog.ID(dependency.ID)); source != nil && source.Routine == nil {
			revision.Inputs = append(revision.Inputs, Input{source.ID, t.definitions.QualifiedName(source), source.Kind, dependency.Boundary})
		}
	}
	return revision
}

// revise ends a table's current revision and begins the next, unless they are alike. A dropped table has no next.
func (r *Refresher) revise(tx *storage.Tx, snapshot *storage.Snapshot, table catalog.ID, next *Revision) error {
	revisions, err := Revisions(snapshot, table)
	if err != nil {
		return err
	}
	var last Revision
	if len(revisions) > 0 {
		last = revisions[len(revisions)-1]
	}
	if next != nil && next.Inputs == nil {
		next.Inputs = last.Inputs // The query does not bind at present.
	}
	now := r.store.Time()
	if last.Number > 0 && last.To.IsZero() {
		if next != nil && last.alike(next) {
			return nil
		}
		last.To = now
		err = encode(tx, storage.GraphRecord, revisionKey(table, last.Number), last)
	}
	if next == nil {
		return err
	}
	next.Number, next.From, next.ResumedOn = last.Number+1, now, last.ResumedOn
	if next.Suspension.Active() && !last.Suspension.Active() {
		next.ResumedOn = now
	}
	if len(revisions) >= revisionLimit {
		tx.SetRecord(storage.GraphRecord, revisionKey(table, revisions[0].Number), nil)
	}
	return errors.Join(err, encode(tx, storage.GraphRecord, revisionKey(table, next.Number), next))
}

func (v *Revision) alike(other *Revision) bool {
	return slices.Equal(v.Path, other.Path) && slices.Equal(v.Inputs, other.Inputs) && v.Query == other.Query && v.TargetLag == other.TargetLag &&
		v.Warehouse == other.Warehouse && v.InitializationWarehouse == other.InitializationWarehouse && v.Suspension.Code() == other.Suspension.Code()
}

func revisionKey(table catalog.ID, number uint64) []byte {
	return binary.BigEndian.AppendUint64(recordKey(table), number)
}

// Revisions returns the last revisions of a table, oldest first.
func Revisions(snapshot *storage.Snapshot, table catalog.ID) ([]Revision, error) {
	tables, err := revisionsUnder(snapshot, recordKey(table))
	return slices.Concat(tables...), err
}

// AllRevisions returns the Revisions of each dynamic table, dropped ones included.
func AllRevisions(snapshot *storage.Snapshot) ([][]Revision, error) {
	return revisionsUnder(snapshot, nil)
}

func revisionsUnder(snapshot *storage.Snapshot, prefix []byte) (tables [][]Revision, err error) {
	err = snapshot.Records(storage.GraphRecord, prefix, func(_, saved []byte) error {
		var revision Revision
		err := decode(saved, &revision)
		if len(tables) == 0 || tables[len(tables)-1][0].Table != revision.Table {
			tables = append(tables, nil)
		}
		tables[len(tables)-1] = append(tables[len(tables)-1], revision)
		return err
	})
	return tables, err
}

// trimHistory discards what is known of the tables that were dropped long ago.
func (r *Refresher) trimHistory(ctx context.Context, now time.Time) error {
	snapshot, tx := r.store.Snapshot(), r.store.Begin()
	defer snapshot.Close()
	defer tx.Rollback()
	tables, err := AllRevisions(snapshot)
	if err != nil {
		return err
	}
	for _, revisions := range tables {
		last := revisions[len(revisions)-1]
		// A table that is still stored may yet come back.
		if _, stored := snapshot.Table(uint64(last.Table)); !stored && now.Sub(last.To) > HistoryAge {
			tx.DeleteRecords(storage.GraphRecord, recordKey(last.Table))
			tx.DeleteRecords(storage.HistoryRecord, recordKey(last.Table))
		}
	}
	return tx.CommitUnsynced(ctx)
}
