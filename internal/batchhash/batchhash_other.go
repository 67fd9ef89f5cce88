//go:build !amd64 || purego

package batchhash

import "github.com/marrow/marrow/internal/isa"

func xxh64Vectors[K Key](isa.Set, []uint64, []K) (done int, skipped bool) { return 0, false }

func murmurVectors[K Key](isa.Set, []uint64, []K, uint64, []uint64) (done int, skipped bool) {
	return 0, false
}
