package crawl

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/internal/testkit"
)

// versioned serves a page with an ETag or, if that is empty, with a date. It
// counts the times that it sends the body.
func versioned(etag, body string, sent *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		modified := time.Unix(1e9, 0)
		if etag != "" {
			w.Header().Set("ETag", etag)
			modified = time.Time{}
		}
		http.ServeContent(w, r, "page.html", modified, strings.NewReader(body))
		if w.Header().Get("Content-Length") != "" {
			sent.Add(1)
		}
	}
}

// wantSnapshots checks which snapshots the folder holds.
func (f *fixture) wantSnapshots(want ...string) {
	f.Helper()
	var got []string
	for _, entry := range testkit.Must(os.ReadDir(f.dir)) {
		if name, ok := strings.CutPrefix(entry.Name(), "snapshot-"); ok {
			got = append(got, name)
		} else if entry.Name() == "pages-000000" {
			got = append(got, "first")
		}
	}
	if !slices.Equal(got, want) {
		f.Errorf("the snapshots are %q, want %q", got, want)
	}
}

func TestRefresh(t *testing.T) {
	var sent atomic.Int64
	f := serve(t, routes{
		"/":         linksTo("price", "gone", "dated", "unlinked"),
		"/price":    versioned(`"1"`, "price ten", &sent),
		"/gone":     page("retired"),
		"/dated":    withHeader("Link", "</font>; rel=preload", versioned("", "<a href=tagged>dated</a>", &sent)),
		"/tagged":   versioned(`W/"1"`, "tagged", &sent),
		"/unlinked": page("unlinked"),
	})
	all := []string{"/", "/price", "/gone", "/dated", "/unlinked", "/tagged"}
	f.crawl(all...)
	f.index()
	if sum := f.crawl(all...); sum.Fetched != 0 || *sum.Changes != (Changes{}) || sent.Load() != 3 {
		t.Errorf("with no change: %+v, and %d bodies sent in all", sum, sent.Load())
	}
	f.wantSnapshots("first")

	f.change(routes{
		"/":      linksTo("price", "gone", "dated", "new"),
		"/price": versioned(`"2"`, "price twenty", &sent),
		"/gone":  status(http.StatusGone),
		"/new":   page("fresh"),
	})
	all = []string{"/", "/price", "/dated", "/new", "/tagged"}
	if sum := f.crawl(all...); sum.Fetched != 3 || *sum.Changes != (Changes{Added: 1, Changed: 2, Removed: 2}) || sent.Load() != 4 {
		t.Errorf("after a change: %+v, %+v, and %d bodies sent in all", sum, sum.Changes, sent.Load())
	}
	f.change(routes{"/new": page("fresher")})
	f.crawl(all...)
	f.wantSnapshots("first", "000002")
	f.wantFound(map[string]string{"ten": "/price", "retired": "/gone"})

	serving := testkit.Must(query.Open(f.dir))
	sitetest.Check(t, os.WriteFile(filepath.Join(f.dir, "pages-000000.txt"), nil, 0o644))
	f.index()
	f.wantSnapshots("000002")
	f.wantFound(map[string]string{"ten": "", "twenty": "/price", "retired": "", "unlinked": "", "fresher": "/new", "tagged": "/tagged"})
	if answer, err := serving.Search("ten", 1, 1); err != nil || answer.Total != 1 {
		t.Errorf("the old index must answer until it is closed: %+v, %v", answer, err)
	}
	sitetest.Check(t, serving.Close())
	testkit.Must(os.Stat(filepath.Join(f.dir, "pages-000000.txt"))) // not ours to remove
}

func TestRefreshLearnsNewValidators(t *testing.T) {
	var sent atomic.Int64
	f := serve(t, routes{"/": versioned(`"1"`, "same", &sent)})
	f.crawl("/")
	f.change(routes{"/": versioned(`"2"`, "same", &sent)})
	f.crawl("/")
	f.crawl("/")
	if sent.Load() != 2 {
		t.Errorf("the body was sent %d times", sent.Load())
	}
}

