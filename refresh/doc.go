// Package refresh brings dynamic tables up to date. It is implementation, not supported API.
//
// A refresh runs one step of a table's plan. Its rows, log, operator state,
// Progress and history Record are one commit, so a refresh that fails changes
// nothing but the history.
//
// A graph is some tables and everything upstream of them. A round gives it one data
// timestamp and refreshes it upstream first. Base tables are read in the timestamp's
// snapshot, and dynamic tables in snapshots of how their own refresh has just left them.
//
// A table's frontier is the version that it has consumed of each source. Its
// next change is what the sources' logs hold beyond that.
//
// The Scheduler starts rounds at the ticks that package lag chooses, and lets idle
// tables rest instead. What a plan computes is for incremental.
package refresh
