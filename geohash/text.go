package geohash

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/internal/view"
)

const (
	alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	charBits = 5
	maxChars = maxBits / charBits
)

// Two characters hold five bits of the row and five of the column, so tables
// convert a pair at a time and the bits are never interleaved:
//
//	first character   second character
//	c4 r4 c3 r3 c2    r2 c1 r1 c0 r0
var (
	// pairs maps column<<5 | row to its characters, the first in the low byte.
	pairs = func() (table [1 << 10]uint16) {
		for i := range table {
			v := interleave(uint32(i%32), uint32(i/32))
			table[i] = uint16(alphabet[v/32]) | uint16(alphabet[v%32])<<8
		}
		return table
	}()

	// firsts and seconds map a character to its share of column<<32 | row.
	firsts, seconds = shares(charBits), shares(0)
)

// foreign stands in firsts and seconds for a byte outside the alphabet.
const foreign = 1 << 63

func shares(shift int) (table [256]uint64) {
	for char := range table {
		table[char] = foreign
		if v := strings.IndexByte(alphabet, byte(char)); v >= 0 {
			row, column := deinterleave(uint64(v) << shift)
			table[char] = uint64(column)<<32 | uint64(row)
		}
	}
	return table
}

// Encode returns the geohash of p in 1 to 12 characters. Other lengths, and
// points that are not valid, are [ErrInvalid].
func Encode(p Point, chars int) (string, error) {
	if !encodes(p, chars) {
		return "", encodeError(p, chars)
	}
	text := new([maxChars]byte) // spelt in place, which spares a copy
	spell(text, gridIndex(2*p.Lat), gridIndex(p.Lon))
	return view.String(text[:chars]), nil
}

// AppendEncode appends the result of [Encode] to dst, and allocates only if dst
// lacks the capacity. On an error it returns dst as it was.
func AppendEncode(dst []byte, p Point, chars int) ([]byte, error) {
	if !encodes(p, chars) {
		return dst, encodeError(p, chars)
	}
	var text [maxChars]byte
	spell(&text, gridIndex(2*p.Lat), gridIndex(p.Lon))
	return append(dst, text[:chars]...), nil
}

func encodes(p Point, chars int) bool { return p.Valid() && chars >= 1 && chars <= maxChars }

func encodeError(p Point, chars int) error {
	if !p.Valid() {
		return p.invalid()
	}
	return fmt.Errorf("%w: %d characters is outside 1 to %d", ErrInvalid, chars, maxChars)
}

// String returns the cell's geohash. Bits that do not fill a character are left
// out, so such a cell gives the hash of the next larger one that has a hash.
func (c Cell) String() string {
	var text [maxChars]byte
	spell(&text, c.row, c.column)
	return string(text[:c.bits/charBits])
}

// spell writes the longest hash of a cell of the finest grid.
func spell(text *[maxChars]byte, row, column uint32) {
	pair := func(shift uint) uint64 { return uint64(pairs[column>>shift%32*32+row>>shift%32]) }
	binary.LittleEndian.PutUint64(text[:], pair(27)|pair(22)<<16|pair(17)<<32|pair(12)<<48)
	binary.LittleEndian.PutUint32(text[8:], uint32(pair(7)|pair(2)<<16))
}

// Parse returns the cell of a geohash of 1 to 12 lower-case characters.
// Anything else is [ErrInvalid].
func Parse(hash string) (Cell, error) {
	if len(hash) < 1 || len(hash) > maxChars {
		return Cell{}, parseError(hash)
	}
	var both uint64 // column<<32 | row
	var seen uint64 // tells at the end whether any byte was foreign
	for i := 1; i < len(hash); i += 2 {
		pair := firsts[hash[i-1]] | seconds[hash[i]]
		both = both<<charBits | pair
		seen |= pair
	}
	if len(hash)%2 == 1 {
		pair := firsts[hash[len(hash)-1]]
		both = both<<charBits | pair
		seen |= pair
	}
	if seen&foreign != 0 {
		return Cell{}, parseError(hash)
	}
	// Each pair gave both halves five bits, which belong at the top of their 32.
	both <<= (32 - (uint(len(hash))+1)/2*charBits) & 63
	return Cell{uint32(both), uint32(both >> 32), uint8(len(hash) * charBits)}, nil
}

func parseError(hash string) error {
	if rest := strings.TrimLeft(hash[:min(len(hash), maxChars+utf8.UTFMax)], alphabet); rest != "" {
		return fmt.Errorf("%w: hash %.20q has %.1q, which is not one of %s", ErrInvalid, hash, rest, alphabet)
	}
	return fmt.Errorf("%w: hash %.20q is not 1 to %d characters long", ErrInvalid, hash, maxChars)
}
