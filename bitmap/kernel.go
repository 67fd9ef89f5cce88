package bitmap

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/marrow/marrow/internal/isa"
)

// This file holds the Go twins of the assembly kernels. The dispatch functions
// (count, andCount, combine and skipBlocks, in the file for each architecture) hand
// whole blocks to the assembly and the rest to these. Where a kernel takes two
// slices they are equally long, and either the same bytes or apart.

// block is how many bytes the assembly takes at a time.
const block = 256

// wholeBlocks rounds a number of bytes down to whole blocks.
func wholeBlocks(n int) int { return n &^ (block - 1) }

// An operation combines two bits. The assembly knows these by value.
type operation int

const (
	opAnd operation = iota
	opOr
	opXor
	opAndNot
	opNot // of the source; the destination's old value does not count
)

// A chunk is eight words. The twins take one at a time and name each of its words
// by a constant, so the compiler checks bounds once a chunk. With a check for each
// word, the checks take over half of the time.
type chunk [chunkSize]byte

const chunkSize = 64

func chunkAt(data []byte, i int) *chunk { return (*chunk)(data[i : i+chunkSize]) }

// word returns word i. The order of its bytes does not matter to logic or counting.
func (c *chunk) word(i int) uint64 { return binary.LittleEndian.Uint64(c[8*i:]) }

func (c *chunk) setWord(i int, word uint64) { binary.LittleEndian.PutUint64(c[8*i:], word) }

func (c *chunk) count(i int) int { return bits.OnesCount64(c.word(i)) }

func (c *chunk) andCount(i int, other *chunk) int { return bits.OnesCount64(c.word(i) & other.word(i)) }

// padded returns a chunk that starts with data, which is shorter, and ends in zeros.
func padded(data []byte) *chunk {
	var c chunk
	copy(c[:], data)
	return &c
}

// countGo returns how many bits of data are on.
func countGo(data []byte) uint64 {
	var n uint64
	i := 0
	for ; i <= len(data)-chunkSize; i += chunkSize {
		c := chunkAt(data, i)
		n += uint64(c.count(0) + c.count(1) + c.count(2) + c.count(3))
		n += uint64(c.count(4) + c.count(5) + c.count(6) + c.count(7))
	}
	return n + andCountShort(data[i:], data[i:])
}

// andCountGo returns how many bits are on in both a and b.
func andCountGo(a, b []byte) uint64 {
	var n uint64
	i := 0
	for ; i <= len(a)-chunkSize; i += chunkSize {
		x, y := chunkAt(a, i), chunkAt(b, i)
		n += uint64(x.andCount(0, y) + x.andCount(1, y) + x.andCount(2, y) + x.andCount(3, y))
		n += uint64(x.andCount(4, y) + x.andCount(5, y) + x.andCount(6, y) + x.andCount(7, y))
	}
	return n + andCountShort(a[i:], b[i:])
}

// andCountShort is andCountGo for less than a chunk.
func andCountShort(a, b []byte) uint64 {
	n, i := 0, 0
	for ; i <= len(a)-8; i += 8 {
		n += bits.OnesCount64(binary.LittleEndian.Uint64(a[i:]) & binary.LittleEndian.Uint64(b[i:]))
	}
	for ; i < len(a); i++ {
		n += bits.OnesCount8(a[i] & b[i])
	}
	return uint64(n)
}

// combineGo sets dst to dst op src.
func combineGo(op operation, dst, src []byte) {
	whole := len(dst) &^ (chunkSize - 1)
	combineChunks(op, dst[:whole], src[:whole])
	if whole < len(dst) {
		last := padded(dst[whole:])
		combineChunks(op, last[:], padded(src[whole:])[:])
		copy(dst[whole:], last[:])
	}
}

