//go:build !purego

package bloom

import "github.com/marrow/marrow/internal/isa"

func addHashes(f *Filter, added []bool, hashes []uint64) {
	if !f.set.Has(isa.NEON) || len(hashes) == 0 {
		addHashesGo(f, added, hashes)
		return
	}
	addHashesNEON(f, added[:len(hashes)], hashes)
}

func containsHashes(f *Filter, found []bool, hashes []uint64) {
	if !f.set.Has(isa.NEON) || len(hashes) == 0 {
		containsHashesGo(f, found, hashes)
		return
	}
	containsHashesNEON(f, found[:len(hashes)], hashes)
}

//go:noescape
func addHashesNEON(f *Filter, results []bool, hashes []uint64)

//go:noescape
func containsHashesNEON(f *Filter, results []bool, hashes []uint64)
