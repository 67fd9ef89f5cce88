package ahocorasick

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/marrow/marrow/internal/testkit"
)

func TestCases(t *testing.T) {
	fold, whole := Options{IgnoreCase: true}, Options{WholeWords: true}
	for _, c := range []struct {
		patterns string
		opts     Options
		text     string
		want     []Match
		all      int
	}{
		{"b,c,abd", Options{}, "abc", []Match{{0, 1, 2}, {1, 2, 3}}, 2},
		{"ab,abcabd", Options{}, "zzabcabdzz", []Match{{1, 2, 8}}, 3},
		{"abc,def,abcdef", Options{}, "abcdef", []Match{{2, 0, 6}}, 3},
		{"abc,def,abcdef", fold, "abCDef", []Match{{2, 0, 6}}, 3},
		{"x,X,x", fold, "x", []Match{{0, 0, 1}}, 3},
		{"\xff\x00,\x8c", Options{}, "北\xff\x00", []Match{{1, 1, 2}, {0, 3, 5}}, 2},
		{"a\x00,a,a\x00\x00", Options{}, "a zero byte is not the end: a", []Match{{1, 0, 1}, {1, 28, 29}}, 2},
		{"abcdefghij,abcdefghiz,abc", fold, "....... ABCDEFGHIZ abcdefghi", []Match{{1, 8, 18}, {2, 19, 22}}, 3},
		{"error", fold, "İİ error", []Match{{0, 5, 10}}, 1},
		{"error", fold, "Ⱥ ERROR", []Match{{0, 3, 8}}, 1},
		{"ⱥ,kiss", fold, "Ⱥⱥ\u212aIſs", []Match{{0, 0, 2}, {0, 2, 5}, {1, 5, 12}}, 3},
		{"οδος,ss,i", fold, "ΟΔΟΣ ß İ", []Match{{0, 0, 8}}, 1},
		{"\ufffd", fold, "\xff\ufffd", []Match{{0, 1, 4}}, 1},
		{"cat", whole, "cats cat_ cat9 écat cat\u0301 (cat)", []Match{{0, 28, 31}}, 1},
		{"new,new york", whole, "new yorker", []Match{{0, 0, 3}}, 1},
		{"a b,b c", whole, "xa b c", []Match{{1, 3, 6}}, 1},
		{"北京,go", whole, "在北京用go写", []Match{{0, 3, 9}, {1, 12, 14}}, 2},
		{"ass", whole, "ass\u200f. ass\u200e\u00adet \u202bass\u202c\u200e", []Match{{0, 0, 3}, {0, 22, 25}}, 2},
		{"ass", whole, "ass\u00adistant b\u2060ass ass\u200bx", []Match{{0, 20, 23}}, 1},
		{"کتاب", whole, "کتاب\u200cها", nil, 0},
		{"ハ,\u1112\u1161", whole, "ハ\u3099\u1112\u1161\u11abハ", []Match{{0, 15, 18}}, 1},
		{"👍,💻,🇳🇺,🇺🇸", whole, "👍🏽👩\u200d💻🇨🇳🇺🇸", []Match{{3, 27, 35}}, 1},
		{"α ιβ,α ", Options{true, true}, "Α ΙΒ", []Match{{0, 0, 7}}, 2},
		{"c++", whole, "c++17 objc++", []Match{{0, 0, 3}}, 1},
	} {
		for name, m := range variants(strings.Split(c.patterns, ","), c.opts) {
			got, all := slices.Collect(m.Matches(c.text)), slices.Collect(m.Overlapping(c.text))
			if !slices.Equal(got, c.want) || len(all) != c.all {
				t.Errorf("%s: %q in %q: %v of %v, want %v of %d", name, c.patterns, c.text, got, all, c.want, c.all)
			}
			b := []byte(c.text)
			if !slices.Equal(slices.Collect(m.MatchesBytes(b)), got) || !slices.Equal(slices.Collect(m.OverlappingBytes(b)), all) || m.ContainsBytes(b) != (c.all > 0) {
				t.Errorf("%s: %q in %q: the answers for bytes differ", name, c.patterns, c.text)
			}
		}
	}
}

func TestReplace(t *testing.T) {
	m := testkit.Must(New([]string{"samwise", "wise"}, Options{}))
	for text, want := range map[string]string{"samwise is wise": "X is X", "": "", "sam": "sam", "unwisewisely": "unXXly"} {
		if got := m.Replace(text, func(Match) string { return "X" }); got != want {
			t.Errorf("Replace(%q) = %q, want %q", text, got, want)
		}
		if got := m.ReplaceBytes([]byte(text), func(Match) []byte { return []byte("X") }); string(got) != want {
			t.Errorf("ReplaceBytes(%q) = %q, want %q", text, got, want)
		}
	}
	nested := m.Replace("a wise b wise", func(Match) string {
		return m.Replace("samwise!", func(Match) string { return "wise" })
	})
	if nested != "a wise! b wise!" {
		t.Errorf("a search within a search gives %q", nested)
	}
}

