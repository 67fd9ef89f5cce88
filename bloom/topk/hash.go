package topk

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/marrow/marrow/internal/murmur"
)

// Redis hashes a key with the 32-bit MurmurHash2, once for its fingerprint and once
// for each row, with the row's number as the seed.
const (
	fingerprintSeed = 1919
	murmurFactor    = 0x5bd1e995
)

func fingerprintOf(key []byte) uint32 { return murmur.Sum32(key, fingerprintSeed) }

// rowsPerGroup is how many rows' hashes are computed together.
const rowsPerGroup = 4

// hashGroup returns key's fingerprint, and puts in hashes those for the rows from
// first on. It is five calls of murmur.Sum32 in one loop: a word's mixing does not
// depend on the seed, and the five chains of multiplications overlap.
func hashGroup(hashes *[rowsPerGroup]uint32, key []byte, first uint32) (fingerprint uint32) {
	const m = murmurFactor
	n := uint32(len(key))
	f, a, b, c, d := fingerprintSeed^n, first^n, (first+1)^n, (first+2)^n, (first+3)^n
	for i := 0; i+4 <= len(key); i += 4 {
		word := binary.LittleEndian.Uint32(key[i:i+4:i+4]) * m
		word = (word ^ word>>24) * m
		f, a, b, c, d = f*m^word, a*m^word, b*m^word, c*m^word, d*m^word
	}

	// The last 0 to 3 bytes. If there are none, the step is made to do nothing, which
	// costs less than a branch on the length.
	var tail uint32
	if len(key) >= 4 {
		tail = uint32(uint64(binary.LittleEndian.Uint32(key[len(key)-4:])) >> (32 - n%4*8))
	} else {
		for i, last := range key {
			tail |= uint32(last) << (8 * i)
		}
	}
	factor := [4]uint32{1, m, m, m}[n%4]
	finish := func(h uint32) uint32 {
		h = (h ^ tail) * factor
		h = (h ^ h>>13) * m
		return h ^ h>>15
	}
	hashes[0], hashes[1], hashes[2], hashes[3] = finish(a), finish(b), finish(c), finish(d)
	return finish(f)
}

// A modulus finds remainders with two multiplications instead of a division (Lemire,
// Kaser and Kurz, 2019).
type modulus struct {
	divisor uint32
	inverse uint64 // 2^64 / divisor, rounded up
}

func newModulus(divisor uint32) modulus {
	return modulus{divisor, math.MaxUint64/uint64(divisor) + 1}
}

// of returns h % divisor. h × inverse wraps around to the fractional part of
// h / divisor, and that times the divisor is the remainder.
func (m modulus) of(h uint32) uint {
	remainder, _ := bits.Mul64(uint64(h)*m.inverse, uint64(m.divisor))
	return uint(remainder)
}
