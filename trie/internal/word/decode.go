package word

import (
	"unicode"
	"unicode/utf8"
)

// Decode returns the first code point of s, which is not empty, and its size. A byte
// that is not UTF-8 becomes a number past Unicode, so that it equals only itself.
func Decode(s string) (rune, int) {
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = unicode.MaxRune + rune(s[0])
	}
	return r, size
}
