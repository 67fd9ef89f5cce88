package trie

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func characters(s string) (all []string) {
	for s != "" {
		_, size := utf8.DecodeRuneInString(s)
		all = append(all, s[:size])
		s = s[size:]
	}
	return all
}

// editDistance fills the whole table.
func editDistance(s, t string) int {
	a, b := characters(s), characters(t)
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-1][j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

func TestFuzzy(t *testing.T) {
	tree := treeOf("", "cafe", "café", "form", "from", "frog", "北京", "北亰", "南京市", "\xe5\x8c", "\xff")
	for _, c := range []struct {
		s     string
		edits int
		want  []string
	}{
		{"form", -1, nil},
		{"form", 0, []string{"form"}},
		{"form", 1, []string{"form", "from"}},
		{"form", 2, []string{"form", "frog", "from"}},
		{"cafè", 1, []string{"cafe", "café"}},
		{"京北", 1, []string{"北京"}},
		{"南京", 1, []string{"北京", "南京市"}},
		{"", 1, []string{"", "\xff"}},
		{"\ufffd", 0, nil},
		{"\x8c\xe5", 1, []string{"\xe5\x8c"}},
		{"x", math.MaxInt, keysOf(tree.All())},
	} {
		if got := keysOf(tree.Fuzzy(c.s, c.edits)); !slices.Equal(got, c.want) {
			t.Errorf("Fuzzy(%q, %d) = %q, want %q", c.s, c.edits, got, c.want)
		}
	}
}

func TestFuzzyAgainstFullTable(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "b", "b", "c", "é", "è", "北", "匘", "😀", "\xe5", "\x8c", "\ufffd"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(p []string) string { return strings.Join(p, "") })
	testkit.Check(t, func(t *rapid.T) {
		tree := treeOf(rapid.SliceOfN(text, 20, 80).Draw(t, "keys")...)
		for _, s := range rapid.SliceOfN(text, 3, 3).Draw(t, "queries") {
			for edits := range 5 {
				want := slices.DeleteFunc(keysOf(tree.All()), func(key string) bool { return editDistance(key, s) > edits })
				if got := keysOf(tree.Fuzzy(s, edits)); !slices.Equal(got, want) {
					t.Fatalf("Fuzzy(%q, %d) = %q, want %q", s, edits, got, want)
				}
			}
		}
	})
}

func TestFuzzyPrunes(t *testing.T) {
	keys := testkit.Keys(1, 20_000)
	tree := treeOf(keys...)
	w := fuzzyWalk[int]{query: newQuery(keys[0], 1)}
	w.start(&tree.root, "")
	visited := 0
	for w.next() != nil {
		visited++
	}
	if visited == 0 || visited > len(keys)/20 {
		t.Errorf("%d nodes visited among %d keys", visited, len(keys))
	}
}

// The whole table for these would have 10^10 cells.
func TestFuzzyLongKeys(t *testing.T) {
	long := strings.Repeat("ab", 50_000)
	if got := keysOf(treeOf(long, long+"xyz").Fuzzy("ba"+long[2:]+"x", 2)); !slices.Equal(got, []string{long}) {
		t.Errorf("%d keys found", len(got))
	}
}
