// Package differential holds the test that compares dyntab with SQLite on
// random input. It has no code outside its tests.
//
// A scenario is a few tables, a graph of dynamic tables over them, and rounds
// of changes. It is spelled twice from one tree of choices, once in each
// engine's dialect. SQLite's answers turn it into a sqllogictest script, which
// dyntab must pass, in memory or on disk with restarts, and with much memory or
// little. A script that fails is shrunk and saved.
//
//	go test ./sqltests/internal/differential -timeout 0 -refreshes 100000
package differential
