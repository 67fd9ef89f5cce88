package index

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/examples/apps/search/internal/queue"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/internal/testkit"
)

// testdata/golden is a whole data folder in version 1 of each format: a crawl
// stopped with one URL still queued and one postponed, and its index. Its folder
// v2 is a like one in version 2, which adds a sitemap and a page with headers.
var (
	golden     = filepath.Join("testdata", "golden")
	goldenV2   = filepath.Join(golden, "v2")
	hiddenPage = store.Page{
		URL: sitetest.URL(2), ContentType: "text/html", Body: []byte("hidden list"),
		Header: http.Header{"Etag": {`"1"`}, "X-Robots-Tag": {"nofollow", "noindex"}},
	}
	goldenPages = []store.Page{
		{URL: sitetest.URL(0), ContentType: "text/html", Body: []byte("<title>Skip list</title>A skip list can skip, skip." + strings.Repeat(" a", 70) + " list")},
		{URL: sitetest.URL(1), ContentType: "text/html; charset=gbk", Body: []byte("<p>\xbd\xbb\xbb\xbb\xbb\xfa list")},
	}
)

const goldenFileSize = 100

func next(t *testing.T, q *queue.Queue) queue.Entry {
	t.Helper()
	e, _, err := q.Next()
	sitetest.Check(t, err)
	return e
}

func TestStoredFilesAreWrittenAlike(t *testing.T) {
	dir := t.TempDir()
	q := testkit.Must(queue.Open(dir, goldenFileSize))
	sitetest.Check(t, q.Add([]queue.Entry{{URL: sitetest.URL(0)}}))
	found := []queue.Entry{{URL: sitetest.URL(1), Depth: 1}, {URL: sitetest.URL(2), Depth: 1}, {URL: sitetest.URL(3), Depth: 1}, {URL: sitetest.URL(4), Depth: 1, Redirects: 2, Sitemap: true}}
	for _, step := range []queue.Step{{Page: &goldenPages[0], Found: found}, {Page: &goldenPages[1]}, {Page: &hiddenPage}, {Postpone: true}} {
		sitetest.Check(t, q.Finish(next(t, q), step))
	}
	sitetest.Check(t, errors.Join(q.Save(), q.Close()))
	list := filepath.Join(t.TempDir(), "words")
	sitetest.Check(t, os.WriteFile(list, []byte("交换机 5 n\n"), 0o644))
	testkit.Must(Build(t.Context(), dir, Options{WordList: list}))
	for _, name := range []string{"queue", "seen", "urls", "pages-000000", "pages-000001", "pages-000002", "index"} {
		testkit.Golden(t, "v2/"+name, testkit.Must(os.ReadFile(filepath.Join(dir, name))))
	}
}

func TestStoredPages(t *testing.T) {
	if diff := cmp.Diff(goldenPages, sitetest.Pages(t, golden)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]store.Page{goldenPages[0], goldenPages[1], hiddenPage}, sitetest.Pages(t, goldenV2)); diff != "" {
		t.Error(diff)
	}
}

func TestStoredSitemapEntry(t *testing.T) {
	q := testkit.Must(queue.Open(sitetest.Copy(t, goldenV2), goldenFileSize))
	if e := next(t, q); e.URL != sitetest.URL(4) || e.Depth != 1 || e.Redirects != 2 || !e.Sitemap {
		t.Errorf("%+v", e)
	}
	sitetest.Check(t, q.Close())
}

func TestStoredQueueAndFilter(t *testing.T) {
	q := testkit.Must(queue.Open(sitetest.Copy(t, golden), goldenFileSize))
	sitetest.Check(t, q.Requeue())
	e := next(t, q)
	if e.URL != sitetest.URL(3) || e.Depth != 1 || e.Redirects != 2 || e.Sitemap || q.Pages() != 2 {
		t.Errorf("after %d pages comes %+v", q.Pages(), e)
	}
	var found []queue.Entry
	for id := range 5 {
		found = append(found, queue.Entry{URL: sitetest.URL(id)})
	}
	sitetest.Check(t, q.Finish(e, queue.Step{Found: found}))
	got := []string{next(t, q).URL, next(t, q).URL, next(t, q).URL}
	if diff := cmp.Diff([]string{sitetest.URL(2), sitetest.URL(4), ""}, got); diff != "" {
		t.Errorf("want the postponed URL, and the one not yet seen: %s", diff)
	}
	sitetest.Check(t, q.Close())
}

func TestStoredIndex(t *testing.T) {
	testStoredIndex(t, open(t, golden), 2)
	testStoredIndex(t, open(t, goldenV2), 4) // each Chinese character has a position
}

func testStoredIndex(t *testing.T, x *Index, wantLength uint32) {
	for phrase, want := range map[string][]Posting{
		"list":      {{0, 3, 1}, {1, 1, 0}},
		"skip list": {{0, 2, 1}},
		"a list":    {{0, 1, 0}},
		"交换机list":   {{1, 1, 0}},
	} {
		splitter := testkit.Must(x.Splitter())
		if diff := cmp.Diff(want, testkit.Must(x.AppendPhrase(nil, splitter.Phrase(phrase)))); diff != "" {
			t.Errorf("%s: %s", phrase, diff)
		}
	}
	if at, length, _ := x.Page(1); at.File != 1 || at.Offset != 8 || length != wantLength || x.Listed() != 2 {
		t.Errorf("page 1 has %d words at %+v", length, at)
	}
}
