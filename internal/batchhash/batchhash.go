// Package batchhash hashes many keys at a time, to the same bits as XXH64 and
// MurmurHash64A give for one.
//
// Both hashes branch on a key's length. Real keys vary in length, so the processor
// guesses wrong about twice for each, which costs more than the arithmetic. A batch
// has two ways around that:
//
//   - With AVX-512, eight keys go through the hash together, one in each lane of a
//     vector, and masks take the place of the branches. See batchhash_amd64.s.
//   - Everywhere else, the keys are hashed in order of length, so that each branch
//     goes the same way many times in a row. AVX2 and NEON lack the 64-bit
//     multiplication that a vector form needs, so Murmur has only a scalar loop in
//     assembly: see scalar_amd64.s.
package batchhash

import (
	"runtime"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/view"
)

// MaxKeys is the most keys in one call. Callers cut longer batches into runs, whose
// hashes then fit on the stack.
const MaxKeys = 256

// FewKeys is the size of batch below which setting up a run costs more than it saves.
const FewKeys = 8

// A Key is either form of a key.
type Key interface{ string | []byte }

// Bytes reads either form of key as bytes, without a copy. The caller must not write
// to them. Both forms begin with a pointer and a length, as a string does.
func Bytes[K Key](key *K) []byte { return view.Bytes(*(*string)(unsafe.Pointer(key))) }

// checkedLen guards the kernels' frames, which have space for MaxKeys keys.
func checkedLen[K Key](keys []K) int {
	if len(keys) > MaxKeys {
		panic("batchhash: too many keys")
	}
	return len(keys)
}

// XXH64 puts in hashes[i] the XXH64 of keys[i], with seed 0.
func XXH64[K Key](set isa.Set, hashes []uint64, keys []K) {
	hashes = hashes[:checkedLen(keys)]
	var buffer [MaxKeys]uint8
	done, skipped := xxh64Vectors(set, hashes, keys)
	for _, i := range remaining(&buffer, keys, done, skipped) {
		hashes[i] = xxhash.Sum64(Bytes(&keys[i]))
	}
}

// Murmur puts in hashes[i] the [murmur.Sum64] of keys[i].
func Murmur[K Key](set isa.Set, hashes []uint64, keys []K, seed uint64) {
	hashes = hashes[:checkedLen(keys)]
	var buffer [MaxKeys]uint8
	done, skipped := murmurVectors(set, hashes, keys, seed, nil)
	murmurInOrder(set, hashes, keys, remaining(&buffer, keys, done, skipped), seed)
}

func murmurInOrderGo[K Key](hashes []uint64, keys []K, order []uint8, seed uint64) {
	for _, i := range order {
		// This is murmur.Sum64, which is too large to inline. Its call would add a tenth to the time.
		key := Bytes(&keys[i])
		h := murmur.Start(len(key), seed)
		for j := 0; j+8 <= len(key); j += 8 {
			h = murmur.Absorb(h, murmur.Word(key, j))
		}
		if len(key)%8 != 0 {
			h = murmur.Absorb(h, murmur.Tail(key))
		}
		hashes[i] = murmur.Finish(h)
	}
}

// MurmurChain puts in first[i] and second[i] the [murmur.Chain64] of keys[i].
func MurmurChain[K Key](set isa.Set, first, second []uint64, keys []K, seed uint64) {
	first, second = first[:checkedLen(keys)], second[:len(keys)]
	var buffer [MaxKeys]uint8
	done, skipped := murmurVectors(set, first, keys, seed, nil)
	murmurVectors(set, second, keys, 0, first)
	chainInOrder(set, first, second, keys, remaining(&buffer, keys, done, skipped), seed)
}

func chainInOrderGo[K Key](first, second []uint64, keys []K, order []uint8, seed uint64) {
	for _, i := range order {
		first[i], second[i] = murmur.Chain64(Bytes(&keys[i]), seed)
	}
}

// Order returns the indexes of keys in the order in which a scalar hash runs fastest,
// for a caller that has a loop of its own. The result may point into buffer.
func Order[K Key](buffer *[MaxKeys]uint8, keys []K) []uint8 {
	return remaining(buffer, keys[:checkedLen(keys)], 0, false)
}

// maxVectorKey is the longest key that a vector kernel hashes. All eight lanes wait
// for the longest of their keys, so a very long one is better hashed alone.
const maxVectorKey = 128

// remaining returns the indexes of the keys that a vector kernel has left, in the
// order in which to hash them. The kernel took keys[:done], and reported whether it
// skipped any of them for their length.
func remaining[K Key](buffer *[MaxKeys]uint8, keys []K, done int, skipped bool) []uint8 {
	switch {
	case done == 0 && worthSorting(keys):
		return sortByLength(buffer, keys)
	case !skipped:
		return ascending[done:len(keys)]
	}
	indexes := buffer[:0]
	for i := range keys {
		if i >= done || len(keys[i]) > maxVectorKey {
			indexes = append(indexes, ascending[i])
		}
	}
	return indexes
}

var ascending = func() (indexes [MaxKeys]uint8) {
	for i := range indexes {
		indexes[i] = uint8(i)
	}
	return indexes
}()

// worthSorting judges from a sample whether the keys vary in length, and are enough
// for several to have each length.
func worthSorting[K Key](keys []K) bool {
	const fewest, sample = 64, 8
	if len(keys) < fewest {
		return false
	}
	differences := 0
	for i := range sample {
		differences |= len(keys[i]) ^ len(keys[len(keys)-1])
	}
	return differences != 0
}

// sortByLength is a counting sort of the keys' indexes. It goes by the length modulo
// 64, which settles every branch of a hash but the number of turns of its main loop.
func sortByLength[K Key](sorted *[MaxKeys]uint8, keys []K) []uint8 {
	const classes = 64
	// A count or a place of 256 wraps to 0, which is harmless: no key comes after.
	var next [classes]uint8
	// The processor prefetches keys that are read in order, but not once they are
	// sorted. So a byte of each is read now, while the cache misses can overlap.
	var touched byte
	for i := range keys {
		next[len(keys[i])%classes]++
		if len(keys[i]) > 0 {
			touched ^= keys[i][0]
		}
	}
	runtime.KeepAlive(touched)
	var start uint8
	for class, count := range next {
		next[class] = start
		start += count
	}
	for i := range keys {
		class := len(keys[i]) % classes
		sorted[next[class]] = uint8(i)
		next[class]++
	}
	return sorted[:len(keys)]
}
