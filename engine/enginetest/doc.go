// Package enginetest gives a Go test a dyntab database of its own.
//
// The database is in memory, on a manual clock that starts at 2026-01-01 00:00:00
// UTC, so nothing happens in the background and no test need sleep. Each incremental
// refresh is checked against recomputation. The database closes when the test ends.
//
// A statement that fails stops the test, as t.Fatal does. An assertion
// that fails reports the difference and lets it go on, as t.Error does.
package enginetest
