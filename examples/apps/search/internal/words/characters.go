package words

import (
	"unicode"
	"unicode/utf8"
)

// A class says what a character, or a run of them, has in it.
type class uint8

const (
	inRun class = 1 << iota // a letter, a digit, a mark or an underscore
	hasUpper
	hasCJK
	hasUnderscore
)

var asciiClass = func() (table [utf8.RuneSelf]class) {
	for r := range rune(utf8.RuneSelf) {
		table[r] = classOf(r)
	}
	return table
}()

func classOf(r rune) class {
	switch {
	case r == '_':
		return inRun | hasUnderscore
	case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || unicode.Is(unicode.Variation_Selector, r):
		return 0
	case IsCJK(r):
		return inRun | hasCJK
	case foldCase(r) != r:
		return inRun | hasUpper
	}
	return inRun
}

// IsSeparator reports whether r can be part of no term.
func IsSeparator(r rune) bool { return classOf(r) == 0 }

// IsCJK reports whether r belongs to a script that is cut by the word list.
func IsCJK(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo)
}

// foldCase gives all cases of a letter one form; ToLower alone keeps σ from ς.
func foldCase(r rune) rune {
	if r >= 0x2e80 && r < 0xa000 { // the CJK blocks have no case
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// nextRun returns the first stretch of text that has no separator, with its
// class and its offset. Past the last one, the run is empty.
func nextRun(text string) (run string, all class, start int) {
	for i := 0; i < len(text); {
		var c class
		size := 1
		if b := text[i]; b < utf8.RuneSelf {
			c = asciiClass[b]
		} else {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			c = classOf(r)
		}
		if c == 0 && all != 0 {
			return text[start:i], all, start
		}
		all |= c
		i += size
		if c == 0 {
			start = i
		}
	}
	return text[start:], all, start
}

// firstUnit returns the CJK character that run starts with, marks included, or
// else all that comes before the first such character.
func firstUnit(run string) string {
	first, size := utf8.DecodeRuneInString(run)
	single := IsCJK(first)
	for i, r := range run[size:] {
		if single && !unicode.IsMark(r) || !single && IsCJK(r) {
			return run[:size+i]
		}
	}
	return run
}
