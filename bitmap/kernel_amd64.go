//go:build !purego

package bitmap

import "github.com/marrow/marrow/internal/isa"

// blockBW is how many bytes the kernels in avx512bw_amd64.s take at a time.
const blockBW = 1024

func count(set isa.Set, data []byte) uint64 {
	n := wholeBlocks(len(data))
	switch {
	case n == 0 || !set.Has(isa.AVX2):
		return countGo(data)
	case set.Has(isa.IceLake):
		return countVPOPCNT(data[:n]) + countGo(data[n:])
	case set.Has(isa.AVX512) && n >= blockBW:
		n &^= blockBW - 1
		return countAVX512BW(data[:n]) + count(isa.AVX2, data[n:])
	}
	return countAVX2(data[:n]) + countGo(data[n:])
}

func andCount(set isa.Set, a, b []byte) uint64 {
	n := wholeBlocks(len(a))
	switch {
	case n == 0 || !set.Has(isa.AVX2):
		return andCountGo(a, b)
	case set.Has(isa.IceLake):
		return andCountVPOPCNT(a[:n], b[:n]) + andCountGo(a[n:], b[n:])
	case set.Has(isa.AVX512) && n >= blockBW:
		n &^= blockBW - 1
		return andCountAVX512BW(a[:n], b[:n]) + andCount(isa.AVX2, a[n:], b[n:])
	}
	return andCountAVX2(a[:n], b[:n]) + andCountGo(a[n:], b[n:])
}

func combine(set isa.Set, op operation, dst, src []byte) {
	n := wholeBlocks(len(dst))
	switch {
	case n == 0 || !set.Has(isa.AVX2):
		n = 0
	case set.Has(isa.AVX512):
		combineAVX512(op, dst[:n], src[:n])
	default:
		combineAVX2(op, dst[:n], src[:n])
	}
	combineGo(op, dst[n:], src[n:])
}

// skipBlocks returns the length of the leading blocks whose bytes all equal value,
// or 0 if the set allows no assembly.
func skipBlocks(set isa.Set, data []byte, value byte) int {
	n := wholeBlocks(len(data))
	switch {
	case n == 0 || !set.Has(isa.AVX2):
		return 0
	case set.Has(isa.AVX512):
		return skipAVX512(data[:n], inEachByte(value))
	}
	return skipAVX2(data[:n], inEachByte(value))
}

func list(set isa.Set, found *offsets, data []byte) int {
	switch {
	case len(data) < stride || !set.Has(isa.AVX2):
		return listGo(found, data)
	case set.Has(isa.IceLake):
		return listVBMI2(found, (*[stride]byte)(data))
	}
	return listAVX2(found, (*[stride]byte)(data), onBits)
}

//go:noescape
func listAVX2(found *offsets, a *[stride]byte, rows *byteTable) int

//go:noescape
func listVBMI2(found *offsets, a *[stride]byte) int

// Each of the rest takes a whole number of blocks, and at least one. The skips
// return the length of the leading blocks that only repeat pattern.

//go:noescape
func countAVX2(a []byte) uint64

//go:noescape
func countAVX512BW(a []byte) uint64

//go:noescape
func countVPOPCNT(a []byte) uint64

//go:noescape
func andCountAVX2(a, b []byte) uint64

//go:noescape
func andCountAVX512BW(a, b []byte) uint64

//go:noescape
func andCountVPOPCNT(a, b []byte) uint64

//go:noescape
func combineAVX2(op operation, a, b []byte)

//go:noescape
func combineAVX512(op operation, a, b []byte)

//go:noescape
func skipAVX2(a []byte, pattern uint64) int

//go:noescape
func skipAVX512(a []byte, pattern uint64) int
