// Package immutable plans around the immutable region of a dynamic table. It is
// implementation, not supported API.
//
// A row is frozen if the region's predicate P is true for it, and active
// otherwise. A refresh keeps this invariant:
//
//	new contents = stored rows that are frozen + query rows that are active
//
// The clock that P reads is the region's own. It follows the data timestamp, one
// refresh behind, so that a row gets its last update before it freezes. It waits
// where the calendar would make the region shrink, so a frozen row stays frozen.
//
// Package refresh stores that clock, and runs the plans.
package immutable
