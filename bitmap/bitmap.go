package bitmap

import (
	"errors"
	"fmt"
	"log/slog"
	"math/bits"
	"slices"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/nocopy"
)

var (
	// ErrInvalid reports a [Field] with an impossible width or overflow rule, or
	// text that is not base64.
	ErrInvalid = errors.New("bitmap: invalid argument")
	// ErrOverflow reports a value that does not fit a field whose rule is [Fail].
	ErrOverflow = errors.New("bitmap: overflow")
	// ErrTooLarge reports data, or a write to a field, that passes 2^32 bits or
	// the memory that GOMEMLIMIT allows.
	ErrTooLarge = errors.New("bitmap: too large")
)

const (
	maxBits = 1 << 32
	maxSize = maxBits / 8
)

// A Bitmap is a sequence of bits that grows as they are written. The zero
// Bitmap is empty and ready to use. Copy one with [Bitmap.Clone], not by
// assignment. A nil *Bitmap passed as an argument counts as empty, like a
// missing key in Redis.
type Bitmap struct {
	_ nocopy.Marker
	state
}

// state is apart from Bitmap so that it can have value methods: see
// internal/textform.
type state struct {
	// Invariants: data has at most maxSize bytes, and its spare capacity is all
	// zeros, so growing into it is free.
	data []byte

	// erasures counts the writes that may have turned a bit off, which tells All
	// that the positions it has read ahead may be stale.
	erasures uint
}

// String gives the size, and none of the bits.
func (s state) String() string { return fmt.Sprintf("bitmap.Bitmap{%d bytes}", len(s.data)) }

// LogValue makes log/slog print String.
func (s state) LogValue() slog.Value { return slog.StringValue(s.String()) }

// Size returns the length in bytes, as STRLEN does.
func (b *Bitmap) Size() int { return len(b.data) }

// end returns the first position past the stored bytes.
func (b *Bitmap) end() uint64 { return 8 * uint64(len(b.data)) }

// Clear empties the bitmap and releases its memory.
func (b *Bitmap) Clear() { b.replace(nil) }

func (b *Bitmap) replace(data []byte) {
	b.data = data
	b.erasures++
}

// Clone returns an independent copy of the same Size.
func (b *Bitmap) Clone() *Bitmap { return &Bitmap{state: state{data: slices.Clone(b.data)}} }

// Get reports whether bit i is on.
func (b *Bitmap) Get(i uint32) bool {
	return uint(i/8) < uint(len(b.data)) && b.data[i/8]&(0x80>>(i%8)) != 0
}

// Set turns bit i on or off and returns what it was. Like SETBIT, it grows Size
// to reach i even when on is false.
func (b *Bitmap) Set(i uint32, on bool) (was bool) {
	if int(i/8) >= len(b.data) {
		b.grow(int(i/8) + 1)
	}
	p, mask := &b.data[i/8], byte(0x80)>>(i%8)
	was = *p&mask != 0
	if on {
		*p |= mask
	} else {
		*p &^= mask
		b.erasures++
	}
	return was
}

// SetRange is [Bitmap.Set] for every position in [from, to) below 2^32, so it
// too grows Size even when on is false. To turn off everything from a position
// onward, use [Bitmap.Truncate].
func (b *Bitmap) SetRange(from, to uint64, on bool) {
	to = min(to, maxBits)
	if from >= to {
		return
	}
	oldEnd := b.end()
	b.grow(bytesFor(to))
	if !on {
		b.erasures++
		// New bytes are zero already, and cost no memory until touched.
		to = min(to, oldEnd)
		if from >= to {
			return
		}
	}
	data, head, tail := b.cover(from, to)
	last := len(data) - 1
	blend(&data[0], head, filled(on))
	blend(&data[last], tail, filled(on))
	if last > 1 {
		fill(data[1:last], filled(on))
	}
}

// Truncate drops the bits from position n onward, and the bytes that held only
// those. It keeps the memory for later growth.
func (b *Bitmap) Truncate(n uint64) {
	if n < b.end() {
		b.SetRange(n, b.end(), false)
		b.data = b.data[:bytesFor(n)]
	}
}

// Count returns how many bits are on.
func (b *Bitmap) Count() uint64 { return count(isa.Best, b.data) }

// CountRange returns how many bits in [from, to) are on.
func (b *Bitmap) CountRange(from, to uint64) uint64 {
	to = min(to, b.end())
	if from >= to {
		return 0
	}
	data, head, tail := b.cover(from, to)
	last := len(data) - 1
	if last == 0 {
		return uint64(bits.OnesCount8(data[0] & head))
	}
	ends := bits.OnesCount8(data[0]&head) + bits.OnesCount8(data[last]&tail)
	return count(isa.Best, data[1:last]) + uint64(ends)
}

// cover returns the bytes that hold a non-empty range within the bitmap, and
// the range's bits in the first and in the last of them.
func (b *Bitmap) cover(from, to uint64) (data []byte, head, tail byte) {
	data = b.data[from/8 : bytesFor(to)]
	head = 0xff >> (from % 8)
	tail = 0xff << (-to % 8) // -to%8 is how many bits of the last byte lie past the range
	if len(data) == 1 {
		return data, head & tail, head & tail
	}
	return data, head, tail
}

// grow pads the bitmap with zeros to at least size bytes.
func (b *Bitmap) grow(size int) {
	if size > cap(b.data) {
		grown := make([]byte, size, b.capacityFor(size))
		copy(grown, b.data)
		b.data = grown
	}
	b.data = b.data[:max(size, len(b.data))]
}

// capacityFor returns what grow allocates to reach size. The spare capacity keeps a
// run of small steps linear in time.
func (b *Bitmap) capacityFor(size int) int { return min(max(size, cap(b.data)*3/2, 8), maxSize) }

// checkMemory refuses an allocation that would pass GOMEMLIMIT.
func checkMemory(size int) error {
	if !memlimit.Allows(uint64(size)) {
		return fmt.Errorf("%w: %d more bytes would pass GOMEMLIMIT", ErrTooLarge, size)
	}
	return nil
}

// bytesFor returns how many bytes hold n bits.
func bytesFor(n uint64) int { return int((n + 7) / 8) }

// filled returns the byte whose bits are all on, or all off.
func filled(on bool) byte {
	if on {
		return 0xff
	}
	return 0
}

// blend copies the bits of value under mask to *p.
func blend(p *byte, mask, value byte) { *p = *p&^mask | value&mask }

// fill sets every byte of data, which is not empty, to value.
func fill(data []byte, value byte) {
	if value == 0 {
		clear(data)
		return
	}
	const cached = 8 << 10 // a longer source would be read back from memory
	data[0] = value
	for n := 1; n < len(data); {
		n += copy(data[n:], data[:min(n, cached)])
	}
}
