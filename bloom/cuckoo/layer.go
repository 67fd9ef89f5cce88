package cuckoo

import (
	"bytes"
	"math/bits"
)

// A layer is one of the tables of a [Scalable]. Every rule here, down to which of two
// free slots is taken, is Redis's, because the bytes must come out the same.
//
// Invariants: the number of buckets, mask+1, is a power of two, and slots has bucketSize
// bytes for each. A slot is a fingerprint, or 0 if it is free.
type layer struct {
	slots      []byte
	mask       uint64
	bucketSize int
}

const free = 0

// byteFingerprint returns what a Scalable keeps of a key: 1 to 255.
func byteFingerprint(h uint64) byte { return byte(h%255) + 1 }

// partnerOf turns a hash that selects one of a fingerprint's buckets into a hash that
// selects the other, in a layer of any size.
func partnerOf(h uint64, fp byte) uint64 { return h ^ uint64(fp)*0x5bd1e995 }

// start returns the first slot of the bucket that h selects.
func (l *layer) start(h uint64) int { return int(h&l.mask) * l.bucketSize }

func (l *layer) bucket(h uint64) []byte { return l.slots[l.start(h):][:l.bucketSize] }

// matchBytes is [bucket.match] for eight slots of one byte.
func matchBytes(slots uint64, want byte) uint64 {
	const eachByte = 0x0101010101010101
	x := slots ^ uint64(want)*eachByte
	return (x - eachByte) &^ x & (eachByte << 7)
}

// matchTwo and matchFour serve the two common bucket sizes. They join the buckets that two
// hashes select into one word, in that order, and apply matchBytes.
func (l *layer) matchTwo(h, partner uint64, want byte) uint64 {
	i, j := h&l.mask*2, partner&l.mask*2
	both := uint64(le.Uint16(l.slots[i:i+2])) | uint64(le.Uint16(l.slots[j:j+2]))<<16
	return matchBytes(both, want) & (1<<32 - 1)
}

func (l *layer) matchFour(h, partner uint64, want byte) uint64 {
	i, j := h&l.mask*4, partner&l.mask*4
	both := uint64(le.Uint32(l.slots[i:i+4])) | uint64(le.Uint32(l.slots[j:j+4]))<<32
	return matchBytes(both, want)
}

// find returns the first slot that holds want, in the bucket that h selects or else in
// its partner for fp. It returns -1 if there is none.
func (l *layer) find(h uint64, fp, want byte) int {
	partner := partnerOf(h, fp)
	var matches uint64
	switch l.bucketSize {
	case 2:
		matches = l.matchTwo(h, partner, want)
	case 4:
		matches = l.matchFour(h, partner, want)
	default:
		return l.scan(h, partner, want)
	}
	if matches == 0 {
		return -1
	}
	first := bits.TrailingZeros64(matches) / 8
	start, partnerStart := l.start(h), l.start(partner)
	if first >= l.bucketSize {
		start = partnerStart - l.bucketSize
	}
	return start + first
}

// scan is find for any bucket size.
func (l *layer) scan(h, partner uint64, want byte) int {
	if slot := bytes.IndexByte(l.bucket(h), want); slot >= 0 {
		return l.start(h) + slot
	}
	if slot := bytes.IndexByte(l.bucket(partner), want); slot >= 0 {
		return l.start(partner) + slot
	}
	return -1
}

// place puts fp in the first free slot of its two buckets, if they have one.
func (l *layer) place(h uint64, fp byte) bool {
	slot := l.find(h, fp, free)
	if slot >= 0 {
		l.slots[slot] = fp
	}
	return slot >= 0
}

// count returns how many slots of its buckets hold fp, and how many slots those have.
func (l *layer) count(h uint64, fp byte) (matches, slots int) {
	matches = bytes.Count(l.bucket(h), []byte{fp})
	partner := partnerOf(h, fp)
	if l.start(partner) == l.start(h) { // which happens in layers of up to 128 buckets
		return matches, l.bucketSize
	}
	return matches + bytes.Count(l.bucket(partner), []byte{fp}), 2 * l.bucketSize
}

// evict adds a fingerprint whose buckets are both full. In each round it swaps the
// fingerprint in hand with one in the present bucket, taking the slots in turn, and
// carries that one to its other bucket. It stops when it arrives at a free slot.
//
// After so many rounds it walks back and undoes every swap, so that no key is lost. The
// way back needs no record: the fingerprint in hand leads to the bucket that it came from.
func (l *layer) evict(h uint64, fp byte, rounds int) bool {
	slot := 0
	for range rounds {
		taken := &l.slots[l.start(h)+slot]
		fp, *taken = *taken, fp
		h = partnerOf(h, fp)
		for i, other := range l.bucket(h) {
			if other == free {
				l.bucket(h)[i] = fp
				return true
			}
		}
		slot++
		if slot == l.bucketSize {
			slot = 0
		}
	}
	for round := rounds - 1; round >= 0; round-- {
		h = partnerOf(h, fp)
		taken := &l.slots[l.start(h)+round%l.bucketSize]
		fp, *taken = *taken, fp
	}
	return false
}

// drain moves each fingerprint to the first of the older layers that has a free slot for
// it, and reports whether all went. No older layer has more buckets, so a bucket's index
// holds all the bits of the hash that they need.
func (l *layer) drain(older []layer) (emptied bool) {
	emptied = true
	for h := range l.mask + 1 {
		slots := l.bucket(h)
		for i, fp := range slots {
			switch {
			case fp == free:
			case placeInOldest(older, h, fp):
				slots[i] = free
			default:
				emptied = false
			}
		}
	}
	return emptied
}

func placeInOldest(layers []layer, h uint64, fp byte) bool {
	for i := range layers {
		if layers[i].place(h, fp) {
			return true
		}
	}
	return false
}
