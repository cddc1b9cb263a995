// Package script runs blocks of Snowflake Scripting.
//
// A block is a list of steps, with a scope of its own for variables, cursors, result
// sets and exceptions. A step that fails raises an exception, which the nearest
// block with a handler for it takes. Cancellation is no exception, and nothing takes it.
//
// A variable reaches a statement as a typed value, and never as text.
//
// The grammar is in syntax. Statements and expressions are carried out by a Host, which
// also owns the transaction and the rights that they run with.
package script
