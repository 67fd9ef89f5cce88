package bloom

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// This file defines which bits a key sets, which is part of the stored format.
// The assembly kernels do the same.

const (
	lanes     = 8
	laneBits  = 64
	blockSize = lanes * laneBits / 8

	// Odd, so that multiplying by them loses nothing: 2^64 divided by the
	// golden ratio, and the first multiplier of SplitMix64.
	patternFactor = 0x9e3779b97f4a7c15
	rehashFactor  = 0xbf58476d1ce4e5b9
)

// A block is one cache line. Go's allocator aligns arrays of them accordingly;
// only speed depends on that.
type block [lanes]uint64

// blockIndex scales h to a block's number. It uses the high bits of h.
func blockIndex(h uint64, blocks int) uint64 {
	i, _ := bits.Mul64(h, uint64(blocks))
	return i
}

// A pattern names a bit of each lane, in the low six bits of each byte.
type pattern uint64

// patternOf spreads the low bits of h, in which the keys of one block differ,
// over all eight bytes.
func patternOf(h uint64) pattern { return pattern(h * patternFactor) }

func (p pattern) bit(lane int) uint64 { return uint64(p) >> (8 * lane) % laneBits }

// rehash returns the hash for a key's next probe.
func rehash(h uint64) uint64 { return (h ^ h>>32) * rehashFactor }

// has reports whether all bits of p are set. It is unrolled and has no
// branches, so that the processor can wait for several blocks at once.
func (b *block) has(p pattern) bool {
	low := (b[0] >> p.bit(0)) & (b[1] >> p.bit(1)) & (b[2] >> p.bit(2)) & (b[3] >> p.bit(3))
	high := (b[4] >> p.bit(4)) & (b[5] >> p.bit(5)) & (b[6] >> p.bit(6)) & (b[7] >> p.bit(7))
	return low&high&1 != 0
}

// set sets the bits of p, and reports whether any was clear.
func (b *block) set(p pattern) bool {
	fresh := b.setLane(0, p)
	fresh |= b.setLane(1, p)
	fresh |= b.setLane(2, p)
	fresh |= b.setLane(3, p)
	fresh |= b.setLane(4, p)
	fresh |= b.setLane(5, p)
	fresh |= b.setLane(6, p)
	fresh |= b.setLane(7, p)
	return fresh != 0
}

// setLane returns the bit that it has set, or 0 if that was set already.
func (b *block) setLane(lane int, p pattern) (fresh uint64) {
	old := b[lane]
	b[lane] = old | 1<<p.bit(lane)
	return b[lane] ^ old
}

func (f *Filter) blockOf(h uint64) *block { return &f.blocks[blockIndex(h, len(f.blocks))] }

const addToZeroValue = "bloom: add to a zero value; make the filter with New, NewConcurrent or NewWindow"

func (f *Filter) mustHaveSize() {
	if len(f.blocks) == 0 {
		panic(addToZeroValue)
	}
}

// The twins in Go of the assembly kernels. Most filters make one probe for each key,
// and have a path without the loop over probes.

func addGo(f *Filter, key string) bool {
	h := xxhash.Sum64String(key)
	if f.probes == 1 {
		return f.blockOf(h).set(patternOf(h))
	}
	return addHashGo(f, h)
}

func containsGo(f *Filter, key string) bool {
	h := xxhash.Sum64String(key)
	if f.probes == 1 {
		return f.blockOf(h).has(patternOf(h))
	}
	return containsHashGo(f, h)
}

func addHashGo(f *Filter, h uint64) (added bool) {
	f.mustHaveSize()
	for range f.probes {
		fresh := f.blockOf(h).set(patternOf(h))
		added = added || fresh
		h = rehash(h)
	}
	return added
}

func containsHashGo(f *Filter, h uint64) bool {
	for left := f.probes; left > 0; left-- {
		// The last probe needs no branch on its outcome.
		found := f.blockOf(h).has(patternOf(h))
		if left == 1 || !found {
			return found
		}
		h = rehash(h)
	}
	return false // the zero value
}

func addHashesGo(f *Filter, added []bool, hashes []uint64) {
	for i, h := range hashes {
		added[i] = addHashGo(f, h)
	}
}

// addHashesWithoutResults spares the Go code the cost of finding out what was new.
func addHashesWithoutResults(f *Filter, hashes []uint64) {
	for _, h := range hashes {
		for range f.probes {
			b, p := f.blockOf(h), patternOf(h)
			b[0] |= 1 << p.bit(0)
			b[1] |= 1 << p.bit(1)
			b[2] |= 1 << p.bit(2)
			b[3] |= 1 << p.bit(3)
			b[4] |= 1 << p.bit(4)
			b[5] |= 1 << p.bit(5)
			b[6] |= 1 << p.bit(6)
			b[7] |= 1 << p.bit(7)
			h = rehash(h)
		}
	}
}

func containsHashesGo(f *Filter, found []bool, hashes []uint64) {
	for i, h := range hashes {
		found[i] = containsHashGo(f, h)
	}
}
