package ahocorasick

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/internal/word"
)

// matchLen returns how many bytes at the start of text are pattern, or 0.
func matchLen(text, pattern string, ignoreCase bool) int {
	if !ignoreCase {
		if strings.HasPrefix(text, pattern) {
			return len(pattern)
		}
		return 0
	}
	n := 0
	for pattern != "" {
		_, a := utf8.DecodeRuneInString(pattern)
		r, b := utf8.DecodeRuneInString(text[n:])
		if r == utf8.RuneError && b <= 1 || !strings.EqualFold(pattern[:a], text[n:n+b]) {
			return 0
		}
		pattern, n = pattern[a:], n+b
	}
	return n
}

var formatCharacters = regexp.MustCompile("[\u00ad\u200e\u200f\u202b\u202c\u2060]+")

// naive tries every pattern at every offset.
func naive(patterns []string, opts Options, text string) (all, leftmost []Match) {
	cutsWord := make([]bool, len(text)+1)
	var scanner word.Scanner
	for i, r := range text {
		if r == '_' {
			r = 'a'
		}
		cutsWord[i] = opts.WholeWords && !scanner.Next(word.Classes().Of(r))
	}
	for _, run := range formatCharacters.FindAllStringIndex(text, -1) {
		cutsWord[run[0]] = cutsWord[run[0]] && cutsWord[run[1]]
	}
	for start := range len(text) {
		from := len(all)
		for i, p := range patterns {
			if n := matchLen(text[start:], p, opts.IgnoreCase); n > 0 && !cutsWord[start] && !cutsWord[start+n] {
				all = append(all, Match{i, start, start + n})
			}
		}
		slices.SortStableFunc(all[from:], func(a, b Match) int { return b.End - a.End })
	}
	for _, m := range all {
		if len(leftmost) == 0 || m.Start >= leftmost[len(leftmost)-1].End {
			leftmost = append(leftmost, m)
		}
	}
	return all, leftmost
}

// variants returns a Matcher for each way of searching.
func variants(patterns []string, opts Options) map[string]*Matcher {
	usual := testkit.Must(New(patterns, opts))
	unfiltered := *usual
	unfiltered.filter = nil
	packed := testkit.Must(compile(patterns, opts, 0))
	packedUnfiltered := *packed
	packedUnfiltered.filter = nil
	return map[string]*Matcher{
		"usual":                    usual,
		"unfiltered":               &unfiltered,
		"double array":             packed,
		"double array, unfiltered": &packedUnfiltered,
	}
}

type fataler interface{ Fatalf(string, ...any) }

func compare(t fataler, patterns []string, opts Options, text string) {
	all, leftmost := naive(patterns, opts, text)
	for name, m := range variants(patterns, opts) {
		if got := slices.Collect(m.Overlapping(text)); !slices.Equal(got, all) {
			t.Fatalf("%s: Overlapping (-want +got):\n%s", name, cmp.Diff(all, got))
		}
		if got := slices.Collect(m.Matches(text)); !slices.Equal(got, leftmost) {
			t.Fatalf("%s: Matches (-want +got):\n%s", name, cmp.Diff(leftmost, got))
		}
		if got := m.Contains(text); got != (len(all) > 0) {
			t.Fatalf("%s: Contains = %t with %d matches", name, got, len(all))
		}
	}
}

// Small alphabets make matches overlap. Some letters change length with case.
var alphabets = [][]string{
	{"a", "b"},
	{"a", "A", " "},
	{"a", "b", "c", "B", "_", "-", "\x00"},
	{"k", "K", "\u212a", "s", "ſ", " "},
	{"Ⱥ", "ⱥ", "İ", "i", "σ", "ς", "Σ", "."},
	{"北", "京", "a", "é", "É", "𐐀", "𐐨", "\ufffd"},
	{"a", " ", "\u0301", "\u00ad", "\u200d", "👩", "ι", "Ι"},
	{"🇨", "🇨", "🇨", "🇨🇨🇨🇨🇨", "🇳", "\u0301"},
}

func TestModel(t *testing.T) {
	best := isa.Best
	defer func() { isa.Best = best }()
	testkit.Check(t, func(t *rapid.T) {
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		isa.Best = rapid.SampledFrom(isa.Variants()).Draw(t, "isa")
		letters := rapid.SampledFrom(alphabets).Draw(t, "alphabet")
		spell := func(n int) (s string) {
			for range n {
				s += letters[r.IntN(len(letters))]
			}
			return s
		}
		patterns := make([]string, rapid.SampledFrom([]int{1, 2, 3, 6, 12, maxFiltered, maxFiltered + 1}).Draw(t, "patterns"))
		longest := rapid.SampledFrom([]int{2, 5, 9, 300}).Draw(t, "longest")
		for i := range patterns {
			patterns[i] = spell(1 + r.IntN(longest))
		}
		size := rapid.SampledFrom([]int{0, 10, 70, 500, tile, 2*tile + 600, 2 * windowSize}).Draw(t, "size")
		gap := rapid.SampledFrom([]int{1, 200}).Draw(t, "gap")
		var text strings.Builder
		for text.Len() < min(size, testkit.Size(60_000, 10_000)/len(patterns)) {
			p := patterns[r.IntN(len(patterns))]
			cut := r.IntN(len(p)) // perhaps within a character
			text.WriteString([]string{p, p, strings.ToLower(p), p[:cut], p[cut:], spell(3), strings.Repeat("?", r.IntN(gap))}[r.IntN(7)])
			text.WriteString(strings.Repeat("#", r.IntN(gap)*r.IntN(2)))
		}
		for _, opts := range []Options{{}, {IgnoreCase: true}, {WholeWords: true}, {true, true}} {
			compare(t, patterns, opts, text.String())
		}
	})
}

func FuzzSearch(f *testing.F) {
	f.Add("he,she,hers", "ushers ", uint8(1), false, false)
	f.Add("k,k k,\u212a", "K \u212a k\xe2\x84", uint8(255), true, true)
	f.Add("\xff,\x80\xff", "\x80\xff\xff", uint8(40), false, false)
	f.Fuzz(func(t *testing.T, list, text string, repeat uint8, ignoreCase, wholeWords bool) {
		patterns := slices.DeleteFunc(strings.Split(list, ","), func(p string) bool { return p == "" })
		opts := Options{ignoreCase, wholeWords}
		if len(list) > 200 || len(text) > 200 || validate(patterns, opts) != nil {
			t.Skip()
		}
		compare(t, patterns, opts, strings.Repeat(text, int(repeat)))
	})
}
