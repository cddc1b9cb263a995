// Package lag decides when dynamic tables refresh. It is implementation, not supported API.
//
// A table's lag is the age of its data timestamp. It peaks just before a refresh
// ends, at the table's period plus the time that it and its upstreams take.
//
// A period is 48 seconds times a power of two, and a tick is a whole number of
// periods since 1970. No table's period is shorter than an upstream's, so each of
// its ticks is a tick of all its upstreams, and they share the data timestamp.
//
// Everything here is a pure function of a Graph and a time. Package refresh
// builds the graph, measures the refreshes and runs them.
package lag
