// Package display draws what the shell shows: results, errors, progress and highlighted SQL.
//
// A Screen is an output stream that may be a terminal. Only a terminal gets colour, box-drawing
// characters or anything left out to make it fit. A pipe or a file gets every value, in plain text.
package display
