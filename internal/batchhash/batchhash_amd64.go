//go:build !purego

package batchhash

import (
	"unsafe"

	"github.com/marrow/marrow/internal/isa"
)

// lanes is how many keys a vector holds.
const lanes = 8

// xxh64Vectors hashes keys[:done], but for any longer than maxVectorKey, and reports
// whether there were such keys.
func xxh64Vectors[K Key](set isa.Set, hashes []uint64, keys []K) (done int, skipped bool) {
	done = len(keys) &^ (lanes - 1)
	if !set.Has(isa.AVX512) || done == 0 {
		return 0, false
	}
	return done, xxh64AVX512(hashes[:done], unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]))
}

// murmurVectors is like xxh64Vectors. Each key has its own seed in seeds, unless
// that is nil.
func murmurVectors[K Key](set isa.Set, hashes []uint64, keys []K, seed uint64, seeds []uint64) (done int, skipped bool) {
	done = len(keys) &^ (lanes - 1)
	if !set.Has(isa.AVX512) || done == 0 {
		return 0, false
	}
	return done, murmurAVX512(hashes[:done], unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), seed, unsafe.SliceData(seeds))
}

// murmurInOrder hashes keys[i] for each i that order lists.
func murmurInOrder[K Key](set isa.Set, hashes []uint64, keys []K, order []uint8, seed uint64) {
	if !set.Has(isa.AVX2) || len(order) == 0 {
		murmurInOrderGo(hashes, keys, order, seed)
		return
	}
	murmurBMI2(hashes, unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), order, seed, nil)
}

// chainInOrder is murmurInOrder for [MurmurChain].
func chainInOrder[K Key](set isa.Set, first, second []uint64, keys []K, order []uint8, seed uint64) {
	if !set.Has(isa.AVX2) || len(order) == 0 {
		chainInOrderGo(first, second, keys, order, seed)
		return
	}
	murmurBMI2(first, unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), order, seed, nil)
	murmurBMI2(second, unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), order, 0, &first[0])
}

// murmurBMI2 takes the headers of strings or slices, which lie stride bytes apart, and
// at least one index into them.
//
//go:noescape
func murmurBMI2(hashes []uint64, keys unsafe.Pointer, stride uintptr, order []uint8, seed uint64, seeds *uint64)

// The vector kernels take a string or slice header for each of the hashes, whose number
// is a positive multiple of lanes. The headers lie stride bytes apart.

//go:noescape
func xxh64AVX512(hashes []uint64, keys unsafe.Pointer, stride uintptr) (skipped bool)

//go:noescape
func murmurAVX512(hashes []uint64, keys unsafe.Pointer, stride uintptr, seed uint64, seeds *uint64) (skipped bool)
