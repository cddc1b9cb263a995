// Package statement carries out parsed statements.
//
// An Instance is one open database: its storage, catalog and clock. A Session is
// one connection to it, with its settings and its transaction. An execution is
// one statement of a session: it reads one snapshot at one time, and gives a Result.
//
// A statement that fails changes nothing, inside a transaction too. DDL first
// commits the open transaction, and then commits its own definitions and rows as one.
//
// Each family of statements has a file, and metadata has the listings of SHOW.
// Plans come from planner and run on
// incremental, refreshes belong to refresh, and engine wraps all this for users.
package statement
