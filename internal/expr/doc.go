// Package expr holds scalar expressions: their tree, their type rules, and the
// kernels that evaluate them.
//
// Build a tree with the constructors (Compare, Arithmetic, Cast, Library.Call,
// ...). They check types and insert every implicit cast, so a finished tree has
// one meaning. Trees are immutable and may share nodes.
//
// Compile turns a tree into a kernel, which computes a vector from a batch.
// A kernel is safe for concurrent use. It never looks at the slot of a NULL, and
// evaluates a branch of CASE, COALESCE, AND or OR only for the rows that reach it,
// so a row fails only if SQL says that it must.
//
// Exact arithmetic lives in decimal, calendars in datetime, and the named
// functions in library, which declares them with the helpers of typed.
package expr
