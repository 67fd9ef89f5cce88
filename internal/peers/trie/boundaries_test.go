package trie

import (
	"strings"
	"testing"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/segment"
)

// checkClusters fails if a token of text ends inside one of uniseg's grapheme clusters.
// It returns the numbers of tokens and of clusters.
func checkClusters(t *testing.T, text string) (tokens, clusters int) {
	t.Helper()
	ends := make([]bool, len(text)+1)
	for rest, state := text, -1; rest != ""; clusters++ {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		ends[len(text)-len(rest)] = true
	}
	var s segment.Segmenter
	for at, token := range s.Words(text) {
		tokens++
		if !ends[at+len(token)] {
			t.Fatalf("in %+q, the token %+q ends inside a cluster", text, token)
		}
	}
	return tokens, clusters
}

// Each frame tells apart the code points that one rule of UAX #29 is about.
func TestEveryCodePointAgainstUniseg(t *testing.T) {
	frames := []string{"-?-", "??", "?\u0301", "👩\u200d?", "👩?\u200d👩", "\u1100?", "?\u1161", "?\u11a8", "가?", "각?"}
	for r := range rune(0xE1000) {
		if r >= 0x20000 && r < 0xE0000 || unicode.Is(unicode.Lo, r) && r > 0x3400 && r < 0xA000 {
			continue // ideographs, and planes that are empty
		}
		// Words and spaces make fewer tokens than clusters. Nothing else should.
		alone := unicode.In(r, unicode.P, unicode.S, unicode.Hangul) && r != 'ⓜ'
		for _, frame := range frames {
			text := strings.ReplaceAll(frame, "?", string(r))
			if tokens, clusters := checkClusters(t, text); alone && tokens != clusters {
				t.Fatalf("%+q has %d tokens and %d clusters", text, tokens, clusters)
			}
		}
	}
}

func TestSequencesAgainstUniseg(t *testing.T) {
	alphabet := []rune("a1- \r\n北\u0301\u093f\u0e33\u00ad\u200b\u200c\u200d\ufe0f\u0600👩🏽🇨🇳\u1100\u1161\u11a8가각\U000E0067")
	r := testkit.Rand(1)
	for range 50_000 {
		text := make([]rune, 8)
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		checkClusters(t, string(text))
	}
}
