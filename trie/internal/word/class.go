package word

import (
	"sync"
	"unicode"
)

// A Class is all that the rules ask about a code point: its kind, and wordFlag.
type Class uint8

const (
	wordFlag Class = 0x10 // a letter or digit that runs together with its like
	rareBits Class = 0x0E // each kind but control and other has one of these
)

// A kind is a value of Grapheme_Cluster_Break, with format characters and pictographs
// set apart.
type kind uint8

const (
	control kind = iota
	other
	pictograph
	regionalIndicator // half of a flag
	prepend           // a sign that stands over what follows, as over Arabic digits
	hangulL           // a leading consonant
	hangulV           // a vowel
	hangulT           // a trailing consonant
	hangulLV          // a syllable
	hangulLVT

	// The rest attach to a word.
	format      // invisible, such as a soft hyphen
	extend      // an accent, a variation selector or a skin tone
	joiner      // U+200D
	spacingMark // mostly the vowel signs of Indic scripts
)

func (c Class) kind() kind { return kind(c &^ wordFlag) }

func (k kind) attaches() bool { return k >= format }

// A Table gives the class of each code point. Asking package unicode would be several
// binary searches each time.
type Table [0x20000]Class

// Classes returns the table, which is made on first use.
func Classes() *Table { return classes() }

// Of returns the class of r. A number past Unicode is like a punctuation mark.
func (t *Table) Of(r rune) Class {
	if uint32(r) < uint32(len(t)) {
		return t[r]
	}
	return classPastTable(r)
}

// classPastTable covers planes of ideographs and private use, and one of invisibles.
func classPastTable(r rune) Class {
	switch {
	case r == 0xE0001:
		return Class(format)
	case 0xE0020 <= r && r <= 0xE007F, 0xE0100 <= r && r <= 0xE01EF: // tags; variation selectors
		return Class(extend)
	}
	return Class(other)
}

// classes paints the table in layers, each of which overrides those before it.
var classes = sync.OnceValue(func() *Table {
	t := new(Table)
	t.paintSpans(Class(other), span{0, rune(len(t) - 1)})
	t.paint(Class(other)|wordFlag, unicode.Letter, unicode.Digit)
	t.paint(Class(other), cjkScripts...)
	t.paintSpans(Class(other), span{0x3000, 0x9FFF}, span{'ｰ', 'ｰ'}) // signs that have no script
	t.paint(Class(control), unicode.Cc, unicode.Zl, unicode.Zp)
	t.paint(Class(format), unicode.Cf)
	t.paint(Class(spacingMark), unicode.Mc)
	t.paint(Class(extend), unicode.Mn, unicode.Me, unicode.Other_Grapheme_Extend)
	t.paintSpans(Class(extend), span{0x1F3FB, 0x1F3FF}) // skin tones
	t.paint(Class(regionalIndicator), unicode.Regional_Indicator)
	t.paintSpans(Class(pictograph), pictographs...)
	t.paintSpans(Class(prepend)|wordFlag, prepended...)
	t.paintSpans(Class(hangulL), span{0x1100, 0x115F}, span{0xA960, 0xA97C})
	t.paintSpans(Class(hangulV), span{0x1160, 0x11A7}, span{0xD7B0, 0xD7C6})
	t.paintSpans(Class(hangulT), span{0x11A8, 0x11FF}, span{0xD7CB, 0xD7FB})
	t.paintSpans(Class(hangulLVT), span{0xAC00, 0xD7A3})
	for r := 0xAC00; r <= 0xD7A3; r += 28 { // each comes before its 27 forms with a final consonant
		t[r] = Class(hangulLV)
	}
	t[0x200B] = Class(control) // the zero-width space, which is there to part words
	t[0x200D] = Class(joiner)
	t[0x0E33] = Class(spacingMark) | wordFlag // Thai and Lao AM, which are letters too
	t[0x0EB3] = Class(spacingMark) | wordFlag
	t['ℹ'] |= wordFlag

	// A search that ignores case needs boundaries that do not depend on it.
	t['ⓜ'] = t['Ⓜ']
	t[0x0345] |= wordFlag // the iota below a letter, a mark whose capital is a letter
	return t
})

func (t *Table) paint(c Class, sets ...*unicode.RangeTable) {
	for _, set := range sets {
		for _, r := range set.R16 {
			t.paintEvery(c, uint32(r.Lo), uint32(r.Hi), uint32(r.Stride))
		}
		for _, r := range set.R32 {
			t.paintEvery(c, r.Lo, r.Hi, r.Stride)
		}
	}
}

func (t *Table) paintSpans(c Class, spans ...span) {
	for _, s := range spans {
		t.paintEvery(c, uint32(s.first), uint32(s.last), 1)
	}
}

func (t *Table) paintEvery(c Class, first, last, stride uint32) {
	for r := first; r <= last && r < uint32(len(t)); r += stride {
		t[r] = c
	}
}

var cjkScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo}

// IsCJK reports whether r is a character of Chinese, Japanese or Korean.
func IsCJK(r rune) bool {
	switch {
	case r < 0x1100:
		return false
	case r == 'ー', r == 'ｰ', r == 'ﾞ', r == 'ﾟ': // kana signs that Unicode gives no script
		return true
	}
	return unicode.In(r, cjkScripts...)
}
