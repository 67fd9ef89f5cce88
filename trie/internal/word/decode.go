package word

import (
	"unicode"
	"unicode/utf8"
)

// Decode returns the first code point of s, which is not empty, and its size. A byte
// that is not UTF-8 becomes a number past Unicode, so that it equals only itself.
func Decode(s string) (rune, int) {
	// Nearly all of Chinese is three bytes that start with E3 to E9, where any two
	// continuation bytes are valid.
	if len(s) >= 3 && s[0]-0xE3 <= 0xE9-0xE3 && s[1]&0xC0 == 0x80 && s[2]&0xC0 == 0x80 {
		return rune(s[0]&0x0F)<<12 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F), 3
	}
	r, size := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && size == 1 {
		r = unicode.MaxRune + rune(s[0])
	}
	return r, size
}
