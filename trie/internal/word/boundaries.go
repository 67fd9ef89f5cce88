package word

import "unicode/utf8"

// maxLookBack is the most code points that one question reads backwards.
const maxLookBack = 16

// Boundaries says whether offsets of a text are boundaries, in any order. As in regular
// expressions, it counts an underscore as a letter. Where a word ends in format characters,
// such as the direction mark after a name, it has a boundary before them as well as after:
// they are invisible, and a search must find the word without them.
//
// Nearly every answer follows from the few code points around the offset. In a long run
// of flags, marks or format characters it does not, and reading the whole run each
// time would be quadratic. For those the text is scanned once, and the answers are kept.
type Boundaries struct {
	Text string

	scanner     Scanner
	scanned     int      // the bytes of Text that the scanner has read
	found       []uint64 // a bit for each boundary among them
	formatStart int      // if they end in a word's format characters, where those start; else 0
}

// At reports whether offset i, which is not inside a code point, is a boundary.
func (b *Boundaries) At(i int) bool {
	if i > 0 && i < len(b.Text) && b.Text[i-1]|b.Text[i] < utf8.RuneSelf {
		return !asciiWord[b.Text[i-1]] || !asciiWord[b.Text[i]]
	}
	if boundary, known := Nearby(b.Text, i); known {
		return boundary
	}
	t := Classes()
	for b.scanned <= i || b.formatStart == i {
		b.scanNext(t)
	}
	return b.found[i/64]>>(i%64)&1 != 0
}

// scanNext reads one more code point. The end of the text reads as U+FFFD of size 0,
// which ends a word as any symbol does.
func (b *Boundaries) scanNext(t *Table) {
	for len(b.found) <= b.scanned/64 {
		b.found = append(b.found, 0)
	}
	r, size := utf8.DecodeRuneInString(b.Text[b.scanned:])
	c := t.withUnderscore(r)
	boundary := b.scanner.Next(c)
	switch {
	case boundary:
		b.mark(b.scanned)
		b.mark(b.formatStart) // offset 0 is a boundary anyway
		b.formatStart = 0
	case c.kind() != format:
		b.formatStart = 0
	case b.formatStart == 0:
		b.formatStart = b.scanned
	}
	b.scanned += size
}

func (b *Boundaries) mark(i int) { b.found[i/64] |= 1 << (i % 64) }

// Nearby is [Boundaries.At] in constant time, which is sometimes too little to know.
func Nearby(text string, i int) (boundary, known bool) {
	if i == 0 || i == len(text) {
		return true, true
	}
	// Go back to a code point after which the scanner's state is the same whatever came
	// before it, and then read forwards.
	t := Classes()
	var behind [maxLookBack]Class
	n := 0
	for start := i; start > 0; {
		if n == maxLookBack {
			return false, false
		}
		r, size := utf8.DecodeLastRuneInString(text[:start])
		c := t.withUnderscore(r)
		behind[n] = c
		n++
		start -= size
		if k := c.kind(); !k.attaches() && k != regionalIndicator {
			break
		}
	}
	var s Scanner
	for n > 0 {
		n--
		s.Next(behind[n])
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	next := t.withUnderscore(r)
	boundary = s.Next(next)
	if boundary || next.kind() != format || behind[0].kind() == format {
		return boundary, true
	}
	// A word's format characters start here, so what follows them decides. Mostly there
	// is only one.
	r, size = utf8.DecodeRuneInString(text[i+size:])
	next = t.withUnderscore(r)
	return s.Next(next), size > 0 && next.kind() != format
}

func (t *Table) withUnderscore(r rune) Class {
	if r == '_' {
		return Class(other) | wordFlag
	}
	return t.Of(r)
}

var asciiWord = func() (set [256]bool) {
	for _, b := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz" {
		set[b] = true
	}
	return set
}()