func TestMaskingInPlace(t *testing.T) {
	text := []byte(strings.Repeat("aab", windowSize))
	for match := range testkit.Must(New([]string{"aa", "ab", "*b"}, Options{})).MatchesBytes(text) {
		copy(text[match.Start:match.End], "**")
	}
	if string(text) != strings.Repeat("**b", windowSize) {
		t.Error("masking changed the matches")
	}
}

func TestBadPatterns(t *testing.T) {
	for _, c := range []struct {
		patterns []string
		opts     Options
		want     error
		names    string
	}{
		{[]string{"a", ""}, Options{}, ErrInvalid, "pattern 1"},
		{[]string{"\xff"}, Options{IgnoreCase: true}, ErrInvalid, `"\xff"`},
		{[]string{"a", "\xe5\x8c"}, Options{WholeWords: true}, ErrInvalid, "pattern 1"},
		{slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 257), Options{}, ErrTooLarge, "268435456"},
	} {
		if _, err := New(c.patterns, c.opts); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.names) {
			t.Errorf("got %v, want %v naming %s", err, c.want, c.names)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	var stats runtime.MemStats
	for name, patterns := range map[string][]string{
		"table":        testkit.Keys(1, 8000),
		"double array": {strings.Repeat("abcdefgh", 1<<18)},
	} {
		t.Run(name, func(t *testing.T) {
			runtime.GC()
			runtime.ReadMemStats(&stats)
			testkit.LimitMemory(t, int64(stats.Sys-stats.HeapIdle)+8<<20)
			if m, err := New(patterns, Options{}); m != nil || !errors.Is(err, ErrTooLarge) {
				t.Errorf("got %v, %v", m, err)
			}
			if _, err := New(patterns[:0], Options{}); err != nil {
				t.Error(err)
			}
		})
	}
}

// Random bytes make states with many children, which are the hardest to pack.
func TestDoubleArrayOfManyPatterns(t *testing.T) {
	r := testkit.Rand(1)
	for _, length := range []int{2, 6} {
		patterns := make([]string, 6000)
		for i := range patterns {
			p := make([]byte, length)
			for j := range p {
				p[j] = byte(r.IntN(256))
			}
			patterns[i] = string(p)
		}
		packed := testkit.Must(compile(patterns, Options{}, 0))
		table := testkit.Must(New(patterns, Options{}))
		text := strings.Join(patterns, "")
		if got := slices.Collect(packed.Overlapping(text)); len(got) < len(patterns) || !slices.Equal(got, slices.Collect(table.Overlapping(text))) {
			t.Errorf("length %d: the two forms differ", length)
		}
		if length == 6 && len(packed.nodes) > len(text) {
			t.Errorf("%d nodes for %d bytes of patterns", len(packed.nodes), len(text))
		}
	}
}

func TestJSONAndPrinting(t *testing.T) {
	m := testkit.Must(New([]string{"secret", "b"}, Options{}))
	if _, err := json.Marshal(struct{ M Matcher }{*m}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Marshal: %v", err)
	}
	if err := json.Unmarshal([]byte(`""`), m); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Unmarshal: %v", err)
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "matcher", *m)
	for _, got := range []string{fmt.Sprint(m), fmt.Sprintf("%+v", *m), log.String()} {
		if !strings.Contains(got, "ahocorasick.Matcher{2 patterns}") {
			t.Errorf("printed as %s", got)
		}
	}
}

func TestNoPatterns(t *testing.T) {
	for _, m := range []*Matcher{{}, testkit.Must(New(nil, Options{})), testkit.Must(New(nil, Options{true, true}))} {
		if m.Contains("text") || m.Replace("text", nil) != "text" {
			t.Error("something matched")
		}
	}
}

func TestEveryByteInPatterns(t *testing.T) {
	for _, n := range []int{255, 256} {
		var patterns []string
		for b := range n {
			patterns = append(patterns, string([]byte{byte(b), byte(b * 7 % n)}))
		}
		compare(t, patterns, Options{}, strings.Repeat(strings.Join(patterns, "\xff"), 3))
	}
}

