package bloom

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// guarded returns n values, with no pointers in them, that end at an unreadable page.
func guarded[T bool | block](t *testing.T, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	mem := testkit.Guarded(t, size)
	return unsafe.Slice((*T)(unsafe.Pointer(&mem[len(mem)-size])), n)
}

// Keys touch an unreadable page at one end or the other, and so also have
// every alignment.
func TestEveryKeyLengthBesideGuardPages(t *testing.T) {
	mem, r := testkit.Guarded(t, 4000), testkit.Rand(1)
	for i := range mem {
		mem[i] = byte(r.Uint32())
	}
	keys := []string{view.String(mem)}
	for n := range 200 {
		keys = append(keys, view.String(mem[:n]), view.String(mem[len(mem)-n:]))
	}
	eachVariant(t, func(t *testing.T, v variant) {
		for _, probes := range []int{1, 2, maxProbes} {
			single, batched := v.wrap(newFilter(guarded[block](t, 3), probes)), v.wrap(newFilter(guarded[block](t, 3), probes))
			results := guarded[bool](t, 9) // a vector of keys, and one more
			for _, key := range keys {
				m := model{3, probes, map[uint64]bool{}}
				m.add(key)
				single.Clear()
				if single.ContainsString(key) || !single.AddString(key) || !single.ContainsString(key) || single.AddString(key) {
					t.Fatalf("wrong answers for a key of %d bytes", len(key))
				}
				batched.Clear()
				repeated := slices.Repeat([]string{key}, len(results))
				batched.AddStringBatch(nil, repeated)
				clear(results)
				batched.ContainsStringBatch(results, repeated)
				if slices.Contains(results, false) {
					t.Fatalf("a batch misses a key of %d bytes", len(key))
				}
				for _, f := range []filter{single, batched} {
					if err := m.compare(inner(f)); err != nil {
						t.Fatalf("a key of %d bytes: %v", len(key), err)
					}
				}
			}
		}
	})
}

// The lengths lie around the vector's width, the fewest keys that are sorted, and
// the size of a run.
func TestEveryBatchLength(t *testing.T) {
	lengths := []int{255, 256, 257, 512, 1000}
	for n := 1; n < 70; n++ {
		lengths = append(lengths, n)
	}
	r, pool := testkit.Rand(1), testkit.MixedKeys(1, 1000)
	eachVariant(t, func(t *testing.T, v variant) {
		memory := guarded[bool](t, len(pool))
		for _, n := range lengths {
			keys, results := make([]string, n), memory[len(memory)-n:]
			for i := range keys {
				keys[i] = pool[r.IntN(n)] // with repeats
			}
			rate := rates[n%len(rates)]
			f, want := v.new(n, rate), variant{}.new(n, rate)
			if n%2 == 0 {
				f.AddBatch(results, asBytes(keys))
			} else {
				f.AddStringBatch(results, keys)
			}
			if !slices.Equal(results, each(keys, want.AddString)) || !slices.Equal(inner(f).blocks, inner(want).blocks) {
				t.Fatalf("adding a batch of %d differs from adding one by one", n)
			}
			copy(keys, pool[:n/2])
			f.ContainsBatch(results, asBytes(keys))
			if !slices.Equal(results, each(keys, want.ContainsString)) {
				t.Fatalf("looking up a batch of %d differs from looking one by one", n)
			}
		}
	})
}

// Only a filter beyond the cache prefetches.
func TestBatchesOnALargeFilter(t *testing.T) {
	keys := testkit.MixedKeys(1, 600)
	eachVariant(t, func(t *testing.T, v variant) {
		f, found := v.wrap(newFilter(guarded[block](t, cachedBlocks+1), 3)), make([]bool, len(keys))
		f.AddStringBatch(nil, keys[:300])
		f.ContainsStringBatch(found, keys)
		if slices.Index(found, false) != 300 || slices.Contains(found[300:], true) || !slices.Equal(found, each(keys, f.ContainsString)) {
			t.Error("wrong answers")
		}
	})
}

// The filter's memory is mapped but, apart from a few pages, never touched.
func TestFilterOfOver2To32Bits(t *testing.T) {
	m := model{1<<23 + 1<<21, 2, nil}
	blocks := guarded[block](t, m.blocks)
	for i, v := range variants() {
		f, keys, high := v.wrap(newFilter(blocks, m.probes)), testkit.Keys(uint64(i), 100), 0
		f.AddStringBatch(nil, keys[:50])
		each(keys[50:], f.AddString)
		for _, key := range keys {
			for _, p := range m.positions(key) {
				if blocks[p/512][p/64%8]>>(p%64)&1 == 0 || !f.ContainsString(key) {
					t.Fatalf("%v: bit %d of key %s is not there", v, p, key)
				}
				high += int(p >> 32)
			}
		}
		if high == 0 {
			t.Errorf("%v: no key lies past 2^32 bits", v)
		}
	}
}
