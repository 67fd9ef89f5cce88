package words

import (
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// undecomposed spells out the Latin letters that Unicode does not take apart.
var undecomposed = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "đ", "d", "ł", "l")

// Plain returns a word as a plain keyboard types it: without accents, ligatures
// or full-width forms. The marks of other scripts are no accents, and stay.
func Plain(word string) string {
	if isASCII(word) {
		return word
	}
	bare := strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' { // Combining Diacritical Marks
			return -1
		}
		return foldCase(r)
	}, norm.NFKD.String(word))
	if bare == "" { // accents on nothing
		return word
	}
	return clip(norm.NFC.String(undecomposed.Replace(bare)))
}

// Stem returns what all forms of a word share: its [Plain] spelling, less its
// English ending by Porter's Snowball stemmer.
func Stem(word string) string {
	word = Plain(word)
	if len(word) < 3 || !isASCII(word) {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// SameForm reports whether two words differ at most in how their characters are
// drawn, as ａｐｔ and apt do.
func SameForm(a, b string) bool { return a == b || norm.NFKC.String(a) == norm.NFKC.String(b) }

func isASCII(word string) bool {
	for i := range len(word) {
		if word[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
