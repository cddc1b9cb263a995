// Package stream reads the change log for people: streams, CHANGES and time travel. It is implementation.
//
// Versions are those of the whole database, so one of them fixes every table. A Moment is a
// version as SQL names it. An Offset is the version up to which a stream has been consumed.
// A Source is a table or view whose rows have ids, and Changes are its rows that differ
// between two versions, with the three METADATA$ columns.
//
// Nothing is stored here but offsets: all rows come from the log that refreshes read.
// Names, rights, locks and transactions belong to package statement.
package stream
