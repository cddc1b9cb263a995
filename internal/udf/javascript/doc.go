// Package javascript runs functions and procedures in LANGUAGE JAVASCRIPT, in process, on goja.
//
// A body is compiled once. Each batch, run of a table function or call of a
// procedure gets an interpreter of its own, so nothing that a handler leaves
// behind reaches another statement. The interpreter has the standard objects and
// no others: no files, no network. It is interrupted when the context is done.
package javascript
