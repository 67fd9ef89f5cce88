package bitmap

import (
	"iter"
	"math/bits"

	"github.com/marrow/marrow/internal/isa"
)

// Next returns the first position at or after from whose bit equals on. Bits
// past the end are off, so a search for an off bit fails only if there is none
// below 2^32.
func (b *Bitmap) Next(from uint64, on bool) (i uint32, ok bool) {
	return b.NextInRange(from, maxBits, on)
}

// NextInRange is [Bitmap.Next] within [from, to). It reads nothing beyond.
func (b *Bitmap) NextInRange(from, to uint64, on bool) (i uint32, ok bool) {
	to = min(to, maxBits)
	if stored := min(to, b.end()); from < stored {
		from = firstFrom(b.data[:bytesFor(stored)], from, on)
	}
	if from >= to || on && from >= b.end() {
		return 0, false
	}
	return uint32(from), true
}

// firstFrom returns the first position in data, at or after from, whose bit equals
// on. If there is none, it returns the position past the end.
func firstFrom(data []byte, from uint64, on bool) uint64 {
	unwanted := filled(!on)
	at := int(from / 8)
	matches := (data[at] ^ unwanted) & (0xff >> (from % 8))
	if matches == 0 {
		at += 1 + skip(isa.Best, data[at+1:], unwanted)
		if at == len(data) {
			return 8 * uint64(at)
		}
		matches = data[at] ^ unwanted
	}
	return 8*uint64(at) + uint64(bits.LeadingZeros8(matches))
}

// All yields the positions of the bits that are on, in ascending order.
//
// The loop may write to the bitmap, and goes no further than the Size at its start.
// A bit that is turned off before the loop reaches it is not yielded; one that is
// turned on may or may not be.
func (b *Bitmap) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var found offsets
		size := len(b.data)
		for at := 0; at < min(size, len(b.data)); at += stride {
			var n int
			at, n = listNext(&found, b.data[:min(size, len(b.data))], at)
			first := 8 * uint32(at)
			erasures := b.erasures
			for _, offset := range found[:n] {
				i := first + uint32(offset)
				if b.erasures != erasures && !b.Get(i) {
					continue
				}
				if !yield(i) {
					return
				}
			}
		}
	}
}

// listNext lists the stride that starts at the first byte from data[at] on that is
// not zero. It returns that byte's index and the number of offsets.
func listNext(found *offsets, data []byte, at int) (start, n int) {
	if data[at] == 0 {
		at += skip(isa.Best, data[at:], 0)
	}
	return at, list(isa.Best, found, data[at:min(at+stride, len(data))])
}
