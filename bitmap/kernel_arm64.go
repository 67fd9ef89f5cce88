//go:build !purego

package bitmap

import "github.com/marrow/marrow/internal/isa"

// forNEON returns how many of n bytes go to the assembly.
func forNEON(set isa.Set, n int) int {
	if !set.Has(isa.NEON) {
		return 0
	}
	return wholeBlocks(n)
}

func count(set isa.Set, data []byte) uint64 {
	n := forNEON(set, len(data))
	if n == 0 {
		return countGo(data)
	}
	return countNEON(data[:n]) + countGo(data[n:])
}

func andCount(set isa.Set, a, b []byte) uint64 {
	n := forNEON(set, len(a))
	if n == 0 {
		return andCountGo(a, b)
	}
	return andCountNEON(a[:n], b[:n]) + andCountGo(a[n:], b[n:])
}

func combine(set isa.Set, op operation, dst, src []byte) {
	n := forNEON(set, len(dst))
	if n > 0 {
		combineNEON(op, dst[:n], src[:n])
	}
	combineGo(op, dst[n:], src[n:])
}

// skipBlocks returns the length of the leading blocks whose bytes all equal value,
// or 0 if the set allows no assembly.
func skipBlocks(set isa.Set, data []byte, value byte) int {
	n := forNEON(set, len(data))
	switch {
	case n == 0:
		return 0
	case value == 0:
		return skipOffNEON(data[:n])
	}
	return skipOnNEON(data[:n])
}

func list(_ isa.Set, found *offsets, data []byte) int { return listGo(found, data) }

// Each kernel takes a whole number of blocks, and at least one.

//go:noescape
func countNEON(a []byte) uint64

//go:noescape
func andCountNEON(a, b []byte) uint64

//go:noescape
func combineNEON(op operation, a, b []byte)

//go:noescape
func skipOffNEON(a []byte) int

//go:noescape
func skipOnNEON(a []byte) int
