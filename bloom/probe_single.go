//go:build !amd64 || purego

package bloom

import (
	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
)

// Only amd64 has assembly for hashing and for single keys. On arm64, the call into assembly
// and the loading of constants would cost about what NEON saves on one key.

func hashKeys[K batchhash.Key](set isa.Set, hashes []uint64, keys []K) {
	batchhash.XXH64(set, hashes, keys)
}

func add(f *Filter, key string) bool { return addGo(f, key) }

func contains(f *Filter, key string) bool { return containsGo(f, key) }

func addHash(f *Filter, h uint64) bool { return addHashGo(f, h) }

func containsHash(f *Filter, h uint64) bool { return containsHashGo(f, h) }
