package segment

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/internal/word"
)

type token struct {
	at   int
	text string
}

func tokens(s *Segmenter, text string) (all []token) {
	for at, w := range s.Words(text) {
		all = append(all, token{at, w})
	}
	return all
}

// split returns the tokens of text with bars between them.
func split(s *Segmenter, text string) string {
	var words []string
	for _, w := range s.Words(text) {
		words = append(words, w)
	}
	return strings.Join(words, "|")
}

func TestWords(t *testing.T) {
	s := New(slices.Values([]string{"北京", "北京大学生", "sql server", "G20峰会", "C++", "江南", "江南style", "data", " 上海\n", "", "北京", "\ufffd好"}))
	for text, want := range map[string]string{
		"":                        "",
		" \t\u3000\n":             "",
		"北京大学":                    "北京|大|学",
		"北京大学生在上海":                "北京大学生|在|上海",
		"用sql server看G20峰会":       "用|sql server|看|G20峰会",
		"sql servers, SQL Server": "sql|servers|,|SQL|Server",
		"database C++17 ObjC++":   "database|C++|17|ObjC|+|+",
		"江南styles":                "江南|styles",
		"Привет, cafe\u0301_2x!":  "Привет|,|cafe\u0301|_|2x|!",
		"カレー한국":                   "カ|レ|ー|한|국",
		"\xff好\xe5\x8c北京a\x80b":   "\xff|好|\xe5|\x8c|北京|a|\x80|b",
	} {
		if got := split(s, text); got != want {
			t.Errorf("%q splits as %q, want %q", text, got, want)
		}
	}
	if got := tokens(s, "ab  北京"); !slices.Equal(got, []token{{0, "ab"}, {4, "北京"}}) {
		t.Errorf("offsets: %v", got)
	}
}

func TestCharactersStayWhole(t *testing.T) {
	s := New(slices.Values([]string{"👍", "🇨", "🇳🇺", "👩", "ゴハ", "ass", "کتاب", "北京", "\u1112\u1161"}))
	for _, want := range []string{
		"👍🏽|👍|🇨🇳|🇺🇸|👩\u200d💻|❤\ufe0f", "ゴ|ハ\u3099|ゴハ", "ass\u00adistant", "کتاب\u200cها",
		"北京|\u200e|北|京\U000E0100", "\u1112\u1161\u11ab|\u1112\u1161", "ass|\u200b|ass",
	} {
		if got := split(s, strings.ReplaceAll(want, "|", "")); got != want {
			t.Errorf("got %+q, want %+q", got, want)
		}
	}
}

func TestJSONAndPrinting(t *testing.T) {
	s := New(slices.Values([]string{"北京", "北", "上海", "北京"}))
	if _, err := json.Marshal(struct{ S Segmenter }{*s}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Marshal: %v", err)
	}
	if err := json.Unmarshal([]byte(`""`), s); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Unmarshal: %v", err)
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "list", *s)
	for _, got := range []string{fmt.Sprint(s), fmt.Sprintf("%+v", *s), log.String()} {
		if !strings.Contains(got, "segment.Segmenter{3 words}") {
			t.Errorf("printed as %s", got)
		}
	}
}

func TestEmptyList(t *testing.T) {
	for _, s := range []*Segmenter{{}, New(nil), testkit.Must(Load(strings.NewReader("\n")))} {
		if got := split(s, "北京 go"); got != "北|京|go" {
			t.Errorf("got %q", got)
		}
	}
}

func TestOrderAndRepeatsCostNoMemory(t *testing.T) {
	words := testkit.Keys(1, 500)
	for i := range words {
		words[i] += "-北"
	}
	sorted := New(slices.Values(slices.Sorted(slices.Values(words))))
	repeated := New(slices.Values(slices.Repeat(words, 4)))
	if got, want := len(repeated.edges.slots), len(sorted.edges.slots); got != want {
		t.Errorf("%d slots, want %d", got, want)
	}
	for _, w := range words {
		if got := split(repeated, w); got != w {
			t.Fatalf("%s is not listed", w)
		}
	}
}

func TestWordsStopsAndAllocatesNothing(t *testing.T) {
	s, seen := New(slices.Values([]string{"北京"})), 0
	allocs := testing.AllocsPerRun(1, func() {
		seen = 0
		for range s.Words("北京 and 上海") {
			seen++
			if seen == 3 {
				break
			}
		}
	})
	if allocs != 0 || seen != 3 {
		t.Errorf("%v allocations for %d tokens", allocs, seen)
	}
}

// naive takes, at each step, the longest piece that is allowed to be a token.
func naive(words []string, text string) (all []token) {
	var edges []int // the boundaries, and the end of white space that starts a token
	var scanner word.Scanner
	dropped := false
	for i, r := range text {
		boundary := scanner.Next(word.Classes().Of(r)) || dropped
		if boundary {
			edges = append(edges, i)
		}
		dropped = boundary && unicode.IsSpace(r)
	}
	edges = append(edges, len(text))
	for len(edges) > 1 {
		at, n := edges[0], 1
		if r, _ := utf8.DecodeRuneInString(text[at:]); !unicode.IsSpace(r) {
			for i, end := range edges[1:] {
				if slices.ContainsFunc(words, func(w string) bool { return strings.TrimSpace(w) == text[at:end] }) {
					n = i + 1
				}
			}
			all = append(all, token{at, text[at:edges[n]]})
		}
		edges = edges[n:]
	}
	return all
}

func TestModel(t *testing.T) {
	piece := rapid.SampledFrom([]string{"北", "京", "大", "a", "é", "1", " ", "+", "\x00", "\xe5", "\x8c", "\ufffd", "\u0301", "\u00ad", "\u200d", "👩", "🇨"})
	short := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(p []string) string { return strings.Join(p, "") })
	testkit.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(short, 1, 40).Draw(t, "words")
		s := New(slices.Values(words))
		for range 5 {
			text := strings.Join(rapid.SliceOfN(rapid.OneOf(piece, rapid.SampledFrom(words)), 0, 20).Draw(t, "text"), "")
			if got, want := tokens(s, text), naive(words, text); !slices.Equal(got, want) {
				t.Fatalf("%q: got %+v, want %+v", text, got, want)
			}
		}
	})
}

func jieba(tb testing.TB) []byte {
	packed := testkit.Must(os.ReadFile(testkit.Data(tb, "chinese/jieba-dict.txt.gz")))
	return testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(packed)))))
}

// The gold text is the development part of UD_Chinese-GSDSimp.
func TestJiebaList(t *testing.T) {
	if testing.Short() {
		t.Skip("loads 349,046 words")
	}
	list := jieba(t)
	var s *Segmenter
	kept := testkit.Retained(func() *Segmenter {
		s = testkit.Must(Load(bytes.NewReader(list)))
		return s
	})
	var right, found, wanted int
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(testkit.Data(t, "chinese/gsdsimp-dev-gold.txt"))))) {
		gold, text := map[token]bool{}, ""
		for w := range strings.FieldsSeq(line) {
			gold[token{len(text), w}] = true
			text += w
		}
		wanted += len(gold)
		for _, tok := range tokens(s, text) {
			found++
			if gold[tok] {
				right++
			}
		}
	}
	f1 := 2 * float64(right) / float64(found+wanted)
	t.Logf("F1 %.4f; %.1f MB kept", f1, kept/1e6)
	if !(f1 >= 0.765) || kept > 16e6 {
		t.Error("want F1 of 0.765 or more in 16 MB at most")
	}
}
