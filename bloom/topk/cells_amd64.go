//go:build !purego

package topk

import "github.com/marrow/marrow/internal/isa"

// kernelRows is the most rows whose hashes fit in a vector beside the fingerprint.
const kernelRows = 7

// count is countGo by the fastest means that set allows.
func (s *Sketch) count(set isa.Set, key []byte, n uint32) (fingerprint, highest uint32) {
	if set.Has(isa.AVX2) && n == 1 && len(key) >= 4 && s.depth <= kernelRows && s.decay.odds != nil {
		return countOnceAVX2(&s.sketchState, key)
	}
	return s.countGo(key, n)
}

//go:noescape
func countOnceAVX2(s *sketchState, key []byte) (fingerprint, highest uint32)
