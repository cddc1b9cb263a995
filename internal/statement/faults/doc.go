// Package faults holds the tests that crash a database, fail its disk and damage its files.
//
// A simulation runs random statements on a file system in memory, and keeps a model of what
// they should leave, in plain Go. A fault strikes at a random operation of the file system.
// The database is then opened again, compared with the model, and used further.
//
// A seed fixes the choices but not the timing of Pebble's background work, so a failure
// may take a few runs to come again. What is promised is in docs/guarantees.md.
package faults
