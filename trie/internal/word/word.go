// Package word says where a text may be cut, for the packages that must not split a
// word or what a reader sees as one character. It follows Unicode's annex on text
// segmentation, UAX #29, whose rule numbers the comments give.
//
// There is no boundary inside a grapheme cluster, such as a letter with its accents,
// a flag, or an emoji with its skin tone. Nor is there one inside a word: a run of
// letters and digits, with the marks and format characters that follow them. Chinese,
// Japanese and Korean do not form such runs, and neither does punctuation, so "can't"
// and "3.14" are cut where the annex would keep them whole.
//
// A [Scanner] reads a text from a boundary onwards, and [Boundaries] answers for any
// offset.
package word

// A Scanner finds boundaries, one code point at a time. The zero value is ready to read
// from a boundary, as what precedes one never matters.
type Scanner struct {
	// last is the class of the last code point, and control at the start. A mark or
	// format character has wordFlag if it belongs to a word.
	last     Class
	sequence sequence
}

// A sequence is a grapheme cluster under way that the last code point alone does not show.
type sequence uint8

const (
	noSequence  sequence = iota
	halfFlag             // an odd number of regional indicators
	emoji                // a pictograph and any extenders
	joinedEmoji          // the same and a zero-width joiner
)

// Next reads a code point of class c, and reports whether a boundary precedes it.
func (s *Scanner) Next(c Class) (boundary bool) {
	// Between the kinds control and other, only words matter.
	if (c|s.last)&rareBits != 0 {
		return s.nextRare(c)
	}
	boundary = c&s.last&wordFlag == 0
	s.last = c
	return boundary
}

// Skip reads text up to the next boundary, and returns how many bytes that is.
func (s *Scanner) Skip(text string, classes *Table) int {
	for i, r := range text {
		if s.Next(classes.Of(r)) {
			return i
		}
	}
	return len(text)
}

// nextRare is Next in full.
func (s *Scanner) nextRare(c Class) (boundary bool) {
	k := c.kind()
	if k.attaches() {
		c |= s.last & wordFlag // WB4
	}
	boundary = !s.continuesCluster(k) && c&s.last&wordFlag == 0
	s.last = c
	s.sequence = s.sequence.after(k)
	return boundary
}

// continuesCluster reports whether a code point of kind k belongs to the grapheme
// cluster before it. CR and LF are not kept together, as they are only white space.
func (s *Scanner) continuesCluster(k kind) bool {
	switch last := s.last.kind(); {
	case last == control || last == format || k == control || k == format: // GB4, GB5
		return false
	case k == extend || k == joiner || k == spacingMark || last == prepend: // GB9 to GB9b
		return true
	case k == pictograph: // GB11
		return s.sequence == joinedEmoji
	case k == regionalIndicator: // GB12, GB13
		return s.sequence == halfFlag
	case last == hangulL: // GB6
		return k == hangulL || k == hangulV || k == hangulLV || k == hangulLVT
	case last == hangulV || last == hangulLV: // GB7
		return k == hangulV || k == hangulT
	case last == hangulT || last == hangulLVT: // GB8
		return k == hangulT
	}
	return false
}

func (q sequence) after(k kind) sequence {
	switch {
	case k == regionalIndicator && q != halfFlag:
		return halfFlag
	case k == pictograph, k == extend && q == emoji:
		return emoji
	case k == joiner && q == emoji:
		return joinedEmoji
	}
	return noSequence
}
