package scalable

import (
	"math"
	"math/bits"

	"github.com/marrow/marrow/internal/murmur"
)

const hashSeed, oldHashSeed = 0xc6a4a7935bd1e995, 0x9747b28c

// A hash gives a key's probes, the same in every layer: probe i is at + i*step,
// wrapped to 64 bits, modulo the layer's size.
type hash struct{ at, step uint64 }

func (f *Filter) hash(key []byte) hash {
	if f.options&wideHashes == 0 {
		at := murmur.Sum32(key, oldHashSeed)
		return hash{uint64(at), uint64(murmur.Sum32(key, at))}
	}
	at, step := murmur.Chain64(key, hashSeed)
	return hash{at, step}
}

// A layer is a classic Bloom filter. Bit p is in byte p/8, under mask 1 << p%8.
//
// Invariants: those that fault checks, and once attached, data has bits/8 bytes.
type layer struct {
	data    []byte
	modulus modulus // the number of bits in use
	hashes  uint64  // probes for each key

	items, capacity       uint64
	bits                  uint64
	log2                  uint64 // if not 0, only the first 2^log2 bits are used
	errorRate, bitsPerKey float64
}

// attach gives a planned or decoded layer its bits.
func (l *layer) attach(data []byte) {
	l.data = data
	l.modulus = newModulus(l.bits)
	if l.log2 > 0 {
		l.modulus = newModulus(1 << l.log2)
	}
}

// A modulus takes remainders with two multiplications, which cost far less than
// a division (Barrett's reduction).
type modulus struct{ n, inverse uint64 }

func newModulus(n uint64) modulus { return modulus{n, math.MaxUint64 / n} }

// reduce returns x % m.n. The quotient is right or too low by one, at random. So n is
// taken off once more, and given back if that was too much. The sign is used as a
// mask, since the compiler would turn a comparison into a branch.
func (m modulus) reduce(x uint64) uint64 {
	quotient, _ := bits.Mul64(x, m.inverse)
	r := x - quotient*m.n - m.n
	return r + m.n&uint64(int64(r)>>63)
}

// bit returns a number whose lowest bit is the one that probe x lands on.
func (l *layer) bit(x uint64) uint {
	p := l.modulus.reduce(x)
	return uint(l.data[p/8]) >> (p % 8)
}

// has branches on four probes at a time. About half of all bits are set, so a
// branch on each would be mispredicted for most absent keys.
func (l *layer) has(h hash) bool {
	left := l.hashes
	for ; left >= 4; left -= 4 {
		if l.bit(h.at)&l.bit(h.at+h.step)&l.bit(h.at+2*h.step)&l.bit(h.at+3*h.step)&1 == 0 {
			return false
		}
		h.at += 4 * h.step
	}
	all := uint(1)
	for ; left > 0; left-- {
		all &= l.bit(h.at)
		h.at += h.step
	}
	return all != 0
}

// add sets a key's bits, and counts the key if any was clear.
func (l *layer) add(h hash) (added bool) {
	var fresh byte
	data, m := l.data, l.modulus
	for range l.hashes {
		p := m.reduce(h.at)
		old := data[p/8]
		now := old | 1<<(p%8)
		data[p/8] = now
		fresh |= now ^ old
		h.at += h.step
	}
	if fresh != 0 {
		l.items++
	}
	return fresh != 0
}
