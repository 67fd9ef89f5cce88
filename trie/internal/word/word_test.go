package word

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// cut returns text with a bar at each boundary inside it.
func cut(text string) string {
	var out strings.Builder
	var s Scanner
	for i, r := range text {
		if s.Next(Classes().Of(r)) && i > 0 {
			out.WriteByte('|')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func TestScanner(t *testing.T) {
	for _, want := range []string{
		"azAZ09éЖλع٣ｘ５", "@|[|`|{|/|:|_| |-|'|，|。|北|𠀀|々|ひ|カ|ー|ｶ|ｰ|한|ㄅ|\ufffd|❤|²",
		"cafe\u0301s| |ass\u00adistant| |a\u2060\u0301b| |a\u200e|.", "کتاب\u200cها| |क्\u200dषि", "a|\u200b|b", "\ufeff|a| |\u200e|b",
		"ハ\u3099|ス|ﾊﾞ|葛\U000E0100|北|\u200e|京", "-\u0301|a|\n|\u0301|a", "-|\u0600١|-", "น้ำ",
		"👍🏽|👍|❤\ufe0f|#\ufe0f\u20e3|👩\u200d💻|👩🏽\u200d❤\ufe0f\u200d👨|a\u200d|💻|👩\u200d|a",
		"🇨🇳|🇺🇸|🇨|a|🇨🇳\u0301|🇺🇸", "🏴\U000E0067\U000E0062\U000E007F|🏴",
		"\u1112\u1161\u11ab|\u1100\u1100\u1173\u1161|하\u11ab\u11ab|한\u11ab|\u1161|\u1100가|가\u1161",
	} {
		if got := cut(strings.ReplaceAll(want, "|", "")); got != want {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
}

// A search that ignores case finds the edges of words in folded patterns.
func TestCaseDoesNotMatter(t *testing.T) {
	for r := range rune(0x20000) {
		other := unicode.SimpleFold(r)
		a, b := Classes().Of(r), Classes().Of(other)
		if a&wordFlag != b&wordFlag || a != b && r != 0x0345 && other != 0x0345 {
			t.Errorf("%U and %U have the classes %#x and %#x", r, other, a, b)
		}
	}
}

func TestBoundariesAgainstScanner(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"a", "_", " ", "\n", "北", "\xe5", "\u0301", "\u00ad", "\u200d", "\u0600", "👩", "🇨", "\u1100", "\u1161",
		strings.Repeat("🇨", maxLookBack-1), strings.Repeat("\u0301", maxLookBack), strings.Repeat("\u00ad", 40),
	})
	testkit.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 5, 30).Draw(t, "text"), "")
		want, offsets := map[int]bool{len(text): true}, []int{len(text)}
		var whole, afresh Scanner
		for i, r := range text {
			c := Classes().withUnderscore(r)
			want[i] = whole.nextRare(c)
			offsets = append(offsets, i)
			if afresh.Next(c) != want[i] {
				t.Fatalf("at %d, what precedes the last boundary matters", i)
			}
			if want[i] {
				afresh = Scanner{}
				afresh.Next(c)
			}
		}
		for _, run := range regexp.MustCompile("\u00ad+").FindAllStringIndex(text, -1) {
			want[run[0]] = want[run[0]] || want[run[1]]
		}
		b := Boundaries{Text: text}
		for _, i := range testkit.Shuffled(offsets) {
			if b.At(i) != want[i] {
				t.Fatalf("At(%d) = %t", i, !want[i])
			}
		}
	})
}

func TestDecode(t *testing.T) {
	edges := []byte{0, 0x7F, 0x80, 0x9F, 0xA0, 0xBF, 0xC0, 0xFF}
	for first := range 256 {
		for i := range len(edges) * len(edges) {
			whole := string([]byte{byte(first), edges[i/len(edges)], edges[i%len(edges)]})
			for _, s := range []string{whole, whole[:2]} {
				want, wantSize := utf8.DecodeRuneInString(s)
				if want == utf8.RuneError && wantSize == 1 {
					want = unicode.MaxRune + rune(first)
				}
				if r, size := Decode(s); r != want || size != wantSize {
					t.Fatalf("Decode(%+q) = %U, %d", s, r, size)
				}
			}
		}
	}
}
