// Package refresh brings dynamic tables up to date. It is implementation, not supported API.
//
// A refresh runs one step of a table's plan. Its rows, log, operator state,
// Progress and history Record are one commit, so a refresh that fails changes
// nothing but the history.
//
// A graph is some tables and everything upstream of them. It is locked, given one
// data timestamp, and refreshed upstream first. Base tables are read in the
// timestamp's snapshot, and dynamic tables as their own refresh has just left them.
//
// A table's frontier is the version that it has consumed of each source. Its
// next change is what the sources' logs hold beyond that.
//
// When to refresh is decided by the caller, and what a plan computes by incremental.
package refresh
