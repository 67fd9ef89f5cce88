package index

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/generate"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
	"github.com/marrow/marrow/internal/testkit"
)

var roomy = plan{workers: 1, runSize: maxRunSize, fanIn: 2}

func open(tb testing.TB, dir string) *Index {
	tb.Helper()
	x, err := Open(dir)
	sitetest.Check(tb, err)
	tb.Cleanup(func() { sitetest.Check(tb, x.Close()) })
	return x
}

func phraseOf(text string) []words.Term { return words.Splitter{}.Phrase(text) }

func occurrences(text, phrase []string) (n uint32) {
	for i := range len(text) - len(phrase) + 1 {
		if slices.EqualFunc(text[i:i+len(phrase)], phrase, func(a, b string) bool { return words.Plain(a) == words.Plain(b) }) {
			n++
		}
	}
	return n
}

func TestPostingsMatchAScan(outer *testing.T) {
	word := rapid.SampledFrom([]string{"a", "a", "a", "a", "b", "b", "ab", "á", "字"})
	testkit.Check(outer, func(t *rapid.T) {
		var titles, texts [][]string
		var bodies []string
		for range rapid.IntRange(1, 12).Draw(t, "pages") {
			title, text := rapid.SliceOfN(word, 0, 4).Draw(t, "title"), rapid.SliceOfN(word, 0, 30).Draw(t, "text")
			text = slices.Concat(text, slices.Repeat([]string{"gap"}, rapid.SampledFrom([]int{0, 0, 200}).Draw(t, "gap")), text)
			titles, texts = append(titles, title), append(texts, text)
			bodies = append(bodies, "<title>"+strings.Join(title, " ")+"</title>"+strings.Join(text, ", ")+strings.Repeat(".", 1+len(bodies))) // no two are equal
		}
		dir := sitetest.Folder(outer, bodies...)
		testkit.Must(Build(outer.Context(), dir, Options{plan: plan{
			workers: rapid.IntRange(1, 3).Draw(t, "workers"),
			runSize: rapid.Int64Range(700, 1200).Draw(t, "run size"),
			fanIn:   rapid.IntRange(2, 4).Draw(t, "fan-in"),
		}}))
		x := open(outer, dir)
		for _, phrase := range rapid.SliceOfN(rapid.SliceOfN(word, 1, 4), 8, 8).Draw(t, "phrases") {
			var want []Posting
			for id := range bodies {
				inTitle := occurrences(titles[id], phrase)
				if count := inTitle + occurrences(texts[id], phrase); count > 0 {
					want = append(want, Posting{uint32(id), count, inTitle})
				}
			}
			if diff := cmp.Diff(want, testkit.Must(x.AppendPhrase(nil, phraseOf(strings.Join(phrase, " "))))); diff != "" {
				t.Fatalf("%q: %s", phrase, diff)
			}
			if len(phrase) == 1 && words.Plain(phrase[0]) != "a" { // it has one spelling
				if got := testkit.Must(x.AppendPostings(nil, phrase[0])); !slices.Equal(got, want) || x.PagesWith(phrase[0]) != len(want) {
					t.Fatalf("%d pages with %q: %v, want %v", x.PagesWith(phrase[0]), phrase, got, want)
				}
			}
		}
		for id := range bodies {
			subject := slices.DeleteFunc(slices.Clone(titles[id]), words.IsFiller)
			if _, length, title := x.Page(uint32(id)); int(title) != len(subject) || int(length) != len(titles[id])+len(texts[id]) {
				t.Fatalf("page %d has %d words, %d in its title", id, length, title)
			}
		}
	})
}

func TestNoPhraseSpansALongTitleAndTheText(t *testing.T) {
	var bodies []string
	for n := titleEnd - 2; n <= titleEnd+2; n++ {
		bodies = append(bodies, "<title>"+strings.Repeat("head ", n)+"</title>body")
	}
	dir := sitetest.Folder(t, bodies...)
	testkit.Must(Build(t.Context(), dir, Options{plan: roomy}))
	if got := testkit.Must(open(t, dir).AppendPhrase(nil, phraseOf("head body"))); len(got) != 0 {
		t.Errorf("found in %v", got)
	}
}

func TestSameBytesInAnyMemory(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(generate.Folder(dir, 60))
	testkit.Must(Build(t.Context(), dir, Options{plan: roomy}))
	want := testkit.Must(os.ReadFile(Path(dir)))
	sum := testkit.Must(Build(t.Context(), dir, Options{plan: plan{workers: 3, runSize: 20_000, fanIn: 3}}))
	if got := testkit.Must(os.ReadFile(Path(dir))); !bytes.Equal(got, want) || sum.Size != int64(len(want)) || sum.Runs < 28 {
		t.Errorf("%+v: %d bytes, want the same %d through four passes", sum, len(got), len(want))
	}
}

