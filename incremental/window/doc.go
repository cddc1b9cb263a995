// Package window computes window functions over an arrangement of rows. It is
// implementation, not supported API.
//
// A call's reach is how far it looks, back and ahead, from the row it computes.
// Turned around, the reach tells which rows a change can affect. A span is a run
// of such rows, together with the context that they look at. A tape lays spans out
// as an array of rows, of which only a few pages are in memory, and the functions
// compute over that array. Each row enters and leaves a sliding frame once.
//
// A rank or a running total reaches back to the start of its partition. So its
// state is saved at checkpoints, and a span starts at the nearest one: a change
// rereads the rows after it, and appending to a huge partition is cheap.
//
// Keeping the rows, and cancelling the results that did not change, is the
// business of package incremental. The arithmetic is in package reduce.
package window
