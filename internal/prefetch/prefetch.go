// Package prefetch starts loading memory into the processor's cache without
// waiting for it, so that the waits for several places overlap. A prefetch is a
// hint: it never faults and changes no result. Without assembly it does nothing.
package prefetch

import "unsafe"

// Slice asks for all the elements of s.
func Slice[T any](s []T) {
	var element T
	bytes(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(element))
}

// Value asks for all of *p.
func Value[T any](p *T) { bytes(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// Elements asks for the start of s[i] for each i in indexes, in one call.
func Elements[T any](s []T, indexes []uint64) {
	var element T
	elements(unsafe.Pointer(unsafe.SliceData(s)), unsafe.Sizeof(element), indexes)
}
