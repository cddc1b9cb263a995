package expr

import "time"

// Env is what an expression may read beside its columns. It must not change
// while a kernel compiled with it is in use. A nil *Env reads as the zero Env.
type Env struct {
	// Now is the time of the statement, or the data timestamp of a refresh.
	Now time.Time
	// Zone is the session's time zone. Nil means UTC.
	Zone *time.Location

	// The session's context. An empty one reads as NULL.
	Database, Schema, User, Role, Warehouse, Session string
}

// Location returns the session's time zone, never nil.
func (e *Env) Location() *time.Location {
	if e == nil || e.Zone == nil {
		return time.UTC
	}
	return e.Zone
}
