//go:build !amd64 || purego

package batchhash

import "github.com/marrow/marrow/internal/isa"

func xxh64Vectors[K Key](isa.Set, []uint64, []K) (done int, skipped bool) { return 0, false }

func murmurVectors[K Key](isa.Set, []uint64, []K, uint64, []uint64) (done int, skipped bool) {
	return 0, false
}

func murmurInOrder[K Key](_ isa.Set, hashes []uint64, keys []K, order []uint8, seed uint64) {
	murmurInOrderGo(hashes, keys, order, seed)
}

func chainInOrder[K Key](_ isa.Set, first, second []uint64, keys []K, order []uint8, seed uint64) {
	chainInOrderGo(first, second, keys, order, seed)
}
