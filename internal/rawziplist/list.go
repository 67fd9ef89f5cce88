// Package rawziplist is a ziplist that is read and edited by byte offset.
//
// Package ziplist adds indexes and their checks. The small forms of the list, hash
// and sorted set use this one directly, so that a search and the edit that follows
// it share one walk, and package rdb reads the ziplists inside a payload with it.
//
// An offset names an entry: 0 is the first, and [List.End] lies behind the last.
// Offsets are trusted, and a write invalidates those behind the entry written.
//
//	for at := 0; at < l.End(); {
//		e, next := l.Read(at)
//		...
//		at = next
//	}
package rawziplist

import (
	"math"
	"slices"

	"github.com/marrow/marrow/internal/redisint"
)

// MaxSize bounds the bytes of a list's entries. Both stored forms count bytes
// in a uint32; the slack below that lets deletes, which can widen fields, and
// the conversion to a listpack always succeed, as neither adds 2%.
const MaxSize = min(math.MaxUint32, math.MaxInt) / 32 * 31

// A List is the entries of a ziplist, without the header and end mark that the
// stored form adds. The zero List is empty. Assignment shares the bytes.
//
// Invariants:
//   - buf is count whole entries.
//   - Each entry starts with the size of the one before it, the first with 0.
//   - last is the size of the last entry, or 0 if there is none.
type List struct {
	buf   []byte
	count uint32
	last  uint32
}

// Len returns the number of entries.
func (l *List) Len() int { return int(l.count) }

// End returns the offset behind the last entry, which is the size of them all.
func (l *List) End() int { return len(l.buf) }

// Clone returns an independent copy.
func (l *List) Clone() List { return List{slices.Clone(l.buf), l.count, l.last} }

// Read returns the entry at an offset, and the offset of the next.
func (l *List) Read(at int) (e Entry, next int) {
	at += prevWidth(int(l.buf[at]))
	from, to := span(l.buf, at)
	return decode(l.buf[at], l.buf[from:to]), to
}

// Skip returns the offset n entries after the given one.
func (l *List) Skip(at, n int) int {
	b := l.buf
	for range n {
		// Most entries are short text behind a short entry.
		if tag := b[at+1]; b[at] < widePrev && tag < tagText14 {
			at += 2 + int(tag)
		} else {
			_, at = span(b, at+prevWidth(int(b[at])))
		}
	}
	return at
}

// Prev returns the offset of the entry before the given one, which may be End.
// It returns 0 for 0.
func (l *List) Prev(at int) int {
	if at == len(l.buf) {
		return at - int(l.last)
	}
	return at - readPrev(l.buf[at:])
}

// Offset returns the offset of entry i, from 0 to Len, walking from the nearer
// end.
func (l *List) Offset(i int) int {
	if i <= l.Len()/2 {
		return l.Skip(0, i)
	}
	at := l.End()
	for range l.Len() - i {
		at = l.Prev(at)
	}
	return at
}

// Find returns the offset and index of the first entry that spells value.
func (l *List) Find(value string) (at, index int, ok bool) { return l.find(value, 0) }

// FindKey is Find among the first entries of pairs: those of even index.
func (l *List) FindKey(key string) (at, index int, ok bool) { return l.find(key, 1) }

// find passes over the entries whose index has a bit of skipMask set.
func (l *List) find(value string, skipMask int) (at, index int, ok bool) {
	num, isInt := redisint.Parse(value)
	b := l.buf
	for ; at < len(b); index++ {
		// Assume short text behind a short entry, and correct that if it is not.
		tag := b[at+1]
		from := at + 2
		to := from + int(tag)
		if b[at] == widePrev || tag >= tagText14 {
			body := at + prevWidth(int(b[at]))
			tag = b[body]
			from, to = span(b, body)
		}
		switch {
		case index&skipMask != 0:
		case tag > tagText32: // an integer
			if isInt && decode(tag, b[from:to]).num == num {
				return at, index, true
			}
		case to-from == len(value):
			// Keys tend to share a prefix, so the last byte rules most out.
			if value == "" || b[to-1] == value[len(value)-1] && string(b[from:to]) == value {
				return at, index, true
			}
		}
		at = to
	}
	return 0, 0, false
}
