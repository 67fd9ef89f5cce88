//go:build !purego

package countmin

import "github.com/marrow/marrow/internal/isa"

// The kernels need a sketch of at least one row.

func add(set isa.Set, s *sketchState, key string, n uint32) uint32 {
	if set.Has(isa.AVX2) {
		return addAVX2(s, key, n)
	}
	return addGo(s, key, n)
}

func estimate(set isa.Set, s *sketchState, key string) uint32 {
	if set.Has(isa.AVX2) {
		return estimateAVX2(s, key)
	}
	return estimateGo(s, key)
}

func prefetchKey(set isa.Set, s *sketchState, key string) {
	if set.Has(isa.AVX2) {
		prefetchAVX2(s, key)
		return
	}
	prefetchGo(s, key)
}

//go:noescape
func addAVX2(s *sketchState, key string, n uint32) uint32

//go:noescape
func estimateAVX2(s *sketchState, key string) uint32

//go:noescape
func prefetchAVX2(s *sketchState, key string)
