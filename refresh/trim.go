package refresh

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/dyntab/dyntab/storage"
)

const trimInterval = 10 * time.Minute

// TrimLogs discards the changes that are past their table's retention, except
// those that a dynamic table, a stream or a Hold has yet to consume, which are kept for
// MAX_DATA_EXTENSION_TIME_IN_DAYS. Call it after any write: it works only every few minutes, and logs its failures.
func (r *Refresher) TrimLogs(ctx context.Context) {
	now, due := r.options.Clock.Now(), r.nextTrim.Load()
	if now.Unix() < due || !r.nextTrim.CompareAndSwap(due, now.Add(trimInterval).Unix()) {
		return
	}
	if err := errors.Join(r.trimLogs(ctx, now), r.trimHistory(ctx, now)); err != nil && ctx.Err() == nil {
		r.options.Logger.Error("cannot trim the change logs", "error", err)
	}
}

func (r *Refresher) trimLogs(ctx context.Context, now time.Time) error {
	var snapshot *storage.Snapshot
	definitions := r.options.Catalog.Pin(func() { snapshot = r.store.Snapshot() })
	defer snapshot.Close()
	consumed, err := slowestFrontier(snapshot)
	if err != nil {
		return err
	}
	r.lowerToHolds(consumed)
	if r.options.Consumed != nil {
		others, err := r.options.Consumed(definitions, snapshot)
		if err != nil {
			return err
		}
		for source, version := range others {
			consumed.lower(source, version)
		}
	}
	for table := range definitions.All() {
		if _, stored := snapshot.Table(uint64(table.ID)); !stored {
			continue
		}
		version, held := consumed[uint64(table.ID)]
		if !held {
			version = math.MaxUint64
		}
		retention, extension := definitions.Retention(table), definitions.ExtendedRetention(table)
		if err := r.store.TrimLog(ctx, uint64(table.ID), version, now.AddDate(0, 0, -retention), now.AddDate(0, 0, -extension)); err != nil {
			return err
		}
	}
	return nil
}

// slowestFrontier returns the least version that any dynamic table has consumed of each source.
func slowestFrontier(snapshot *storage.Snapshot) (Frontier, error) {
	slowest := Frontier{}
	err := snapshot.Records(storage.ProgressRecord, nil, func(_, saved []byte) error {
		var progress Progress
		err := decode(saved, &progress)
		for source, version := range progress.Frontier {
			slowest.lower(source, version)
		}
		return err
	})
	return slowest, err
}
