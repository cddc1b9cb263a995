// Package sketch summarizes many values in little space.
//
// A sketch depends only on the values that it was given: never on their order, on how they were
// divided among workers, or on values that have since been taken away. That is what lets a dynamic
// table hold one. It rules out the estimators that follow the order of arrival, such as HIP.
//
// Where the values are kept, so that one can be taken away, is the business of package incremental.
package sketch

import "github.com/dyntab/dyntab/internal/vector"

// Summary is a sketch that is being made.
type Summary interface {
	// Add takes some copies of a value that is not NULL. Only a value that is itself a sketch can fail.
	Add(value vector.Value, copies int64) error
	// Result returns the sketch, as a vector holds a BINARY or an OBJECT.
	Result() (string, error)
}

// Set is a Summary on which further copies of a value have no effect, and which can be put aside and taken up again.
type Set interface {
	Summary
	// RestsOn reports whether the sketch might be another without a value that it was given.
	// If it rests on none of several values, it is the same without them all.
	RestsOn(value vector.Value) bool
	// AppendState appends a private form of the sketch to dst.
	AppendState(dst []byte) []byte
	// MergeState adds the values behind the state at the start of src, and returns the rest of src.
	MergeState(src []byte) []byte
}
