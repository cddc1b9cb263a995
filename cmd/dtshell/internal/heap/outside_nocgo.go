//go:build !cgo

package heap

const shareOutsideHeap = 0.0