// combineChunks is combineGo for a whole number of chunks.
func combineChunks(op operation, dst, src []byte) {
	switch op {
	case opAnd:
		for i := 0; i < len(dst); i += chunkSize {
			d, s := chunkAt(dst, i), chunkAt(src, i)
			d.setWord(0, d.word(0)&s.word(0))
			d.setWord(1, d.word(1)&s.word(1))
			d.setWord(2, d.word(2)&s.word(2))
			d.setWord(3, d.word(3)&s.word(3))
			d.setWord(4, d.word(4)&s.word(4))
			d.setWord(5, d.word(5)&s.word(5))
			d.setWord(6, d.word(6)&s.word(6))
			d.setWord(7, d.word(7)&s.word(7))
		}
	case opOr:
		for i := 0; i < len(dst); i += chunkSize {
			d, s := chunkAt(dst, i), chunkAt(src, i)
			d.setWord(0, d.word(0)|s.word(0))
			d.setWord(1, d.word(1)|s.word(1))
			d.setWord(2, d.word(2)|s.word(2))
			d.setWord(3, d.word(3)|s.word(3))
			d.setWord(4, d.word(4)|s.word(4))
			d.setWord(5, d.word(5)|s.word(5))
			d.setWord(6, d.word(6)|s.word(6))
			d.setWord(7, d.word(7)|s.word(7))
		}
	case opXor:
		for i := 0; i < len(dst); i += chunkSize {
			d, s := chunkAt(dst, i), chunkAt(src, i)
			d.setWord(0, d.word(0)^s.word(0))
			d.setWord(1, d.word(1)^s.word(1))
			d.setWord(2, d.word(2)^s.word(2))
			d.setWord(3, d.word(3)^s.word(3))
			d.setWord(4, d.word(4)^s.word(4))
			d.setWord(5, d.word(5)^s.word(5))
			d.setWord(6, d.word(6)^s.word(6))
			d.setWord(7, d.word(7)^s.word(7))
		}
	case opAndNot:
		for i := 0; i < len(dst); i += chunkSize {
			d, s := chunkAt(dst, i), chunkAt(src, i)
			d.setWord(0, d.word(0)&^s.word(0))
			d.setWord(1, d.word(1)&^s.word(1))
			d.setWord(2, d.word(2)&^s.word(2))
			d.setWord(3, d.word(3)&^s.word(3))
			d.setWord(4, d.word(4)&^s.word(4))
			d.setWord(5, d.word(5)&^s.word(5))
			d.setWord(6, d.word(6)&^s.word(6))
			d.setWord(7, d.word(7)&^s.word(7))
		}
	case opNot:
		for i := 0; i < len(dst); i += chunkSize {
			d, s := chunkAt(dst, i), chunkAt(src, i)
			d.setWord(0, ^s.word(0))
			d.setWord(1, ^s.word(1))
			d.setWord(2, ^s.word(2))
			d.setWord(3, ^s.word(3))
			d.setWord(4, ^s.word(4))
			d.setWord(5, ^s.word(5))
			d.setWord(6, ^s.word(6))
			d.setWord(7, ^s.word(7))
		}
	}
}

// inEachByte returns the word whose eight bytes all equal value.
func inEachByte(value byte) uint64 { return uint64(value) * 0x0101010101010101 }

// skipGo returns how many bytes at the start of data equal value, which is 0x00 or
// 0xff.
func skipGo(data []byte, value byte) int {
	i := 0
	if value == 0 {
		for i <= len(data)-chunkSize && chunkAt(data, i).allOff() {
			i += chunkSize
		}
	} else {
		for i <= len(data)-chunkSize && chunkAt(data, i).allOn() {
			i += chunkSize
		}
	}
	return i + skipWords(data[i:], value)
}

func (c *chunk) allOff() bool {
	le := binary.LittleEndian
	return le.Uint64(c[0:])|le.Uint64(c[8:])|le.Uint64(c[16:])|le.Uint64(c[24:])|
		le.Uint64(c[32:])|le.Uint64(c[40:])|le.Uint64(c[48:])|le.Uint64(c[56:]) == 0
}

func (c *chunk) allOn() bool {
	le := binary.LittleEndian
	return le.Uint64(c[0:])&le.Uint64(c[8:])&le.Uint64(c[16:])&le.Uint64(c[24:])&
		le.Uint64(c[32:])&le.Uint64(c[40:])&le.Uint64(c[48:])&le.Uint64(c[56:]) == 1<<64-1
}

// skipWords is skipGo a word at a time, which suits a search that ends soon.
func skipWords(data []byte, value byte) int {
	pattern := inEachByte(value)
	i := 0
	for ; i <= len(data)-8; i += 8 {
		if diff := binary.LittleEndian.Uint64(data[i:]) ^ pattern; diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < len(data) && data[i] == value {
		i++
	}
	return i
}

// skipNear returns how many bytes a search should look at before it turns to
// vectors. Most searches end within a few words, too soon to pay for those. The
// vectors then start on a cache line, since a load that spans two counts double.
func skipNear(data []byte) int {
	const cacheLine = 64
	toBoundary := -uintptr(unsafe.Pointer(unsafe.SliceData(data))) % cacheLine
	return min(cacheLine+int(toBoundary), len(data))
}

// skip returns how many bytes at the start of data equal value, which is 0x00 or
// 0xff.
func skip(set isa.Set, data []byte, value byte) int {
	near := skipNear(data)
	same := skipWords(data[:near], value)
	if same < near {
		return same
	}
	same += skipBlocks(set, data[near:], value)
	return same + skipGo(data[same:], value)
}
