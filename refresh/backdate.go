package refresh

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// label marks the commit of a refresh in its table's log.
func (r *Record) label() uint32 { return uint32(r.ID) }

// Backdate follows a Clone from a snapshot that was rewound to a version. It gives the
// clone the last data timestamp at which the source still had the rows of that version.
func Backdate(tx *storage.Tx, snapshot *storage.Snapshot, source, clone *catalog.Object, version storage.Version) error {
	since := storage.Interval{From: version, To: snapshot.Version()}
	next, err := snapshot.FindCommit(uint64(source.ID), since, func(storage.Commit) bool { return true })
	if next == nil {
		return err
	}
	records, err := History(snapshot, source.ID)
	if err != nil {
		return err
	}
	progress, err := initializedProgress(snapshot, source)
	if err != nil {
		return err
	}
	// The records are newest first.
	earlier := records[:0]
	if i := slices.IndexFunc(records, func(r Record) bool { return r.ID != 0 && r.label() == next.Label }); i >= 0 {
		earlier = records[i+1:]
	}
	last := slices.IndexFunc(earlier, func(r Record) bool { return r.State == Succeeded })
	if last < 0 || source.Dynamic.ImmutableWhere != "" {
		why := "its history has no refresh from then"
		if source.Dynamic.ImmutableWhere != "" {
			why = "which rows were frozen then is not recorded"
		}
		return sqlerr.New(sqlerr.Unsupported, "cannot clone dynamic table %s as it was at that time: %s; CREATE TABLE ... CLONE gives its rows", source.Name, why)
	}
	progress.DataTimestamp, progress.Cloned = earlier[last].DataTimestamp, true
	return progress.save(tx, clone.ID)
}
