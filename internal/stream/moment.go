package stream

import (
	"errors"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// Moment is what AT, BEFORE or END names: a statement, the offset of a stream, or else a time.
type Moment struct {
	// Before leaves out what was committed by the statement, or at exactly the time.
	Before    bool
	Statement *StatementID
	Offset    *Offset
	Time      time.Time
}

// History is the past as one statement sees it.
type History struct {
	Definitions *catalog.Snapshot
	Snapshot    *storage.Snapshot
	Now         time.Time
}

// ErrUnborn is among the causes of asking for a table at a moment before it was made.
var ErrUnborn = errors.New("it did not exist yet")

// Version returns a version that shows some tables as they were at a moment.
func (h History) Version(m Moment, tables ...*catalog.Object) (latest storage.Version, err error) {
	if m.Time.After(h.Now) {
		return 0, sqlerr.New(sqlerr.Invalid, "future data is not yet available: %s is later than the current time", formatTime(m.Time))
	}
	for _, table := range tables {
		version, err := h.versionOf(m, table)
		if err != nil {
			return 0, err
		}
		latest = max(latest, version)
	}
	return latest, nil
}

func (h History) versionOf(m Moment, table *catalog.Object) (version storage.Version, err error) {
	id := uint64(table.ID)
	info, _ := h.Snapshot.Table(id)
	days := h.Definitions.Retention(table)
	// The log is trimmed lazily, and kept longer for slow readers, so it may reach past the retention time.
	horizon, retained := h.Now.AddDate(0, 0, -days), true
	switch {
	case m.Offset != nil:
		version = m.Offset.Version
	case m.Statement != nil:
		version, err = m.Statement.version(h.Snapshot, id, m.Before)
		if oldest, err := h.Snapshot.VersionAt(id, horizon); err == nil {
			retained = version >= oldest
		}
	case m.Before:
		version, err = h.Snapshot.VersionAt(id, m.Time.Add(-time.Nanosecond))
		retained = !m.Time.Before(horizon)
	case m.Time.Equal(h.Now):
		version = h.Snapshot.Version() // After a crash, commits may be stamped a little ahead of the clock.
	default:
		version, err = h.Snapshot.VersionAt(id, m.Time)
		retained = !m.Time.Before(horizon)
	}
	const unavailable = "time travel data is not available for %s %s: "
	switch {
	case err != nil && !errors.Is(err, storage.ErrExpired):
		return 0, err
	case version >= info.LogStart && retained:
		return version, nil
	case version < info.Created && (version != 0 || info.LogStart == info.Created || m.Time.Before(table.Created)):
		return 0, sqlerr.New(sqlerr.Invalid, unavailable+"%w at the requested time, which is before its creation", table.Kind, table.Name, ErrUnborn)
	default:
		return 0, sqlerr.New(sqlerr.Invalid, unavailable+"the requested time is beyond its retention period (%s = %d)",
			table.Kind, table.Name, catalog.RetentionDays, days)
	}
}
