// Package library defines the built-in scalar and table functions, as Snowflake has them.
//
// Each file holds one family, and has one function that adds it to an expr.Library.
// Most are plain Go functions declared with the helpers of typed, so a NULL
// argument gives NULL without reaching them.
//
// A function's results may be stored in a dynamic table, so they must not depend
// on the host, and its class must say everything else that they depend on.
//
// Aggregates and window functions are not here: they belong to the plan.
package library
