//go:build cgo

package heap

// shareOutsideHeap is Pebble's cache and its fragments, which come from malloc where there is one.
const shareOutsideHeap = 0.375
