package storage

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// health is Pebble's logger and listener, and knows whether the store has halted.
// After a failed write, what is on the disk is not known, so nothing more is written.
type health struct {
	logger  *slog.Logger
	failure atomic.Pointer[error]
	// stalled says that a commit waits for a flush or a compaction.
	stalled atomic.Bool
	// obstacle is the last failure of the work in the background, which may keep it from ever catching up.
	obstacle atomic.Pointer[error]
	// damaged has the paths of the files that have been reported.
	damaged sync.Map
}

func (h *health) Infof(format string, args ...any) { h.logger.Debug(fmt.Sprintf(format, args...)) }

func (h *health) Errorf(format string, args ...any) { h.logger.Error(fmt.Sprintf(format, args...)) }

func (h *health) Fatalf(format string, args ...any) { _ = h.haltOn(fmt.Errorf(format, args...)) }

func (h *health) listener() *pebble.EventListener {
	return &pebble.EventListener{
		DataCorruption:  h.noteDamage, // The default would exit.
		WriteStallBegin: func(pebble.WriteStallBeginInfo) { h.stalled.Store(true) },
		WriteStallEnd:   func() { h.stalled.Store(false) },
		BackgroundError: func(err error) {
			if h.obstacle.Store(new(describe(err))); !h.halted() && !pebble.IsCorruptionError(err) {
				h.logger.Error("cannot reorganize the database's files", "error", err)
			}
		},
	}
}

// noteDamage only takes note, since the read that met the damage returns it as an error.
func (h *health) noteDamage(info pebble.DataCorruptionInfo) {
	if _, known := h.damaged.LoadOrStore(info.Path, nil); known {
		time.Sleep(10 * time.Millisecond) // Pebble's background work tries again without a pause.
		return
	}
	h.logger.Error("a file is damaged", "path", info.Path, "error", info.Details.Error())
}

// haltOn returns cause, and halts the store unless that is nil.
func (h *health) haltOn(cause error) error {
	if cause != nil && h.failure.CompareAndSwap(nil, new(fmt.Errorf("the database cannot be written until it is reopened: %w", cause))) {
		h.logger.Error("the database cannot be written until it is reopened", "error", cause)
	}
	return cause
}

func (h *health) halted() bool { return h.failure.Load() != nil }

func (h *health) err() error {
	if failure := h.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// explain returns what halted the store, since anything may follow from that, and otherwise err.
func (h *health) explain(err error) error { return cmp.Or(errors.Unwrap(h.err()), describe(err)) }

// guard makes a call that writes, and returns its failure however Pebble reports it.
func (h *health) guard(write func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Fatalf("%v", cause)
		}
		if h.halted() {
			err = h.err()
		}
	}()
	return describe(write())
}
