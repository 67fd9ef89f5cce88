package query

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func bracketed(m Marked) string {
	var s strings.Builder
	for _, piece := range m {
		if piece.Match {
			piece.Text = "[" + piece.Text + "]"
		}
		s.WriteString(piece.Text)
	}
	return s.String()
}

func TestSnippets(t *testing.T) {
	filler := strings.Repeat("and so on ", 40)
	for _, c := range []struct{ list, body, query, want string }{
		{"交换机", "交换机", "交换机", "[交换机]"},
		{"", "交换机", "交换机", "[交换机]"},
		{"", "İİ Ⱥ ERROR errors errand", "error", "İİ Ⱥ [ERROR] [errors] errand"},
		{"", "a Café, ＡＰＴ", "cafe apt", "a [Café], [ＡＰＴ]"},
		{"", "How do I create a user? I do.", "how do i create a user", "How do I [create] a [user]? I do."},
		{"", "the end of the day", `"end of"`, "the [end of] the day"},
		{"无线\n无线网络", "无线网络", "无线", "[无线]网络"},
		{"", "<p>a<nav>hash</nav><p><a>Prev</a> <a>Next</a><p>hash", "hash", "a [hash]"},
		{"", "set work_mem, not mem", "work_mem", "set [work_mem], not [mem]"},
		{"", "pg_dump and pg_restore", "dump", "pg_[dump] and pg_restore"},
		{"", "hash " + filler + "hash a table " + filler, "hash table", "on [hash] a [table] and"},
		{"", "table hash " + filler + "the Hash Table " + filler, `"hash table"`, "the [Hash Table] and"},
		{"", strings.Repeat("1.2. Hash Tables ", 20) + filler + "it ends. A hash grows " + filler, "hash", "… A [hash] grows"},
		{"", "<title>only here</title>" + filler, "here", "and so on …"},
	} {
		results := testkit.Must(engineOf(t, c.list, c.body).Search(c.query, 1, 1)).Results
		if len(results) != 1 {
			t.Fatalf("%s: %v", c.query, results)
		}
		if got := bracketed(results[0].Snippet); !strings.Contains(got, c.want) {
			t.Errorf("%s: %q lacks %q", c.query, got, c.want)
		}
	}
}

func excerptOf(query, text string) Marked {
	clauses, _ := parser{identifiers: true}.parse(query)
	formsOf := func(_ clauseKind, word string) []string { return []string{word} }
	return testkit.Must(newMarker(clauses, formsOf, func([]string) float64 { return 1 })).excerpt(text)
}

// flaw says what is wrong with an excerpt of text, if anything.
func flaw(m Marked, text string) string {
	for _, piece := range m {
		if !utf8.ValidString(piece.Text) {
			return "cuts a character in two"
		}
	}
	inner := strings.TrimSuffix(strings.TrimPrefix(m.String(), ellipsis+" "), " "+ellipsis)
	if !strings.Contains(text, inner) || len(inner) > snippetSize {
		return "is no short part of the text"
	}
	return ""
}

func TestExcerptsShowTheMatchAndCutNoCharacter(t *testing.T) {
	piece := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"a", "é", "字", "𠀀", " ", "b c"}).Draw(t, "piece"), rapid.IntRange(1, 90).Draw(t, "times"))
	})
	testkit.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "before"), "") + "交换机" + strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "after"), "")
		m := excerptOf("交换机", text)
		if flaw := flaw(m, text); flaw != "" || !strings.Contains(bracketed(m), "[交换机]") {
			t.Fatalf("%q %s", bracketed(m), flaw)
		}
	})
}

func FuzzExcerpt(f *testing.F) {
	f.Add("\"a\xff_b\" 字a", strings.Repeat("é字 a_b", 40))
	f.Add(`"`+strings.Repeat("字", 100)+`"`, strings.Repeat("字", 300))
	f.Fuzz(func(t *testing.T, query, text string) {
		text = strings.Repeat(strings.ToValidUTF8(text, "字"), 5)
		if m := excerptOf(query, text); flaw(m, text) != "" {
			t.Errorf("%q %s", bracketed(m), flaw(m, text))
		}
	})
}