// A match is found wherever it lies across the edge of a lane, a tile or a window.
func TestSeams(t *testing.T) {
	const match = "\u212a\u212a \u212aſ"
	matchers := variants([]string{"kk ks", "kk"}, Options{true, true})
	blank := strings.Repeat(" ", 2*windowSize)
	for _, seam := range []int{firstWindowSize, tile, windowSize} {
		for at := seam - 32; at <= seam+1; at++ {
			text := blank[:at] + match + blank[at:]
			for name, m := range matchers {
				if got := slices.Collect(m.Matches(text)); !slices.Equal(got, []Match{{0, at, at + len(match)}}) || !m.Contains(text) {
					t.Fatalf("%s: at %d: %v", name, at, got)
				}
			}
		}
	}
}

// A search that went back over the text, or along all the patterns that end at a
// byte, would take billions of steps on each of these.
func TestHostileInput(t *testing.T) {
	n := testkit.Size(1<<20, 1<<16)
	run, spaced := strings.Repeat("a", n), strings.Repeat("a ", n/2)
	var nested, cutShort []string
	for i := range testkit.Size(1000, 100) {
		nested = append(nested, run[:i+1])
		cutShort = append(cutShort, strings.Repeat("ab ", i)+"a")
	}
	for i, c := range []struct {
		patterns     []string
		opts         Options
		text         string
		leftmost, of int // of is the number of overlapping matches; -1 for too many to try
	}{
		{[]string{"a", run[:n/16] + "b"}, Options{}, run, n, n},
		{[]string{"a", "b" + run[:n/16]}, Options{IgnoreCase: true}, run, n, n},
		{[]string{"a", spaced[:n/16] + "b"}, Options{WholeWords: true}, spaced, n / 2, n / 2},
		{[]string{"🇨🇨"}, Options{WholeWords: true}, strings.Repeat("🇨", n/4), n / 8, n / 8},
		{[]string{"\u00ad"}, Options{WholeWords: true}, "a" + strings.Repeat("\u00ad", n/2), 0, 0},
		{nested, Options{}, run, (n + len(nested) - 1) / len(nested), -1},
		{nested, Options{WholeWords: true}, run, 0, 0},
		{cutShort, Options{WholeWords: true}, strings.Repeat("ab ", n/3), 0, 0},
	} {
		m := testkit.Must(New(c.patterns, c.opts))
		leftmost, all := 0, c.of
		for range m.Matches(c.text) {
			leftmost++
		}
		if all >= 0 {
			all = 0
			for range m.Overlapping(c.text) {
				all++
			}
		}
		if leftmost != c.leftmost || all != c.of {
			t.Errorf("case %d: %d matches of %d, want %d of %d", i, leftmost, all, c.leftmost, c.of)
		}
	}
}

func TestFoldTable(t *testing.T) {
	table := folds()
	for r := range rune(0x20000) {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		if least == 0x0345 {
			least = 'Ι'
		}
		if got := table.fold(r); got != least || got != r && utf8.RuneLen(r) > maxShrink*utf8.RuneLen(got) {
			t.Fatalf("%U folds to %U, want %U", r, got, least)
		}
	}
}

func TestSharedBetweenGoroutines(t *testing.T) {
	m := testkit.Must(New([]string{"straße", "ſ"}, Options{IgnoreCase: true}))
	var group sync.WaitGroup
	for g := range 4 {
		group.Go(func() {
			text := strings.Repeat(fmt.Sprint("STRAẞE", strings.Repeat(" ", g)), 2000)
			if got := len(slices.Collect(m.Matches(text))); got != 2000 {
				t.Errorf("%d matches", got)
			}
		})
	}
	group.Wait()
}

func TestSearchAllocatesNothing(t *testing.T) {
	m, text := testkit.Must(New([]string{"fox", "dog"}, Options{})), strings.Repeat("the quick brown fox ", 100)
	allocs := testing.AllocsPerRun(200, func() {
		for range m.Matches(text) {
			continue
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// Searches check each end again, so only their time would show a longer chain.
func TestChainsSkipEndsInsideWords(t *testing.T) {
	m := testkit.Must(New([]string{"a", "a b", "a bc", "a bcd"}, Options{WholeWords: true}))
	var chain []uint32
	for o := m.output(m.read([]byte("a bcd"))); o != 0; o = m.outputs[o].next {
		chain = append(chain, m.outputs[o].pattern)
	}
	if !slices.Equal(chain, []uint32{3, 0}) {
		t.Errorf("the chain is %v", chain)
	}
}

func TestWholeWordsInLongRunsOfFlags(t *testing.T) {
	halves := func(n int) string { return strings.Repeat("🇨", n) }
	compare(t, []string{halves(40), halves(41), halves(43), halves(44)}, Options{WholeWords: true}, halves(51))
}
