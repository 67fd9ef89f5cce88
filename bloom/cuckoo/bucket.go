package cuckoo

import "math/bits"

// A fingerprint is what a [Filter] keeps of a key. It is never 0.
type fingerprint uint16

func fingerprintOf(h uint64) fingerprint { return fingerprint(max(h&0xffff, 1)) }

// A bucket holds up to four fingerprints, with slot 0 in the low bits:
//
//	| 0 | 0 | older | newer |
//
// Invariant: no slot in use lies above a free one, which is 0. So a bucket with fewer
// fingerprints is also a smaller number.
type bucket uint64

const (
	bucketSlots = 4
	bucketBytes = 8
	slotBits    = 16

	eachSlot = 0x0001_0001_0001_0001 // the lowest bit of each
)

func (b bucket) full() bool { return b>>((bucketSlots-1)*slotBits) != 0 }

func (b bucket) len() int { return (bits.Len64(uint64(b)) + slotBits - 1) / slotBits }

func (b bucket) at(slot int) fingerprint { return fingerprint(b >> (uint(slot) * slotBits % 64)) }

// with returns a bucket that was not full, with fp added.
func (b bucket) with(fp fingerprint) bucket { return b<<slotBits | bucket(fp) }

// without returns b with the slots above the given one moved down over it.
func (b bucket) without(slot int) bucket {
	below := bucket(1)<<(uint(slot)*slotBits%64) - 1
	return b&below | b>>slotBits&^below
}

// match compares all four slots with fp at once. The result is 0 if none is equal.
// Otherwise its lowest set bit lies in the lowest slot that is.
//
// The XOR turns an equal slot into 0. Subtracting 1 from each slot then sets the top
// bit of such a slot, and of no other below it whose top bit was clear.
func (b bucket) match(fp fingerprint) uint64 {
	x := uint64(b) ^ uint64(fp)*eachSlot
	return (x - eachSlot) &^ x & (eachSlot << (slotBits - 1))
}

// find returns a slot that holds fp.
func (b bucket) find(fp fingerprint) (slot int, ok bool) {
	matches := b.match(fp)
	return bits.TrailingZeros64(matches) / slotBits, matches != 0
}

// buckets is the table of a [Filter]. Its length is even.
type buckets []bucket

// scale maps x to a bucket's index, by its high bits.
func (t buckets) scale(x uint64) int {
	index, _ := bits.Mul64(x, uint64(len(t)))
	return int(index)
}

// locate returns the two buckets and the fingerprint of the key whose hash is h. It is just
// small enough to be inlined.
func (t buckets) locate(h uint64) (i, j int, fp fingerprint) {
	i, fp = t.scale(h), fingerprintOf(h)
	return i, t.partner(i, fp), fp
}

// hold reports whether bucket i or j has fp.
func (t buckets) hold(i, j int, fp fingerprint) bool { return t[i].match(fp)|t[j].match(fp) != 0 }

// partner returns the other bucket in which fp may lie, given one of them.
//
// The two indexes add up, modulo the table's length, to a number that depends on the
// fingerprint alone. Unlike the usual XOR, that works for lengths that are not powers of
// two. The number is odd and the length even, so no bucket is its own partner.
func (t buckets) partner(i int, fp fingerprint) int {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	j := (t.scale(uint64(fp)*golden) | 1) - i
	negative := j >> (bits.UintSize - 1) // all ones or 0, since a branch would be a toss-up
	return j + len(t)&negative
}

// maxMoves bounds the fingerprints that one add moves. Four moves reach 680 buckets, which
// is enough to fill about 96% of the slots.
const maxMoves = 4

// freeSlot makes a slot free in one of the full buckets i and j, and returns which. If it
// cannot, it changes nothing.
//
// It tries all chains of one move, then all of two, and so on (iterative deepening). The
// first chain that it finds is thus a shortest, and cannot pass through a bucket twice.
func (t buckets) freeSlot(i, j int) (freed int, ok bool) {
	for moves := 1; moves <= maxMoves; moves++ {
		if t.evict(i, moves) {
			return i, true
		}
		if t.evict(j, moves) {
			return j, true
		}
	}
	return 0, false
}

// evict moves a fingerprint of the full bucket i to its partner, as the last of a chain
// of so many moves. Nothing moves until the far end of the chain has been found:
//
//	i: |a b c d| --c--> |e f g h| --e--> |k l _ _|     e moves first, and then c
func (t buckets) evict(i, moves int) bool {
	for slot := range bucketSlots {
		fp := t[i].at(slot)
		j := t.partner(i, fp)
		if moves > 1 && !t.evict(j, moves-1) || t[j].full() {
			continue
		}
		t[j] = t[j].with(fp)
		t[i] = t[i].without(slot)
		return true
	}
	return false
}
