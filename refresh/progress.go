package refresh

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// Progress is how far a dynamic table has come. It is stored as JSON, so the names of its fields are part of the format.
type Progress struct {
	DataTimestamp time.Time
	Frontier      Frontier
	// Fingerprint identifies the plan that made the rows and the state.
	Fingerprint string
	Region      RegionProgress `json:",omitzero"`
	Selection   *Selection     `json:",omitzero"`
	// Cloned says that the rows were copied from another table, and have no state yet.
	Cloned bool `json:",omitzero"`
}

// Frontier holds the version consumed of each source, by id. A view is there with version 0.
type Frontier map[uint64]storage.Version

// lower moves a source back to a version, or adds it there.
func (f Frontier) lower(source uint64, version storage.Version) {
	if least, seen := f[source]; !seen || version < least {
		f[source] = version
	}
}

func recordKey(table catalog.ID) []byte { return binary.BigEndian.AppendUint64(nil, uint64(table)) }

// ProgressOf returns a dynamic table's progress, which it has once it is initialized.
func ProgressOf(snapshot *storage.Snapshot, table catalog.ID) (progress Progress, initialized bool, err error) {
	if initialized, err = load(snapshot, storage.ProgressRecord, recordKey(table), &progress); !initialized {
		return progress, false, err
	}
	rest, err := restOf(snapshot, table)
	if rest.Period != 0 {
		progress.DataTimestamp = rest.Last
	}
	if !rest.RegionClock.IsZero() {
		progress.Region.Clock = rest.RegionClock
	}
	return progress, err == nil, err
}

func initializedProgress(snapshot *storage.Snapshot, table *catalog.Object) (Progress, error) {
	progress, initialized, err := ProgressOf(snapshot, table.ID)
	if err == nil && !initialized {
		err = sqlerr.New(sqlerr.Invalid, "dynamic table %s is not initialized; refresh it first", table.Name)
	}
	return progress, err
}

func (p Progress) save(tx *storage.Tx, table catalog.ID) error {
	return encode(tx, storage.ProgressRecord, recordKey(table), p)
}

func encode(tx *storage.Tx, kind storage.RecordKind, key []byte, value any) error {
	saved, err := json.Marshal(value)
	if err == nil {
		tx.SetRecord(kind, key, saved)
	}
	return err
}

func decode(saved []byte, value any) error {
	if err := json.Unmarshal(saved, value); err != nil {
		return sqlerr.New(sqlerr.Corrupt, "the database is damaged: reading a %T: %w", value, err)
	}
	return nil
}
