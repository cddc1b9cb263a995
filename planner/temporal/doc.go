// Package temporal plans for expressions that read the clock. It is
// implementation, not supported API.
//
// A bound is an expression that reads the clock and no column. A crossing is a
// comparison of a bound with a key, which reads columns and not the clock. Its
// truth for a row changes only when the bound passes the row's key, so those
// are the only rows that a refresh must look at again.
package temporal