func TestRefreshSeesAHeaderComeAndGo(t *testing.T) {
	open := versioned(`"1"`, "word", new(atomic.Int64))
	f := serve(t, routes{})
	for i, want := range []string{"/", "", "/"} {
		f.change(routes{"/": open})
		if i == 1 {
			f.change(routes{"/": withHeader("X-Robots-Tag", "noindex", open)})
		}
		f.crawl("/")
		f.index()
		f.wantFound(map[string]string{"word": want})
	}
}

func TestRefreshObeysNewRobots(t *testing.T) {
	f := serve(t, routes{"/": linksTo("a"), "/a": linksTo()})
	f.crawl("/", "/a")
	f.change(routes{"/robots.txt": content("text/plain", "User-agent: *\nDisallow: /a")})
	f.crawl("/")
}

func TestOutageCostsNoPages(t *testing.T) {
	f := serve(t, routes{"/": linksTo("a", "dir"), "/a": linksTo("b"), "/b": linksTo(), "/dir": redirect("/dir/"), "/dir/": linksTo()})
	all := []string{"/", "/a", "/b", "/dir/"}
	f.crawl(all...)
	f.change(routes{"/dir": status(503)})
	f.crawl(all...)
	f.change(routes{"/a": status(503)})
	if sum := f.crawl(all...); sum.Kept != 1 || sum.Failed != 2 {
		t.Errorf("%+v", sum)
	}
	f.change(routes{"/": status(404)})
	if _, err := f.try(); !errors.Is(err, ErrNoPages) {
		t.Errorf("with the start gone: %v", err)
	}
	f.wantSnapshots("first")
}

func TestOutageOfOneSiteAmongSeveral(t *testing.T) {
	moved := serve(t, routes{"/": linksTo()})
	old := serve(t, routes{"/": redirect(moved.url)})
	mapped := serve(t, routes{"/": linksTo(), "/robots.txt": content("text/plain", "Sitemap: /map"), "/a": linksTo()})
	mapped.change(routes{"/map": content("text/plain", mapped.url+"/a")})
	for down, want := range map[*fixture][]string{old: {"/", moved.url + "/"}, mapped: {"/", mapped.url + "/", mapped.url + "/a"}} {
		f := serve(t, routes{"/": linksTo()})
		f.starts = append(f.starts, down.url)
		f.crawl(want...)
		down.change(routes{"/robots.txt": status(503)})
		f.crawl(want...)
	}
}

func TestInterruptedRefreshResumes(t *testing.T) {
	f := serve(t, routes{"/": linksTo("a", "b"), "/a": page("old one"), "/b": page("old two")})
	f.crawl("/", "/a", "/b")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stall := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	f.change(routes{"/a": page("new one"), "/b": stall})
	o := f.Options
	o.Progress = func(done, _ int64) {
		if done == 2 {
			cancel()
		}
	}
	if sum, err := Run(ctx, f.dir, f.starts, o); !errors.Is(err, context.Canceled) || sum.Changes != nil || !snapshot.HasDraft(f.dir) {
		t.Fatalf("%+v, %v", sum, err)
	}
	f.index()
	f.wantFound(map[string]string{"old": "/a /b"})

	f.change(routes{"/b": page("new two")})
	if sum := f.crawl("/", "/a", "/b"); *sum.Changes != (Changes{Changed: 2}) {
		t.Errorf("%+v", sum.Changes)
	}
	f.wantRequests(map[string]int{"/": 2, "/a": 2})
	f.index()
	f.wantFound(map[string]string{"old": "", "new": "/a /b"})
}

func TestRefreshMendsADamagedPage(t *testing.T) {
	f := serve(t, routes{"/": versioned(`"1"`, "word", new(atomic.Int64))})
	f.crawl("/")
	pages := filepath.Join(f.dir, "pages-000000")
	sitetest.Flip(t, pages, sitetest.Size(pages)-1)
	f.crawl("/")
	f.index()
	f.wantFound(map[string]string{"word": "/"})
}

func TestDraftIsResumedUnderAHigherLimit(t *testing.T) {
	f := serve(t, routes{"/": linksTo("a"), "/a": linksTo(), "/b": linksTo()})
	f.Pages = 1
	f.crawl("/")
	sitetest.Check(t, os.Mkdir(snapshot.Draft(f.dir), 0o755)) // as a refresh that was killed at once leaves it
	f.change(routes{"/": linksTo("b")})
	f.Pages = 10
	f.crawl("/", "/b")
}
