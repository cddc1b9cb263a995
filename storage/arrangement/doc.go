// Package arrangement holds the state of operators. It is implementation, not
// supported API.
//
// An arrangement is an ordered map from key bytes to a weight and value bytes.
// Weights add, the newest non-empty value wins, and an entry exists while its
// weight is not 0. A step adds one change to it, and reads it as it was before
// the change, as it is after, or both at once.
//
// An arrangement is kept as a few runs. A run is a sorted sequence of pages,
// with a fence key between each page and the next. A step's change becomes the
// newest run, and runs of like size merge, so an entry is rewritten O(log n)
// times. A manifest lists an arrangement's runs.
//
// Pages and runs never change, and every run has a random identity. Only the
// manifest says which runs count, and it is never cached. So what a failed
// refresh leaves in the Cache is never read.
//
// Transactions and durability belong to whoever implements Store. The meaning
// of keys and values belongs to the operators.
package arrangement
