// Package monitor gives the rows of the INFORMATION_SCHEMA functions on dynamic
// tables: their refreshes, their lag, and the changes of their graph.
//
// It reads the records and revisions that package refresh stores, and unfolds
// the runs of idle ticks in them only as far as a result needs.
//
// Evaluating the arguments and making the relation are for package statement.
package monitor
