// Package sqltests runs sqllogictest files on dyntab.
//
// A file is a list of records: statements that must succeed or fail, and queries
// with the rows that they must give. Each file runs on a new database in memory,
// under a manual clock that starts at 2026-01-01 00:00:00. docs/sqllogictest.md
// describes the format, which includes SQLite's original one.
//
// [Run] runs a folder as Go subtests. [RunFile] runs one file anywhere else.
package sqltests
