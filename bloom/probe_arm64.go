//go:build !purego

package bloom

import (
	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
)

// Only batches have NEON kernels. For one key, the call into assembly and the loading
// of constants cost about what the vectors save.

func add(f *Filter, key string) bool { return addGo(f, key) }

func contains(f *Filter, key string) bool { return containsGo(f, key) }

func addHash(f *Filter, h uint64) bool { return addHashGo(f, h) }

func containsHash(f *Filter, h uint64) bool { return containsHashGo(f, h) }

func hashKeys[K batchhash.Key](set isa.Set, hashes []uint64, keys []K) {
	batchhash.XXH64(set, hashes, keys)
}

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
