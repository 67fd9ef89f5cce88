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
	return (b[0]>>p.bit(0))&(b[1]>>p.bit(1))&(b[2]>>p.bit(2))&(b[3]>>p.bit(3))&
		(b[4]>>p.bit(4))&(b[5]>>p.bit(5))&(b[6]>>p.bit(6))&(b[7]>>p.bit(7))&1 != 0
}

// set sets the bits of p, and returns 0 if none of them was clear.
func (b *block) set(p pattern) (fresh uint64) {
	return b.setLane(0, p) | b.setLane(1, p) | b.setLane(2, p) | b.setLane(3, p) |
		b.setLane(4, p) | b.setLane(5, p) | b.setLane(6, p) | b.setLane(7, p)
}

func (b *block) setLane(lane int, p pattern) (fresh uint64) {
	old := b[lane]
	b[lane] |= 1 << p.bit(lane)
	return b[lane] ^ old
}

func (f *Filter) blockOf(h uint64) *block { return &f.blocks[blockIndex(h, len(f.blocks))] }

const addToZeroValue = "bloom: add to a zero value; make the filter with New, NewConcurrent or NewWindow"

func (f *Filter) mustHaveSize() {
	if len(f.blocks) == 0 {
		panic(addToZeroValue)
	}
}

// The twins in Go of the assembly kernels.

func addGo(f *Filter, key string) bool { return addHashGo(f, xxhash.Sum64String(key)) }

func containsGo(f *Filter, key string) bool { return containsHashGo(f, xxhash.Sum64String(key)) }

func addHashGo(f *Filter, h uint64) (added bool) {
	f.mustHaveSize()
	var fresh uint64
	for range f.probes {
		fresh |= f.blockOf(h).set(patternOf(h))
		h = rehash(h)
	}
	return fresh != 0
}

func containsHashGo(f *Filter, h uint64) bool {
	for left := f.probes; left > 0; left-- {
		// The last probe, often the only one, needs no branch on its outcome.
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

func containsHashesGo(f *Filter, found []bool, hashes []uint64) {
	for i, h := range hashes {
		found[i] = containsHashGo(f, h)
	}
}
