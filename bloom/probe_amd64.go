//go:build !purego

package bloom

import (
	"unsafe"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
)

// avx2 is for the assembly, which reads it through go_asm.h.
const avx2 = isa.AVX2

// These four jump to their twins in Go unless f.set has AVX2.

//go:noescape
func add(f *Filter, key string) bool

//go:noescape
func contains(f *Filter, key string) bool

//go:noescape
func addHash(f *Filter, h uint64) bool

//go:noescape
func containsHash(f *Filter, h uint64) bool

var _, _ = addGo, containsGo // linters do not see the jumps

// hashKeys is [batchhash.XXH64]. Where that would call a function for each key, it
// runs the scalar hash of this package's assembly in a loop.
func hashKeys[K batchhash.Key](set isa.Set, hashes []uint64, keys []K) {
	if !set.Has(avx2) || set.Has(isa.AVX512) || len(keys) == 0 {
		batchhash.XXH64(set, hashes, keys)
		return
	}
	var buffer [runKeys]uint8
	hashInOrder(hashes[:len(keys)], unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), batchhash.Order(&buffer, keys))
}

// hashInOrder takes the headers of strings or slices, which lie stride bytes apart,
// and at least one index into them.
//
//go:noescape
func hashInOrder(hashes []uint64, keys unsafe.Pointer, stride uintptr, order []uint8)

func addHashes(f *Filter, added []bool, hashes []uint64) {
	if !f.set.Has(avx2) || len(hashes) == 0 {
		addHashesGo(f, added, hashes)
		return
	}
	addHashesAVX2(f, added[:len(hashes)], hashes)
}

func containsHashes(f *Filter, found []bool, hashes []uint64) {
	if !f.set.Has(avx2) || len(hashes) == 0 {
		containsHashesGo(f, found, hashes)
		return
	}
	containsHashesAVX2(f, found[:len(hashes)], hashes)
}

//go:noescape
func addHashesAVX2(f *Filter, results []bool, hashes []uint64)

//go:noescape
func containsHashesAVX2(f *Filter, results []bool, hashes []uint64)
