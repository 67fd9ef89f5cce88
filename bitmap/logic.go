package bitmap

import (
	"bytes"

	"github.com/marrow/marrow/internal/isa"
)

// And keeps the bits that are also on in other. Like [Bitmap.Or], [Bitmap.Xor]
// and [Bitmap.AndNot], it leaves b with the longer Size of the two, as BITOP
// does, and other may be b itself.
func (b *Bitmap) And(other *Bitmap) {
	n := b.combine(opAnd, other)
	clear(b.data[n:])
	b.grow(len(other.bytes()))
}

// Or turns on the bits that are on in other.
func (b *Bitmap) Or(other *Bitmap) { b.absorb(opOr, other) }

// Xor flips the bits that are on in other.
func (b *Bitmap) Xor(other *Bitmap) { b.absorb(opXor, other) }

// absorb applies an operation that turns zeros into a copy of other.
func (b *Bitmap) absorb(op operation, other *Bitmap) {
	n := b.combine(op, other)
	b.grow(len(other.bytes()))
	copy(b.data[n:], other.bytes()[n:])
}

// AndNot turns off the bits that are on in other.
func (b *Bitmap) AndNot(other *Bitmap) {
	b.combine(opAndNot, other)
	b.grow(len(other.bytes()))
}

// Not flips every bit within Size.
func (b *Bitmap) Not() { b.combine(opNot, b) }

// combine applies op as far as the shorter bitmap goes, and returns that size.
func (b *Bitmap) combine(op operation, other *Bitmap) int {
	mine, theirs := b.overlap(other)
	combine(isa.Best, op, mine, theirs)
	b.erasures++
	return len(mine)
}

// AndCount returns how many bits are on in both, and changes neither.
func (b *Bitmap) AndCount(other *Bitmap) uint64 {
	mine, theirs := b.overlap(other)
	return andCount(isa.Best, mine, theirs)
}

// Equal reports whether the same bits are on in both, whatever their Size.
func (b *Bitmap) Equal(other *Bitmap) bool {
	mine, theirs := b.overlap(other)
	allOff := func(data []byte) bool { return skip(isa.Best, data, 0) == len(data) }
	return bytes.Equal(mine, theirs) && allOff(b.data[len(mine):]) && allOff(other.bytes()[len(mine):])
}

// overlap returns the bytes of each bitmap as far as the shorter goes.
func (b *Bitmap) overlap(other *Bitmap) (mine, theirs []byte) {
	n := min(len(b.data), len(other.bytes()))
	return b.data[:n], other.bytes()[:n]
}

func (b *Bitmap) bytes() []byte {
	if b == nil {
		return nil
	}
	return b.data
}
