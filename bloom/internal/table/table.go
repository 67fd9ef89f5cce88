// Package table allocates the large arrays that filters and sketches probe at
// random.
//
// In such an array nearly every probe misses the TLB, and a prefetch cannot hide
// the page walk. So on Linux an array of 8 MiB to 1 GiB asks for transparent huge
// pages, for as long as it lives. A larger one does not: a few keys would commit
// all of a filter that was sized for a distant future.
package table

import (
	"math/bits"
	"unsafe"

	"github.com/marrow/marrow/internal/memlimit"
)

// MaxBytes is the most that one filter or sketch may take: 64 GiB, or 1 GiB on
// 32-bit systems.
const MaxBytes uint64 = 1 << 36 >> (6 * (64 - bits.UintSize) / 32)

// Make returns n zero elements. It returns false instead if they would take more
// than [MaxBytes], or more than the process's memory limit leaves.
func Make[T any](n uint64) ([]T, bool) {
	var element T
	size := uint64(unsafe.Sizeof(element))
	if n > MaxBytes/size || !memlimit.Allows(n*size) {
		return nil, false
	}
	return MustMake[T](int(n)), true
}

// MustMake is [Make] without the checks, for a caller that cannot report an error.
func MustMake[T any](n int) []T {
	s := make([]T, n)
	Advise(s)
	return s
}

// Clone returns a copy of s.
func Clone[T any](s []T) []T {
	clone := MustMake[T](len(s))
	copy(clone, s)
	return clone
}

// Advise asks for huge pages for an array on Go's heap that [Make] did not return.
func Advise[T any](s []T) {
	const least, most = 8 << 20, 1 << 30
	if memory := Bytes(s); len(memory) >= least && len(memory) <= most {
		adviseHugePages(memory)
	}
}

// Bytes returns the memory that s occupies, without a copy. T must hold no
// pointers.
func Bytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(element))
}
