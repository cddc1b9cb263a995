package stream

import (
	"fmt"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/storage"
)

// Status is where a stream stands in one snapshot.
type Status struct {
	// From is the version that its changes start after.
	From storage.Version
	// Tables are the stored tables under it.
	Tables     []*catalog.Object
	StaleAfter time.Time
	// Stale is why the stream cannot be read, or "". Broken says that this is for the loss of a source.
	Stale  string
	Broken bool
}

// StatusOf judges a stream with a given offset.
func StatusOf(definitions *catalog.Snapshot, snapshot *storage.Snapshot, stream *catalog.Stream, offset Offset, now time.Time) Status {
	status := Status{From: offset.Version}
	for _, id := range stream.Reads {
		source := definitions.Get(id)
		if source == nil {
			status.Stale, status.Broken = "its source, or a table or view under it, was dropped or replaced", true
			continue
		}
		info, stored := snapshot.Table(uint64(id))
		if !stored {
			continue
		}
		// A stream that was cloned together with its tables starts when they do.
		status.From, status.Tables = max(status.From, info.Created), append(status.Tables, source)
		if until := offset.Time.AddDate(0, 0, definitions.ExtendedRetention(source)); status.StaleAfter.IsZero() || until.Before(status.StaleAfter) {
			status.StaleAfter = until
		}
	}
	for _, table := range status.Tables {
		info, _ := snapshot.Table(uint64(table.ID))
		if status.Stale == "" && (status.From < info.LogStart || now.After(offset.Time.AddDate(0, 0, definitions.ExtendedRetention(table)))) {
			status.Stale = fmt.Sprintf("it was last consumed at %s, and %s %s no longer keeps its changes since then (see %s)",
				formatTime(offset.Time), table.Kind, table.Name, catalog.ExtensionDays)
		}
	}
	return status
}

// HasData reports whether a stream may have rows up to a version. It reads no row.
func (s Status) HasData(snapshot *storage.Snapshot, to storage.Version, mode Mode) (bool, error) {
	for _, table := range s.Tables {
		in := storage.Interval{From: s.From, To: to}
		commit, err := snapshot.FindCommit(uint64(table.ID), in, func(c storage.Commit) bool { return mode != AppendOnly || c.Inserted > 0 })
		if info, _ := snapshot.Table(uint64(table.ID)); err != nil || commit != nil || mode == InitialRows && info.Rows > 0 {
			return true, err
		}
	}
	return false, nil
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000 UTC") }
