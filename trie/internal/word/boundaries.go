package word

import "unicode/utf8"

// maxLookBack is the most code points that one question reads backwards.
const maxLookBack = 16

// Boundaries says whether offsets of a text are boundaries, in any order. As in regular
// expressions, it counts an underscore as a letter.
//
// Nearly every answer follows from the few code points before the offset. In a long run
// of flags or marks it does not, and going back to the run's start each time would be
// quadratic. For those the text is scanned once, and the answers are kept.
type Boundaries struct {
	Text string

	scanner Scanner
	scanned int      // the bytes of Text that the scanner has read
	found   []uint64 // a bit for each boundary among them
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
	for b.scanned <= i {
		for len(b.found) <= b.scanned/64 {
			b.found = append(b.found, 0)
		}
		r, size := utf8.DecodeRuneInString(b.Text[b.scanned:])
		if b.scanner.Next(t.withUnderscore(r)) {
			b.found[b.scanned/64] |= 1 << (b.scanned % 64)
		}
		b.scanned += size
	}
	return b.found[i/64]>>(i%64)&1 != 0
}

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
	r, _ := utf8.DecodeRuneInString(text[i:])
	return s.Next(t.withUnderscore(r)), true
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
