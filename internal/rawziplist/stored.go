package rawziplist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A stored ziplist is little-endian around its entries:
//
//	| total bytes: uint32 | last entry's offset: uint32 | count: uint16 | entries | ff |
//
// A listpack has the same frame without the offset.
const (
	headerSize = 10

	// EndMark is the last byte of a ziplist or listpack.
	EndMark = 0xff
	// UnknownCount, as a count, stands for that many entries or more.
	UnknownCount = 0xffff
)

// ErrTooLarge reports stored entries that pass [MaxSize]. Every other error of
// this package describes damage.
var ErrTooLarge = fmt.Errorf("entries take more than %d bytes", MaxSize)

// Size returns the bytes that AppendZiplist writes.
func (l *List) Size() int { return headerSize + len(l.buf) + 1 }

// AppendZiplist appends the stored ziplist to dst.
func (l *List) AppendZiplist(dst []byte) []byte {
	le := binary.LittleEndian
	dst = le.AppendUint32(slices.Grow(dst, l.Size()), uint32(l.Size()))
	dst = le.AppendUint32(dst, uint32(headerSize+l.Prev(l.End())))
	dst = le.AppendUint16(dst, uint16(min(l.count, UnknownCount)))
	dst = append(dst, l.buf...)
	return append(dst, EndMark)
}

// View validates a stored ziplist and returns a list that shares its
// bytes. Clone the list before writing to it.
func View(data []byte) (List, error) {
	body, err := Unframe(data, headerSize)
	if err != nil {
		return List{}, err
	}
	if len(body) > MaxSize {
		return List{}, ErrTooLarge
	}
	l := List{buf: body}
	for at := 0; at < len(body); l.count++ {
		size, ok := checkEntry(body[at:])
		if !ok {
			return List{}, fmt.Errorf("ziplist entry %d is malformed or cut short", l.count)
		}
		if prev := uint32(readPrev(body[at:])); prev != l.last {
			return List{}, fmt.Errorf("ziplist entry %d follows one of %d bytes, not %d", l.count, l.last, prev)
		}
		at += size
		l.last = uint32(size)
	}
	lastAt := uint32(headerSize + l.Prev(l.End()))
	if claimed := binary.LittleEndian.Uint32(data[4:]); claimed != lastAt {
		return List{}, fmt.Errorf("the last ziplist entry is at %d, not %d", lastAt, claimed)
	}
	return l, CheckCount(data[headerSize-2:], l.Len())
}

// Unframe checks the total size and end mark of a ziplist or listpack whose header
// has the given size, and returns the entries.
func Unframe(data []byte, header int) ([]byte, error) {
	if len(data) <= header {
		return nil, fmt.Errorf("%d bytes are too few for a packed list", len(data))
	}
	if total := binary.LittleEndian.Uint32(data); uint64(total) != uint64(len(data)) {
		return nil, fmt.Errorf("a packed list of %d bytes claims %d", len(data), total)
	}
	if data[len(data)-1] != EndMark {
		return nil, errors.New("a packed list lacks its end mark")
	}
	return data[header : len(data)-1], nil
}

// CheckCount compares the count in a header, which field starts with, with the
// number of entries found.
func CheckCount(field []byte, count int) error {
	if claimed := int(binary.LittleEndian.Uint16(field)); claimed != UnknownCount && claimed != count {
		return fmt.Errorf("a packed list of %d entries claims %d", count, claimed)
	}
	return nil
}

// checkEntry returns the size of the entry that b starts with, if b holds a
// whole one.
func checkEntry(b []byte) (size int, ok bool) {
	at := prevWidth(int(b[0]))
	if b[0] == EndMark || at >= len(b) {
		return 0, false
	}
	// First make sure that span can read the tag and the length that follows it.
	tag, rest := b[at], b[at+1:]
	switch {
	case tag < tagText14:
		ok = true
	case tag < tagText32:
		ok = len(rest) >= 1
	case tag == tagText32:
		ok = len(rest) >= 4 && uint64(binary.BigEndian.Uint32(rest)) <= uint64(len(rest)-4)
	default:
		ok = intWidths[tag] > 0 || tag-tagZero <= maxTiny
	}
	if !ok {
		return 0, false
	}
	_, size = span(b, at)
	return size, size <= len(b)
}
