package stream

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// Offset is how far a stream has been consumed. It is stored as JSON, so the names of its fields are part of the format.
type Offset struct {
	Version storage.Version
	// Time is when the stream was last known to hold nothing older. Staleness counts from it.
	Time time.Time
	// Initial says that the rows as of Version are still to be consumed.
	Initial bool `json:",omitzero"`
}

func recordKey(stream catalog.ID) []byte { return binary.BigEndian.AppendUint64(nil, uint64(stream)) }

// Load returns a stream's offset. It is zero if the snapshot has no such stream.
func Load(snapshot *storage.Snapshot, stream catalog.ID) (offset Offset, err error) {
	saved, err := snapshot.Record(storage.OffsetRecord, recordKey(stream))
	if saved == nil {
		return offset, err
	}
	if err := json.Unmarshal(saved, &offset); err != nil {
		return offset, sqlerr.New(sqlerr.Corrupt, "the database is damaged: reading the offset of a stream: %w", err)
	}
	return offset, nil
}

// Save gives a stream this offset when tx commits.
func (o Offset) Save(tx *storage.Tx, stream catalog.ID) error {
	saved, err := json.Marshal(o)
	if err == nil {
		tx.SetRecord(storage.OffsetRecord, recordKey(stream), saved)
	}
	return err
}

// Forget deletes a stream's offset when tx commits.
func Forget(tx *storage.Tx, stream catalog.ID) {
	tx.SetRecord(storage.OffsetRecord, recordKey(stream), nil)
}

// Equal reports whether two offsets give a reader the same rows.
func (o Offset) Equal(other Offset) bool {
	return o.Version == other.Version && o.Initial == other.Initial
}

// After returns the offset once a reader has consumed all that it saw at a version and a time.
func (o Offset) After(version storage.Version, at time.Time) Offset {
	switch {
	case o.Initial:
		o.Initial = false
	case version >= o.Version:
		o.Version, o.Time = version, at
	}
	return o
}

// Slowest returns, for each table under a stream, the least version that one has consumed of it.
func Slowest(definitions *catalog.Snapshot, snapshot *storage.Snapshot) (map[uint64]storage.Version, error) {
	slowest := map[uint64]storage.Version{}
	for object := range definitions.All() {
		if object.Stream == nil {
			continue
		}
		offset, err := Load(snapshot, object.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range object.Stream.Reads {
			if least, seen := slowest[uint64(id)]; !seen || offset.Version < least {
				slowest[uint64(id)] = offset.Version
			}
		}
	}
	return slowest, nil
}
