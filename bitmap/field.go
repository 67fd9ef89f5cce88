package bitmap

import (
	"encoding/binary"
	"fmt"
)

// An Overflow rule says what a write does with a value that its field cannot
// hold.
type Overflow int

// The rules are BITFIELD's WRAP, SAT and FAIL.
const (
	Wrap     Overflow = iota // keep the low bits
	Saturate                 // store the nearest value that fits
	Fail                     // change nothing and return ErrOverflow
)

// A Field is an integer inside a bitmap, as BITFIELD addresses one. It need not
// be aligned. Redis's "i5 #3" is Field{Offset: 3 * 5, Bits: 5, Signed: true}.
type Field struct {
	Offset   uint32   // the position of the highest bit
	Bits     int      // 1 to 64 if Signed, otherwise 1 to 63
	Signed   bool     // in two's complement
	Overflow Overflow // for writes
}

// GetField returns the value of f, in which bits past the end are off. It never
// grows the bitmap. The only error is [ErrInvalid].
func (b *Bitmap) GetField(f Field) (int64, error) {
	if !f.valid() {
		return 0, f.invalid()
	}
	return b.load(f), nil
}

// SetField stores v in f under its overflow rule, growing Size to hold it, and
// returns the old value. On [ErrInvalid], [ErrOverflow], or [ErrTooLarge] for a
// field that passes bit 2^32-1 or GOMEMLIMIT, nothing changes, not even Size.
func (b *Bitmap) SetField(f Field, v int64) (was int64, err error) {
	was, err = b.GetField(f)
	if err != nil {
		return 0, err
	}
	if _, err := b.storeSum(f, 0, v); err != nil {
		return 0, err
	}
	return was, nil
}

// IncrField adds by, which may be negative, to f and returns the new value. It
// grows the bitmap and fails as [Bitmap.SetField] does.
func (b *Bitmap) IncrField(f Field, by int64) (now int64, err error) {
	was, err := b.GetField(f)
	if err != nil {
		return 0, err
	}
	return b.storeSum(f, was, by)
}

func (f Field) valid() bool {
	return f.Bits >= 1 && (f.Bits < 64 || f.Bits == 64 && f.Signed) && f.Overflow >= Wrap && f.Overflow <= Fail
}

func (f Field) invalid() error {
	return fmt.Errorf("%w: field %+v needs 1 to 63 bits, or 64 if signed, and Wrap, Saturate or Fail", ErrInvalid, f)
}

// spare returns how many bits of a word the field leaves unused.
func (f Field) spare() uint { return uint(64-f.Bits) & 63 }

// fromTop returns the value of the field that fills the top of word.
func (f Field) fromTop(word uint64) int64 {
	if f.Signed {
		return int64(word) >> f.spare()
	}
	return int64(word >> f.spare())
}

// limit returns the field's lowest or highest value.
func (f Field) limit(highest bool) int64 {
	var top uint64
	if f.Signed {
		top = 1 << 63
	}
	if highest {
		top = ^top
	}
	return f.fromTop(top)
}

// storeSum writes base+by, where base is a value that f can hold.
func (b *Bitmap) storeSum(f Field, base, by int64) (int64, error) {
	end := uint64(f.Offset) + uint64(f.Bits)
	if end > maxBits {
		return 0, fmt.Errorf("%w: a field of %d bits at %d", ErrTooLarge, f.Bits, f.Offset)
	}
	sum := base + by
	value := f.fromTop(uint64(sum) << f.spare())
	// The sum may have wrapped as an int64 before it was cut to the field.
	wrapped := (sum < base) != (by < 0)
	if wrapped || value != sum {
		switch f.Overflow {
		case Saturate:
			value = f.limit(by > 0)
		case Fail:
			return 0, fmt.Errorf("%w: a field of %d bits holds %d to %d", ErrOverflow, f.Bits, f.limit(false), f.limit(true))
		}
	}
	size := bytesFor(end)
	if size > cap(b.data) {
		if err := checkMemory(b.capacityFor(size)); err != nil {
			return 0, err
		}
	}
	b.grow(size)
	b.store(f, value)
	return value, nil
}

// fieldSpan is the most bytes that a field touches.
const fieldSpan = 9

func (b *Bitmap) load(f Field) int64 {
	data := b.data[min(int(f.Offset/8), len(b.data)):]
	if len(data) < fieldSpan {
		var padded [fieldSpan]byte
		copy(padded[:], data)
		data = padded[:]
	}
	shift := f.Offset % 8
	return f.fromTop(binary.BigEndian.Uint64(data)<<shift | uint64(data[8])>>(8-shift))
}

// store writes a field that lies within the bitmap.
func (b *Bitmap) store(f Field, value int64) {
	b.erasures++
	data := b.data[f.Offset/8:]
	if len(data) >= fieldSpan {
		f.put(data, value)
		return
	}
	var padded [fieldSpan]byte
	copy(padded[:], data)
	f.put(padded[:], value)
	copy(data, padded[:])
}

// put writes value to the fieldSpan bytes at the start of data.
func (f Field) put(data []byte, value int64) {
	// The value and its mask start at the top of a word. Shifting them right lines them
	// up with the first eight bytes, and the bits that fall off go to the ninth.
	top := uint64(value) << f.spare()
	mask := ^uint64(0) << f.spare()
	shift := f.Offset % 8
	kept := binary.BigEndian.Uint64(data) &^ (mask >> shift)
	binary.BigEndian.PutUint64(data, kept|top>>shift)
	blend(&data[8], byte(mask<<(8-shift)), byte(top<<(8-shift)))
}
