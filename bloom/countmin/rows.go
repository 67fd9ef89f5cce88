package countmin

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/marrow/marrow/internal/prefetch"
	"github.com/marrow/marrow/internal/view"
)

// In row r, a key's column is MurmurHash2(key, seed r) mod width. That hash mixes each word
// of the key by itself, and only then folds it into a state that depends on the seed. So a
// group of rows can share the mixing, and their states advance side by side.

const murmurFactor = 0x5bd1e995

// groupRows is how many rows are hashed together. More states would not stay in registers.
const groupRows = 8

// hashGroup runs MurmurHash2 on key for groupRows seeds, from seed on, up to but not
// including its last step.
func hashGroup(states *[groupRows]uint32, key []byte, seed uint32) {
	const m = murmurFactor
	n := uint32(len(key))
	h0, h1, h2, h3 := seed^n, (seed+1)^n, (seed+2)^n, (seed+3)^n
	h4, h5, h6, h7 := (seed+4)^n, (seed+5)^n, (seed+6)^n, (seed+7)^n
	for i := 0; i < len(key)-3; i += 4 {
		k := binary.LittleEndian.Uint32(key[i:i+4]) * m
		k = (k ^ k>>24) * m
		h0, h1, h2, h3 = h0*m^k, h1*m^k, h2*m^k, h3*m^k
		h4, h5, h6, h7 = h4*m^k, h5*m^k, h6*m^k, h7*m^k
	}
	if n%4 != 0 {
		k := tail(key)
		h0, h1, h2, h3 = (h0^k)*m, (h1^k)*m, (h2^k)*m, (h3^k)*m
		h4, h5, h6, h7 = (h4^k)*m, (h5^k)*m, (h6^k)*m, (h7^k)*m
	}
	states[0], states[1], states[2], states[3] = h0, h1, h2, h3
	states[4], states[5], states[6], states[7] = h4, h5, h6, h7
}

// tail returns the 1 to 3 bytes after the last whole word.
func tail(key []byte) (k uint32) {
	if n := len(key); n > 4 {
		return binary.LittleEndian.Uint32(key[n-4:]) >> (uint(-8*n) % 32)
	}
	for i, b := range key {
		k |= uint32(b) << (8 * uint(i) % 32)
	}
	return k
}

// column finishes the hash whose state is h, and returns it modulo the width.
//
// Two multiplications stand in for a division. The first leaves the fractional part of
// h/width, and the second scales that to a column (Lemire, Kaser and Kurz, "Faster remainder
// by direct computation", 2019). The method needs the reciprocal rounded up.
func (s *sketchState) column(h uint32) int {
	h = (h ^ h>>13) * murmurFactor
	h ^= h >> 15
	remainder, _ := bits.Mul64(uint64(h)*(s.reciprocal+1), uint64(s.width))
	return int(remainder)
}

// reciprocalOf returns the most units of 2^-64 that are below 1/width.
func reciprocalOf(width uint64) uint64 { return math.MaxUint64 / width }

// addGo, estimateGo and prefetchGo visit the key's counter in each row.

func addGo(s *sketchState, key string, n uint32) uint32 {
	least := uint32(math.MaxUint32)
	var states [groupRows]uint32
	for first := 0; first < s.depth; first += groupRows {
		hashGroup(&states, view.Bytes(key), uint32(first))
		start := first * s.width
		for _, h := range states[:min(groupRows, s.depth-first)] {
			counter := &s.counters[start+s.column(h)]
			count := min(*counter, math.MaxUint32-n) + n
			*counter = count
			least = min(least, count)
			start += s.width
		}
	}
	return least
}

func estimateGo(s *sketchState, key string) uint32 {
	least := uint32(math.MaxUint32)
	var states [groupRows]uint32
	for first := 0; first < s.depth; first += groupRows {
		hashGroup(&states, view.Bytes(key), uint32(first))
		start := first * s.width
		for _, h := range states[:min(groupRows, s.depth-first)] {
			least = min(least, s.counters[start+s.column(h)])
			start += s.width
		}
	}
	return least
}

func prefetchGo(s *sketchState, key string) {
	var states [groupRows]uint32
	var indexes [groupRows]uint64
	for first := 0; first < s.depth; first += groupRows {
		hashGroup(&states, view.Bytes(key), uint32(first))
		rows := min(groupRows, s.depth-first)
		for i, h := range states[:rows] {
			indexes[i] = uint64((first+i)*s.width + s.column(h))
		}
		prefetch.Elements(s.counters, indexes[:rows])
	}
}
