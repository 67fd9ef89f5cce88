package batchhash

import (
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// lastOf returns n values that end where memory does, at an unreadable page. The
// collector does not see them, so what they point to must not be on the heap.
func lastOf[T any](memory []byte, n int) []T {
	if n == 0 {
		return nil
	}
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[len(memory)-n*int(unsafe.Sizeof(value))])), n)
}

// A bench holds guarded memory for the keys' bytes, their headers and the hashes.
type bench struct{ text, headers, first, second []byte }

func newBench(t *testing.T) bench {
	b := bench{testkit.Guarded(t, 4000), testkit.Guarded(t, 24*MaxKeys), testkit.Guarded(t, 8*MaxKeys), testkit.Guarded(t, 8*MaxKeys)}
	random := testkit.Rand(1)
	for i := range b.text {
		b.text[i] = byte(random.Uint32())
	}
	return b
}

// check hashes keys of the given lengths, in both forms. Each starts or ends at an
// unreadable page.
func (b bench) check(t *testing.T, set isa.Set, lengths []int) {
	t.Helper()
	for side := range 2 {
		key := func(i int) []byte {
			if (i+side)%2 == 0 {
				return b.text[:lengths[i]]
			}
			return b.text[len(b.text)-lengths[i]:]
		}
		clear(b.headers)
		asBytes := lastOf[[]byte](b.headers, len(lengths))
		for i := range asBytes {
			asBytes[i] = key(i)
		}
		checkKeys(t, set, b, asBytes)

		clear(b.headers)
		asStrings := lastOf[string](b.headers, len(lengths))
		for i := range asStrings {
			asStrings[i] = view.String(key(i))
		}
		checkKeys(t, set, b, asStrings)
	}
}

func checkKeys[K Key](t *testing.T, set isa.Set, b bench, keys []K) {
	t.Helper()
	const seed = 0x123456789abcdef
	first, second := lastOf[uint64](b.first, len(keys)), lastOf[uint64](b.second, len(keys))
	expect := func(name string, hashes []uint64, want func(key []byte) uint64) {
		t.Helper()
		for i, key := range keys {
			if hashes[i] != want([]byte(key)) {
				t.Fatalf("%s is wrong for %T %d of %d, which has %d bytes", name, key, i, len(keys), len(key))
			}
		}
		clear(hashes)
	}
	once := func(key []byte) uint64 { return murmur.Sum64(key, seed) }
	XXH64(set, first, keys)
	expect("XXH64", first, xxhash.Sum64)
	Murmur(set, first, keys, seed)
	expect("Murmur", first, once)
	MurmurChain(set, first, second, keys, seed)
	expect("the chain's first", first, once)
	expect("the chain's second", second, func(key []byte) uint64 { return murmur.Sum64(key, once(key)) })
}

func TestEveryKeyLengthInEveryLane(t *testing.T) {
	b := newBench(t)
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		for n := range maxVectorKey + 40 {
			b.check(t, set, slices.Repeat([]int{n}, 9))
			for _, others := range []int{0, 16, 37} {
				lengths := slices.Repeat([]int{others}, 64)
				for lane := range 8 {
					lengths[9*lane] = n
				}
				b.check(t, set, lengths)
			}
		}
	})
}

func TestEveryBatchLength(t *testing.T) {
	b, random := newBench(t), testkit.Rand(1)
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		for n := range MaxKeys + 1 {
			lengths := make([]int, n)
			for i := range lengths {
				lengths[i] = random.IntN([]int{33, maxVectorKey + 1, 300}[n%3])
			}
			b.check(t, set, lengths)
		}
		b.check(t, set, slices.Repeat([]int{3, 67}, MaxKeys/2)) // all in one class of the sort
		checkKeys(t, set, b, make([][]byte, 16))                // nil pointers
	})
}

func BenchmarkHash(b *testing.B) {
	const n = 1 << 16
	uuids := testkit.Keys(1, n)
	for i := range uuids {
		uuids[i] += "-0123456789abcdef012"
	}
	var first, second [MaxKeys]uint64
	for _, input := range []struct {
		name string
		keys []string
	}{{"16", testkit.Keys(1, n)}, {"36", uuids}, {"mixed", testkit.MixedKeys(1, n)}} {
		for _, set := range isa.Variants() {
			run := func(hash string, work func(keys []string)) {
				b.Run(fmt.Sprintf("hash=%s/bytes=%s/isa=%v", hash, input.name, set), func(b *testing.B) {
					for b.Loop() {
						for keys := range slices.Chunk(input.keys, MaxKeys) {
							work(keys)
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/key")
				})
			}
			run("xxh64", func(keys []string) { XXH64(set, first[:], keys) })
			run("murmur", func(keys []string) { Murmur(set, first[:], keys, 1) })
			run("chain", func(keys []string) { MurmurChain(set, first[:], second[:], keys, 1) })
		}
	}
}
