package rawziplist

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

// An Entry is a string, held either as text or as the integer that it spells.
// One read from a list points into it, and is valid until the next write.
type Entry struct {
	text  string
	num   int64
	isInt bool
}

// Of returns the entry for s, which is an integer if [redisint.Parse] accepts s.
func Of(s string) Entry {
	if v, ok := redisint.Parse(s); ok {
		return OfInt(v)
	}
	return Entry{text: s}
}

// OfText returns the entry that holds s as text, even if it spells an integer.
func OfText(s string) Entry { return Entry{text: s} }

// OfInt returns the entry for the decimal text of v.
func OfInt(v int64) Entry { return Entry{num: v, isInt: true} }

// TextLen returns the length of the text that e holds, or 0 if it holds an integer.
func (e Entry) TextLen() int { return len(e.text) }

// Int returns the integer that e spells, however it is stored.
func (e Entry) Int() (int64, bool) {
	if e.isInt {
		return e.num, true
	}
	return redisint.Parse(e.text)
}

// String returns a copy of the text, which outlives any write.
func (e Entry) String() string {
	if e.isInt {
		return strconv.FormatInt(e.num, 10)
	}
	return string(view.Bytes(e.text))
}

// Shared is String without the copy, for a list that is never written again.
func (e Entry) Shared() string {
	if e.isInt {
		return strconv.FormatInt(e.num, 10)
	}
	return e.text
}

// AppendTo appends the text to dst.
func (e Entry) AppendTo(dst []byte) []byte {
	if e.isInt {
		return strconv.AppendInt(dst, e.num, 10)
	}
	return append(dst, e.text...)
}

// View returns the text without a copy, spelling an integer out in scratch.
// The string is valid until the list or scratch changes.
func (e Entry) View(scratch *[redisint.MaxDigits]byte) string {
	if e.isInt {
		return view.String(strconv.AppendInt(scratch[:0], e.num, 10))
	}
	return e.text
}

// Compare orders the text of e against s byte by byte, without allocating.
func (e Entry) Compare(s string) int {
	if !e.isInt {
		return strings.Compare(e.text, s)
	}
	var scratch [redisint.MaxDigits]byte
	return cmp.Compare(e.View(&scratch), s) // strings.Compare would move scratch to the heap
}
