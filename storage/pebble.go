package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func pebbleOptions(o Options, lock *pebble.Lock, h *health) *pebble.Options {
	options := &pebble.Options{
		FS:                 o.FS,
		Lock:               lock,
		Logger:             h,
		FormatMajorVersion: pebble.FormatValueSeparation,
		// Memtables take their memory out of the cache. What is left is for indexes and
		// small values, since blocks and pages have caches of their own.
		CacheSize:                   o.MemoryBudget / 9,
		MemTableSize:                uint64(min(o.MemoryBudget/32, 64<<20)),
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       100,
		EventListener: &pebble.EventListener{
			// The read that met the damage returns it as an error. The default would exit.
			DataCorruption: func(info pebble.DataCorruptionInfo) { h.Errorf("damaged file %s: %v", info.Path, info.Details) },
		},
	}
	// Blocks are packed already, and a scan would spend most of its time decompressing.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	return options
}

// health is Pebble's logger. Pebble reports a failed write of its log or manifest
// only by calling Fatalf. After that, what is on disk is not known, so nothing more is written.
type health struct {
	logger  *slog.Logger
	failure atomic.Pointer[error]
}

func (h *health) Infof(format string, args ...any) { h.logger.Debug(fmt.Sprintf(format, args...)) }

func (h *health) Errorf(format string, args ...any) { h.logger.Error(fmt.Sprintf(format, args...)) }

func (h *health) Fatalf(format string, args ...any) {
	h.Errorf(format, args...)
	h.failure.CompareAndSwap(nil, new(fmt.Errorf("the database cannot be written until it is reopened: "+format, args...)))
}

func (h *health) err() error {
	if failure := h.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// guard makes a call that writes, and returns its failure however Pebble reports it.
func (h *health) guard(write func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Fatalf("%v", cause)
		}
		if err == nil {
			err = h.err()
		}
	}()
	return write()
}

// describe gives an error from Pebble its kind.
func describe(err error) error {
	if err != nil && pebble.IsCorruptionError(err) {
		return sqlerr.New(sqlerr.Corrupt, "the database is damaged: %w", err)
	}
	return err
}

// get passes the value of key to use, if it has one. The bytes are valid only during the call.
func get(reader pebble.Reader, key []byte, use func(value []byte) error) (found bool, err error) {
	value, closer, err := reader.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, describe(err)
	}
	defer func() { _ = closer.Close() }() // It only unpins memory.
	return true, use(value)
}

// each passes the entries in a range to visit. The bytes are valid only during the call.
func each(reader pebble.Reader, keys keyRange, visit func(key, value []byte) error) (err error) {
	iter, err := reader.NewIter(&pebble.IterOptions{LowerBound: keys.low, UpperBound: keys.high})
	if err != nil {
		return describe(err)
	}
	defer func() {
		if closing := iter.Close(); err == nil {
			err = describe(closing)
		}
	}()
	for ok := iter.First(); ok; ok = iter.Next() {
		value, err := iter.ValueAndErr()
		if err != nil {
			return describe(err)
		}
		if err := visit(iter.Key(), value); err != nil {
			return err
		}
	}
	return nil
}