func TestFailedBuildLeavesTheOldIndex(t *testing.T) {
	dir := sitetest.Folder(t, "old")
	testkit.Must(Build(t.Context(), dir, Options{plan: roomy}))
	old, files := open(t, dir), len(testkit.Must(os.ReadDir(dir)))
	sitetest.Append(t, dir, "new")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Build(cancelled, dir, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	if _, err := Build(t.Context(), dir, Options{WordList: filepath.Join(dir, "none")}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing word list: %v", err)
	}
	pages := filepath.Join(dir, "pages-000000")
	sitetest.Flip(t, pages, sitetest.Size(pages)-1)
	if _, err := Build(t.Context(), dir, Options{}); !sitetest.Blames(err, pages) {
		t.Errorf("a damaged page: %v", err)
	}
	sitetest.Flip(t, pages, sitetest.Size(pages)-1)
	lock := testkit.Must(disk.Lock(dir))
	if _, err := Build(t.Context(), dir, Options{}); !errors.Is(err, disk.ErrBusy) {
		t.Errorf("a locked folder: %v", err)
	}
	sitetest.Check(t, lock.Close())
	if now := testkit.Must(os.ReadDir(dir)); old.Replaced() || len(now) != files {
		t.Fatalf("the folder now holds %v", now)
	}

	sitetest.Check(t, os.MkdirAll(filepath.Join(dir, "index.tmp", "left by a kill"), 0o755))
	testkit.Must(Build(t.Context(), dir, Options{}))
	if !old.Replaced() || len(testkit.Must(old.AppendPostings(nil, "old"))) != 1 || open(t, dir).PagesWith("new") != 1 {
		t.Error("the old index must stay readable, and the new one hold the new page")
	}
}

func readAll(dir string) error {
	x, err := Open(dir)
	if err != nil {
		return err
	}
	_, err = x.Splitter()
	for word := range x.Words() {
		if err == nil {
			_, err = x.AppendPhrase(nil, []words.Term{{Word: word}})
		}
	}
	return errors.Join(err, x.Close())
}

func TestEveryDamagedByteIsNamed(t *testing.T) {
	for _, folder := range []string{golden, goldenV2} {
		testDamage(t, sitetest.Copy(t, folder))
	}
}

func testDamage(t *testing.T, dir string) {
	path := Path(dir)
	sitetest.Check(t, readAll(dir))
	for offset := range sitetest.Size(path) {
		sitetest.Flip(t, path, offset)
		if err := readAll(dir); !sitetest.Blames(err, path) {
			t.Errorf("byte %d: %v", offset, err)
		}
		sitetest.Flip(t, path, offset)
	}
	for size := sitetest.Size(path) - 1; size >= 0; size-- {
		sitetest.Check(t, os.Truncate(path, int64(size)))
		if err := readAll(dir); !sitetest.Blames(err, path) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

// The two targets start behind the checksums, which a fuzzer would never pass.
func FuzzPostings(f *testing.F) {
	f.Add([]byte{1, 4, 7, 4, 1}, []byte{0, 1, 64, 0, 1, 1, 0x80, 1})
	f.Add([]byte{3, 0xff, 0xff, 0xff, 0xff, 0x0f, 0}, []byte{})
	f.Fuzz(func(t *testing.T, postings, positions []byte) {
		c := cursor{postings: varints{data: postings}, positions: varints{data: positions}, pages: 100}
		for n := 1; n <= 3; n++ {
			var slots []slot
			for i := range n {
				slots = append(slots, slot{slices.Repeat([]cursor{c}, n), uint32(i)})
			}
			got, _ := appendMatches(nil, slots)
			if len(got) > len(postings) || slices.ContainsFunc(got, func(p Posting) bool { return p.Page >= 100 || p.Count == 0 }) {
				t.Errorf("a phrase of %d gives %v", n, got)
			}
		}
	})
}

func FuzzWordTable(f *testing.F) {
	f.Add([]byte("\x01a\x00\x01\x02\x03sum1sum2\x01b\x01a\x02\x08\x07sum1sum2"))
	f.Fuzz(func(t *testing.T, table []byte) {
		v, ok := parseVocabulary(table, format.Version, span{0, extent{size: 10}}, span{10, extent{size: 10}})
		for _, row := range v.rows {
			if p := row.positions; ok && (p.size < 0 || p.offset < 10 || p.offset+p.size > 20) {
				t.Errorf("accepted %+v", row)
			}
		}
	})
}
