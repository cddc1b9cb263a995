package task

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

const (
	// HistoryLimit is the number of runs kept for each task. As many skipped ones are kept beside them.
	HistoryLimit = 1000
	// HistoryAge is how long a record is kept.
	HistoryAge = 7 * 24 * time.Hour

	maxUnsaved = 500
	sweepEvery = 24 * time.Hour
)

// State is where a run stands.
type State string

// The states. Scheduled and Executing are never stored.
const (
	Scheduled     State = "SCHEDULED"
	Executing     State = "EXECUTING"
	Succeeded     State = "SUCCEEDED"
	Failed        State = "FAILED"
	AutoSuspended State = "FAILED_AND_AUTO_SUSPENDED"
	Cancelled     State = "CANCELLED"
	Skipped       State = "SKIPPED"
)

// Cause is what started a run of a graph.
type Cause string

// The causes.
const (
	BySchedule       Cause = "SCHEDULE"
	ByTrigger        Cause = "TRIGGER"
	ByExecuteTask    Cause = "EXECUTE_TASK"
	ByManualRetry    Cause = "MANUAL RETRY"
	ByAutomaticRetry Cause = "AUTOMATIC RETRY"
)

// GraphRun is what the records of one attempt at a graph share.
type GraphRun struct {
	Root catalog.ID
	// Group names the run, and Due is when the root was due. A retry keeps both.
	Group   string `json:",omitzero"`
	Due     time.Time
	Cause   Cause
	Attempt int
	Config  string `json:",omitzero"`
	// Version is when a task of the graph was last altered.
	Version time.Time `json:",omitzero"`
}

// Record describes one run of one task. It is stored as JSON, so the names of its fields are part of the format.
type Record struct {
	GraphRun
	Task                   catalog.ID
	Name, Database, Schema string
	Body, When             string `json:",omitzero"`
	State                  State
	// Number counts the task's records from 1, the skipped ones apart.
	Number int64

	Scheduled, Start, End, NextDue time.Time `json:",omitzero"`

	QueryID       string  `json:",omitzero"`
	Code, Message string  `json:",omitzero"`
	ReturnValue   *string `json:",omitzero"`
}

// HasFailed reports whether the run ended in an error or a timeout.
func (r *Record) HasFailed() bool { return r.State == Failed || r.State == AutoSuspended }

// ring returns the prefix of the keys that a record takes turns with. Skips have their own, and so push out no run.
func (r *Record) ring() []byte {
	prefix := binary.BigEndian.AppendUint64(nil, uint64(r.Task))
	if r.State == Skipped {
		return append(prefix, 's')
	}
	return append(prefix, 'r')
}

func (r *Record) key() string {
	return string(binary.BigEndian.AppendUint16(r.ring(), uint16(r.Number%HistoryLimit)))
}

// history stores records. A skip waits in memory for the next commit, so that an idle task does not touch the disk.
type history struct {
	store *storage.Store

	mu      sync.Mutex
	counts  map[string]int64 // by ring
	unsaved map[string]Record
	swept   time.Time
}

// save adds a record and numbers it, or replaces the one that has its number.
func (h *history) save(record *Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ring := string(record.ring()); record.Number == 0 {
		if h.counts[ring] == 0 {
			if err := h.stored(record.ring(), func(r Record) { h.counts[ring] = max(h.counts[ring], r.Number) }); err != nil {
				return err
			}
		}
		h.counts[ring]++
		record.Number = h.counts[ring]
	}
	h.unsaved[record.key()] = *record
	if record.State == Skipped && len(h.unsaved) < maxUnsaved {
		return nil
	}
	return h.commit()
}

func (h *history) flush() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.unsaved) == 0 {
		return nil
	}
	return h.commit()
}

func (h *history) commit() error {
	tx := h.store.Begin()
	defer tx.Rollback()
	if now := h.store.Time(); now.Sub(h.swept) >= sweepEvery {
		h.swept = now
		err := h.stored(nil, func(old Record) {
			if now.Sub(old.End) > HistoryAge {
				tx.SetRecord(storage.TaskRecord, []byte(old.key()), nil)
			}
		})
		if err != nil {
			return err
		}
	}
	for key, record := range h.unsaved {
		value, err := json.Marshal(record)
		if err != nil {
			return err
		}
		tx.SetRecord(storage.TaskRecord, []byte(key), value)
	}
	err := tx.Commit(context.Background())
	if err == nil {
		clear(h.unsaved)
	}
	return err
}

func (h *history) stored(prefix []byte, visit func(Record)) error {
	snapshot := h.store.Snapshot()
	defer snapshot.Close()
	return snapshot.Records(storage.TaskRecord, prefix, func(key, value []byte) error {
		var record Record
		if err := json.Unmarshal(value, &record); err != nil {
			return sqlerr.New(sqlerr.Corrupt, "the task history record %x is damaged: %w", key, err)
		}
		visit(record)
		return nil
	})
}

// all returns every record, in no order.
func (h *history) all() ([]Record, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	records := slices.Collect(maps.Values(h.unsaved))
	err := h.stored(nil, func(record Record) {
		if _, replaced := h.unsaved[record.key()]; !replaced {
			records = append(records, record)
		}
	})
	return records, err
}

// UUID spells the id of a task as SHOW TASKS and TASK_HISTORY do.
func UUID(id catalog.ID) string {
	return fmt.Sprintf("00000000-0000-0000-%04x-%012x", uint64(id)>>48, uint64(id)&(1<<48-1))
}
