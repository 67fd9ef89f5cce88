// Package listpack reads and writes the packed list of Redis 7 and later. Nothing
// is kept in this form: it is converted to and from a ziplist's entries.
//
// A listpack entry ends in its own size, the back-length, so that no edit touches
// a neighbour:
//
//	| total bytes: uint32 | count: uint16 | tag, data, back-length | ... | ff |
//
//	0xxxxxxx            the integers 0 to 127
//	10llllll            text of up to 63 bytes
//	110xxxxx xxxxxxxx   a 13-bit integer, big-endian
//	1110llll llllllll   text of up to 4,095 bytes, big-endian
//	f0, uint32          longer text, little-endian
//	f1 f2 f3 f4         little-endian integers of 2, 3, 4 and 8 bytes
package listpack

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

const (
	headerSize = 6

	tagText6  = 0x80
	tagInt13  = 0xc0
	tagText12 = 0xe0
	tagText32 = 0xf0
	tagInt16  = 0xf1
	tagInt64  = 0xf4
)

var (
	intTags   = [...]byte{2: tagInt16, 3: tagInt16 + 1, 4: tagInt16 + 2, 8: tagInt64}
	intWidths = [...]int{2, 3, 4, 8}
)

// Append appends the entries of l to dst as a listpack.
func Append(dst []byte, l *rawziplist.List) []byte {
	start := len(dst)
	dst = slices.Grow(dst, l.Size())
	dst = append(dst, 0, 0, 0, 0) // the total, which is known at the end
	dst = binary.LittleEndian.AppendUint16(dst, uint16(min(l.Len(), rawziplist.UnknownCount)))
	for at := 0; at < l.End(); {
		e, next := l.Read(at)
		bodyStart := len(dst)
		if v, isInt := e.Int(); isInt {
			dst = appendInt(dst, v)
		} else {
			dst = appendText(dst, e.Shared())
		}
		dst = appendBackLength(dst, len(dst)-bodyStart)
		at = next
	}
	dst = append(dst, rawziplist.EndMark)
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

func appendInt(dst []byte, v int64) []byte {
	switch {
	case 0 <= v && v < 1<<7:
		return append(dst, byte(v))
	case -1<<12 <= v && v < 1<<12:
		return append(dst, tagInt13|byte(v>>8)&0x1f, byte(v))
	}
	width := redisint.Width(v)
	dst = append(dst, intTags[width])
	return redisint.Append(dst, v, width)
}

func appendText(dst []byte, text string) []byte {
	switch n := len(text); {
	case n < 1<<6:
		dst = append(dst, tagText6|byte(n))
	case n < 1<<12:
		dst = append(dst, tagText12|byte(n>>8), byte(n))
	default:
		dst = append(dst, tagText32)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return append(dst, text...)
}

// appendBackLength writes size in groups of 7 bits, highest first. It is read
// from the right, so the top bit of a byte says that another lies to its left.
func appendBackLength(dst []byte, size int) []byte {
	shift := (bits.Len(uint(size)) - 1) / 7 * 7
	dst = append(dst, byte(size>>shift))
	for shift -= 7; shift >= 0; shift -= 7 {
		dst = append(dst, byte(size>>shift)|0x80)
	}
	return dst
}

// checkBackLength returns the width of the back-length that b starts with, or 0
// unless it holds size.
func checkBackLength(b []byte, size int) int {
	var scratch [5]byte
	want := appendBackLength(scratch[:0], size)
	if len(b) > 0 && b[0] == 0 && (size == 1<<14-1 || size == 1<<21-1 || size == 1<<28-1) {
		// Redis 7.0 to 8.6 give these three sizes a leading group of zero.
		want[0] |= 0x80
		want = slices.Insert(want, 0, 0)
	}
	if !bytes.HasPrefix(b, want) {
		return 0
	}
	return len(want)
}

// Walk validates a listpack and calls visit with each entry, up to the
// first fault. The entries point into data.
func Walk(data []byte, visit func(rawziplist.Entry)) error {
	body, err := rawziplist.Unframe(data, headerSize)
	if err != nil {
		return err
	}
	count := 0
	for ; len(body) > 0; count++ {
		e, size := readBody(body)
		if size == 0 {
			return fmt.Errorf("listpack entry %d is malformed or cut short", count)
		}
		width := checkBackLength(body[size:], size)
		if width == 0 {
			return fmt.Errorf("listpack entry %d has a wrong back-length", count)
		}
		visit(e)
		body = body[size+width:]
	}
	return rawziplist.CheckCount(data[headerSize-2:], count)
}

// readBody returns the entry that b starts with and the size of its tag and data,
// which is 0 unless b holds them whole.
func readBody(b []byte) (e rawziplist.Entry, size int) {
	switch tag := b[0]; {
	case tag < tagText6:
		return rawziplist.OfInt(int64(tag)), 1
	case tag < tagInt13:
		return readText(b, 1, uint32(tag-tagText6))
	case len(b) < 2: // every other form is longer
	case tag < tagText12:
		// Shifting up drops the tag's three bits, and shifting back extends the sign.
		return rawziplist.OfInt(int64(int16(binary.BigEndian.Uint16(b)<<3) >> 3)), 2
	case tag < tagText32:
		return readText(b, 2, uint32(binary.BigEndian.Uint16(b)&0xfff))
	case tag == tagText32:
		if len(b) >= 5 {
			return readText(b, 5, binary.LittleEndian.Uint32(b[1:]))
		}
	case tag <= tagInt64:
		if size := 1 + intWidths[tag-tagInt16]; size <= len(b) {
			return rawziplist.OfInt(redisint.Decode(b[1:size])), size
		}
	}
	return rawziplist.Entry{}, 0
}

// readText is readBody for n bytes of text behind a tag of tagSize bytes.
func readText(b []byte, tagSize int, n uint32) (e rawziplist.Entry, size int) {
	if uint64(n) > uint64(len(b)-tagSize) {
		return rawziplist.Entry{}, 0
	}
	size = tagSize + int(n)
	return rawziplist.OfText(view.String(b[tagSize:size])), size
}
