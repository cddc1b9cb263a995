// Package shell runs scripts and conversations on one connection.
//
// A script is SQL statements and commands. A command starts with a dot where a statement could start,
// and ends with its line. What a person types is run as a series of short scripts.
// How things look is decided in package display.
package shell
