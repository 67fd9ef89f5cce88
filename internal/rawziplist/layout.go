package rawziplist

import (
	"encoding/binary"

	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

// A ziplist entry is the size of the entry before it, a tag, and data:
//
//	previous size   0 to 253 in one byte, or fe and a little-endian uint32
//
//	00llllll            text of up to 63 bytes
//	01llllll llllllll   text of up to 16,383 bytes, big-endian
//	80, uint32          longer text, big-endian
//	f1 to fd            the integers 0 to 12, with no data
//	fe c0 f0 d0 e0      little-endian integers of 1, 2, 3, 4 and 8 bytes
const (
	widePrev = 0xfe

	tagText14 = 0x40
	tagText32 = 0x80
	tagInt8   = 0xfe
	tagInt16  = 0xc0
	tagInt24  = 0xf0
	tagInt32  = 0xd0
	tagInt64  = 0xe0
	tagZero   = 0xf1
	maxTiny   = 12

	// MaxOverhead is the most that an entry takes beyond the length of its text.
	MaxOverhead = 5 + 5
)

var (
	intTags   = [...]byte{1: tagInt8, 2: tagInt16, 3: tagInt24, 4: tagInt32, 8: tagInt64}
	intWidths = [256]uint8{tagInt8: 1, tagInt16: 2, tagInt24: 3, tagInt32: 4, tagInt64: 8}
)

// prevWidth returns the bytes that a previous-size field takes. Both the size
// to be written and the first byte of a written field give the answer.
func prevWidth(size int) int {
	if size < widePrev {
		return 1
	}
	return 5
}

// readPrev decodes the previous-size field that b starts with.
func readPrev(b []byte) int {
	if b[0] < widePrev {
		return int(b[0])
	}
	return int(binary.LittleEndian.Uint32(b[1:]))
}

// appendPrev appends a previous-size field in the shortest form.
func appendPrev(dst []byte, size int) []byte {
	if size < widePrev {
		return append(dst, byte(size))
	}
	return binary.LittleEndian.AppendUint32(append(dst, widePrev), uint32(size))
}

// bodySize returns the bytes that appendBody writes. An entry's body is its tag
// and data.
func bodySize(e Entry) int {
	switch n := len(e.text); {
	case e.isInt && uint64(e.num) <= maxTiny:
		return 1
	case e.isInt:
		return 1 + redisint.Width(e.num)
	case n < 1<<6:
		return 1 + n
	case n < 1<<14:
		return 2 + n
	default:
		return 5 + n
	}
}

// appendBody appends the tag and data of e in the shortest form.
func appendBody(dst []byte, e Entry) []byte {
	switch n := len(e.text); {
	case e.isInt && uint64(e.num) <= maxTiny:
		return append(dst, tagZero+byte(e.num))
	case e.isInt:
		width := redisint.Width(e.num)
		return redisint.Append(append(dst, intTags[width]), e.num, width)
	case n < 1<<6:
		dst = append(dst, byte(n))
	case n < 1<<14:
		dst = append(dst, tagText14|byte(n>>8), byte(n))
	default:
		dst = binary.BigEndian.AppendUint32(append(dst, tagText32), uint32(n))
	}
	return append(dst, e.text...)
}

// span returns where the data of the body at b[at] starts and ends.
func span(b []byte, at int) (from, to int) {
	switch tag := b[at]; {
	case tag < tagText14:
		return at + 1, at + 1 + int(tag)
	case tag > tagText32:
		return at + 1, at + 1 + int(intWidths[tag])
	case tag < tagText32:
		return at + 2, at + 2 + int(tag-tagText14)<<8 + int(b[at+1])
	}
	return at + 5, at + 5 + int(binary.BigEndian.Uint32(b[at+1:]))
}

// decode returns the entry with the given tag and data, which it does not copy.
func decode(tag byte, data []byte) Entry {
	switch {
	case tag <= tagText32:
		return Entry{text: view.String(data)}
	case len(data) == 0:
		return OfInt(int64(tag - tagZero))
	}
	return OfInt(redisint.Decode(data))
}
