// Package matrix is the support matrix: the one table that says how each piece
// of SQL can be refreshed. It is implementation, not a supported API.
//
// A construct is a piece of SQL that the table has a row for, and a use is one
// place where a query has it. A verdict says whether a construct is refreshed
// incrementally, only in full, or not at all. Each row has two verdicts, one in
// dyntab's column and one in Snowflake's.
//
// Uses are recorded while names are bound and never by looking at a plan, so a
// table's refresh mode follows from its text and not from what a rewrite found.
// The refresh mode, its errors, EXPLAIN REFRESH and docs/support-matrix.md all
// come from this table.
package matrix
