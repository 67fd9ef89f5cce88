package crawl

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/query"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/internal/testkit"
)

type routes map[string]http.HandlerFunc

func TestMain(m *testing.M) {
	sitetest.StayOnLoopback()
	m.Run()
}

// A fixture is a site on loopback, and a folder to crawl it into.
type fixture struct {
	*testing.T
	Options
	url, dir string
	starts   []string
	failures map[string]string // by path

	mu    sync.Mutex
	site  routes
	times map[string][]time.Time // of the requests for each path
}

func serve(t *testing.T, site routes) *fixture {
	f := &fixture{T: t, Options: Defaults(), dir: t.TempDir(), site: site, times: map[string][]time.Time{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.times[r.RequestURI] = append(f.times[r.RequestURI], time.Now())
		handler := f.site[r.RequestURI]
		f.mu.Unlock()
		if handler == nil {
			handler = http.NotFound
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	f.url, f.starts = server.URL, []string{server.URL}
	f.Rate, f.Backoff = 0, time.Millisecond
	f.Failed = func(url string, err error) { f.failures[strings.TrimPrefix(url, f.url)] = err.Error() }
	return f
}

// change adds routes to the site, or replaces them.
func (f *fixture) change(site routes) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.Copy(f.site, site)
}

// answerAs makes the site stand in for one at another host and port.
func (f *fixture) answerAs(url, hostPort string) {
	sitetest.Alias(f.T, hostPort, strings.TrimPrefix(f.url, "http://"))
	f.url, f.starts = url, []string{url}
}

func (f *fixture) try() (Summary, error) {
	f.failures = map[string]string{}
	return Run(f.Context(), f.dir, f.starts, f.Options)
}

// crawl runs, and checks the paths that are then stored, in order of id.
func (f *fixture) crawl(want ...string) Summary {
	f.Helper()
	sum, err := f.try()
	sitetest.Check(f.T, err)
	var got []string
	for _, page := range sitetest.Pages(f.T, snapshot.Dir(f.dir, testkit.Must(snapshot.Latest(f.dir)))) {
		got = append(got, strings.TrimPrefix(page.URL, f.url))
	}
	if diff := cmp.Diff(want, got); diff != "" || sum.Pages != len(want) {
		f.Errorf("%d pages counted; stored (-want +got):\n%s", sum.Pages, diff)
	}
	return sum
}

func (f *fixture) index() {
	testkit.Must(index.Build(f.Context(), f.dir, index.Options{Memory: index.DefaultMemory}))
}

// found returns the paths that a query finds, sorted.
func (f *fixture) found(text string) (paths []string) {
	engine := testkit.Must(query.Open(f.dir))
	for _, r := range testkit.Must(engine.Search(text, 1, 100)).Results {
		paths = append(paths, strings.TrimPrefix(r.URL, f.url))
	}
	sitetest.Check(f.T, engine.Close())
	slices.Sort(paths)
	return paths
}

// wantFound checks the paths that each query finds, joined by spaces.
func (f *fixture) wantFound(want map[string]string) {
	f.Helper()
	for text, paths := range want {
		if got := strings.Join(f.found(text), " "); got != paths {
			f.Errorf("%s finds %q, want %q", text, got, paths)
		}
	}
}

func (f *fixture) requests(path string) []time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.times[path])
}

func (f *fixture) wantRequests(want map[string]int) {
	f.Helper()
	for path, n := range want {
		if got := len(f.requests(path)); got != n {
			f.Errorf("%s was requested %d times, want %d", path, got, n)
		}
	}
}

// wantFailures checks which paths were reported, and a part of each reason.
func (f *fixture) wantFailures(want map[string]string) {
	f.Helper()
	if !maps.EqualFunc(f.failures, want, strings.Contains) {
		f.Errorf("reported %q, want %q", f.failures, want)
	}
}

func content(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = strings.Fields(contentType)
		fmt.Fprint(w, body)
	}
}

func page(body string) http.HandlerFunc { return content("text/html", body) }

func withHeader(name, value string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add(name, value)
		handler(w, r)
	}
}

func linksTo(hrefs ...string) http.HandlerFunc {
	body := "<html>"
	for _, href := range hrefs {
		body += `<a href="` + href + `">link</a>`
	}
	return content("text/html", body)
}

func redirect(to string) http.HandlerFunc {
	return http.RedirectHandler(to, http.StatusFound).ServeHTTP
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// first answers n requests with one handler, and the rest with another.
func first(n int, before, after http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		n--
		early := n >= 0
		mu.Unlock()
		if early {
			before(w, r)
		} else {
			after(w, r)
		}
	}
}
