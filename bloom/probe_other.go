//go:build (!amd64 && !arm64) || purego

package bloom

import (
	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
)

func hashKeys[K batchhash.Key](set isa.Set, hashes []uint64, keys []K) {
	batchhash.XXH64(set, hashes, keys)
}

func add(f *Filter, key string) bool { return addGo(f, key) }

func contains(f *Filter, key string) bool { return containsGo(f, key) }

func addHash(f *Filter, h uint64) bool { return addHashGo(f, h) }

func containsHash(f *Filter, h uint64) bool { return containsHashGo(f, h) }

func addHashes(f *Filter, added []bool, hashes []uint64) { addHashesGo(f, added, hashes) }

func containsHashes(f *Filter, found []bool, hashes []uint64) { containsHashesGo(f, found, hashes) }
