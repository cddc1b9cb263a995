// Package datetime is the calendar behind dates, times and timestamps.
//
// A held value is the integer that a vector stores for one of those kinds (see
// vector.Kind). ToTime and FromTime convert it to and from time.Time, on which
// the rest of the package works: parsing, formatting and intervals. A DATE, a
// TIME and a TIMESTAMP_NTZ have no zone, so they are times in UTC whose wall
// clock is what counts.
//
// The zone database is embedded, so results do not depend on the host.
package datetime
