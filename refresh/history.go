package refresh

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/storage"
)

// HistoryLimit is the number of records kept for each table.
const HistoryLimit = 1000

// State is how a refresh ended.
type State string

// The states.
const (
	Succeeded      State = "SUCCEEDED"
	Failed         State = "FAILED"
	Cancelled      State = "CANCELLED"
	UpstreamFailed State = "UPSTREAM_FAILED"
)

// Action is what a refresh did, or set out to do.
type Action string

// The actions. A table's first refresh has the action of its mode.
const (
	NoData       Action = "NO_DATA"
	Incremental  Action = "INCREMENTAL"
	Full         Action = "FULL"
	Reinitialize Action = "REINITIALIZE"
)

// Trigger is what started a refresh. Upstream tables share the trigger of the one that was asked for.
type Trigger string

// The triggers.
const (
	Creation Trigger = "CREATION"
	Manual   Trigger = "MANUAL"
)

// Record describes one refresh. It is stored as JSON, so the names of its fields are part of the format.
type Record struct {
	Table catalog.ID
	// Number counts the table's refreshes, from 1.
	Number  int64
	State   State
	Action  Action `json:",omitzero"`
	Trigger Trigger
	// Message is the error of a refresh that did not succeed.
	Message      string `json:",omitzero"`
	ReinitReason string `json:",omitzero"`

	DataTimestamp, Start, End time.Time
	// Compilation and Execution are real time, even under a manual clock. Execution ends before the sync.
	Compilation, Execution time.Duration
	// RowsRead counts rows from the sources. An updated row is both inserted and deleted.
	RowsRead, Inserted, Deleted int64 `json:",omitzero"`
	// Operators is not stored.
	Operators []incremental.OperatorStats `json:"-"`
}

// A table's history is a ring of slots, each keyed by the table and the slot's
// number. The table's key alone holds the number of the last record.
func (s *step) addToHistory(tx *storage.Tx) error {
	key := recordKey(s.record.Table)
	var last int64
	saved, err := s.latest.Record(storage.HistoryRecord, key)
	if saved != nil {
		err = decode(saved, &last)
	}
	if err != nil {
		return err
	}
	s.record.Number, s.record.End, s.record.Execution = last+1, s.refresher.store.Time(), time.Since(s.started)
	slot := binary.BigEndian.AppendUint32(slices.Clip(key), uint32(last%HistoryLimit))
	return errors.Join(encode(tx, storage.HistoryRecord, key, s.record.Number), encode(tx, storage.HistoryRecord, slot, s.record))
}

// History returns the records of a table's last refreshes, newest first.
func History(snapshot *storage.Snapshot, table catalog.ID) ([]Record, error) {
	var records []Record
	prefix := recordKey(table)
	err := snapshot.Records(storage.HistoryRecord, prefix, func(key, saved []byte) error {
		if len(key) == len(prefix) {
			return nil
		}
		records = append(records, Record{})
		return decode(saved, &records[len(records)-1])
	})
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(b.Number, a.Number) })
	return records, err
}
