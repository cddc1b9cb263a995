// Package plan defines the typed relational plan that the planner makes and the
// operators of package incremental run. It is implementation, not supported API.
//
// A plan is a tree of immutable nodes. A node's output is a bag of rows with the
// columns that Columns lists, in that order. A column is identified by its ID,
// which is unique in the plan: Filter and Join pass their input's columns on,
// and a node that computes a column gives it a new ID.
//
// A bound plan comes from the binder, and an executable plan from rewriting it.
// They differ only in Join, as its comment says.
//
// Nodes group, match and sort rows by the encoded values of plain columns. So a
// key expression is projected first, through expr.ComparisonKey.
package plan
