// Package murmur computes Austin Appleby's MurmurHash64A and MurmurHash2, the
// hashes on which Redis's HyperLogLog and RedisBloom's filters are defined.
// Input is read as little-endian on every architecture.
package murmur

import "encoding/binary"

// HLLSeed is the seed with which Redis hashes HyperLogLog elements.
const HLLSeed = 0xadc83b19

const (
	m64 = 0xc6a4a7935bd1e995
	m32 = 0x5bd1e995
)

// Sum64 returns the MurmurHash64A of data.
func Sum64(data []byte, seed uint64) uint64 {
	n := len(data)
	h := Start(n, seed)
	for i := 0; i+8 <= n; i += 8 {
		h = Absorb(h, Word(data, i))
	}
	if n%8 != 0 {
		h = Absorb(h, Tail(data))
	}
	return Finish(h)
}

// Start, Word, Tail, Absorb and Finish are the steps of [Sum64]. All but Tail are small
// enough to inline, for a caller that cannot spare the call.

// Start returns the state before the first word of a key of n bytes.
func Start(n int, seed uint64) uint64 { return seed ^ uint64(n)*m64 }

// Word returns the eight bytes at data[i:], mixed.
func Word(data []byte, i int) uint64 {
	k := binary.LittleEndian.Uint64(data[i:i+8:i+8]) * m64
	return (k ^ k>>47) * m64
}

// Tail returns the 1 to 7 bytes after the last whole word. They are not mixed.
func Tail(data []byte) uint64 {
	n := len(data)
	if n < 8 {
		return short(data)
	}
	// The last eight bytes, less those that belong to a whole word.
	return binary.LittleEndian.Uint64(data[n-8:]) >> (uint(-8*n) % 64)
}

// Absorb returns the state after a word or the tail.
func Absorb(h, k uint64) uint64 { return (h ^ k) * m64 }

// Finish returns the hash for a final state.
func Finish(h uint64) uint64 {
	h = (h ^ h>>47) * m64
	return h ^ h>>47
}

// Chain64 returns first = Sum64(data, seed) and Sum64(data, first). The words of
// a short key, whose mixing does not depend on the seed, are mixed only once.
func Chain64(data []byte, seed uint64) (first, second uint64) {
	var words [8]uint64
	n := len(data)
	if n >= 8*len(words) {
		first = Sum64(data, seed)
		return first, Sum64(data, first)
	}
	h, count := Start(n, seed), n/8
	for i := range count {
		words[i] = Word(data, 8*i)
		h = Absorb(h, words[i])
	}
	if n%8 != 0 {
		words[count] = Tail(data)
		h = Absorb(h, words[count])
		count++
	}
	first = Finish(h)
	h = Start(n, first)
	for _, k := range words[:count] {
		h = Absorb(h, k)
	}
	return first, Finish(h)
}

// Sum32 returns the 32-bit MurmurHash2 of data.
func Sum32(data []byte, seed uint32) uint32 {
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m32
		h = h*m32 ^ (k^k>>24)*m32
	}
	if len(data) > 0 {
		h = (h ^ uint32(short(data))) * m32
	}
	h = (h ^ h>>13) * m32
	return h ^ h>>15
}

// short reads 1 to 7 bytes as one integer. Overlapping loads stand in for a
// loop, whose trip count the processor could not predict.
func short(b []byte) uint64 {
	n := uint(len(b))
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4))
	}
	return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
}
