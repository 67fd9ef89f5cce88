package web

import (
	"fmt"
	"html"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

// markup would add an element or change the title if it were not kept as text.
const markup = `"></title><img id=injected src=x onerror="document.title='ran'"><script>document.title='ran'</script>`

func build(t *testing.T, dir string) {
	testkit.Must(index.Build(t.Context(), dir, index.Options{Memory: index.DefaultMemory}))
}

func sampleServer(t *testing.T, logs io.Writer) (s *Server, dir string) {
	bodies := []string{"<title>" + html.EscapeString(markup) + "</title>" + html.EscapeString(markup), "<title>交换机</title>配置交换机", "a trie, work_mem"}
	for i := range 25 {
		bodies = append(bodies, fmt.Sprintf("<title>Page %d</title>A Tree &amp; its root", i+1))
	}
	dir = sitetest.Folder(t, bodies...)
	build(t, dir)
	s = testkit.Must(Open(dir, log.New(logs, "", 0)))
	t.Cleanup(func() { sitetest.Check(t, s.Close()) })
	return s, dir
}

func get(s *Server, target string) (status int, body string) {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w.Code, w.Body.String()
}

func TestAnswers(t *testing.T) {
	s, _ := sampleServer(t, t.Output())
	for _, c := range []struct {
		target string
		status int
		want   string
	}{
		{"/", 200, "Search 28 pages"},
		{"/?q=trie", 200, "1 result ·"},
		{"/?q=trie", 200, `dir="auto">site.test/2</a>`},
		{"/?q=nothing", 200, "No page matches"},
		{"/?q=%ff%00", 200, "are not searched"},
		{"/?q=tree&page=3", 200, "21–25 of 25 results"},
		{"/?q=tree%26page%3D9%23", 200, `href="?q=tree%26page%3d9%23&amp;page=2">Next`},
		{"/?q=tree&page=9", 200, `page=3">‹ Previous`},
		{"/?q=tree&page=0", 400, "pages count from 1"},
		{"/?q=tree&page=two", 400, "pages count from 1"},
		{"/?q=" + strings.Repeat("a", 5000), 400, "longer than 4096 bytes"},
		{"/complete?q=a+TR", 200, `["a tree","a trie"]`},
		{"/complete?q=zz", 200, `[]`},
		{"/static/style.css", 200, "--accent"},
		{"/index", 404, `href="./">Go to the search page`},
		{"/static/none", 404, `href="./../">Go to the search page`},
		{"/search?q=trees+roott&n=1&page=2", 200, `{"total":25,"results":[{"rank":2,"score":`},
		{"/search?q=trees+roott&n=1&page=2", 200, `"url":"http://site.test/4","title":"Page 2","snippet":"A Tree \u0026 its root"}],"missing":["roott"],"suggestion":"trees root"}`},
		{"/search?q=%2B%2B", 200, `{"total":0,"results":[],"no_words":true}`},
		{"/search?q=tree&page=0", 400, `{"error":"bad query: pages count from 1`},
		{"/search?q=tree&n=101", 400, `{"error":"bad query: n must be`},
	} {
		if status, body := get(s, c.target); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%.40s: want %d and %q, got %d:\n%s", c.target, c.status, c.want, status, body)
		}
	}
	if _, body := get(s, "/?q="+url.QueryEscape(markup)); strings.Contains(body, "<img id") || strings.Count(body, "<script") != 1 {
		t.Errorf("text became markup:\n%s", body)
	}
}

func TestReadableURLs(t *testing.T) {
	for address, want := range map[string]string{
		"http://a/%E4%BA%A4%20b": "a/交 b",
		"http://a/%BD%BB":        "a/%BD%BB",
		"http://a/%E2%80%AEb":    "a/%E2%80%AEb",
	} {
		if got := readable(address); got != want {
			t.Errorf("%s shows as %q", address, got)
		}
	}
}

func TestNewIndexIsTakenUpUnderLoad(t *testing.T) {
	s, dir := sampleServer(t, t.Output())
	var visitors sync.WaitGroup
	done := make(chan struct{})
	for range 2 {
		visitors.Go(func() {
			for {
				if status, body := get(s, "/?q=tree"); status != 200 || !strings.Contains(body, "of 25 results") {
					t.Errorf("%d:\n%s", status, body)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for _, word := range []string{"fresh", "fresher"} {
		sitetest.Append(t, dir, word)
		build(t, dir)
	}
	close(done)
	visitors.Wait()
	if _, body := get(s, "/?q=fresher"); !strings.Contains(body, "<mark>fresher</mark>") {
		t.Errorf("the new page is not found:\n%s", body)
	}
}

func TestDamageIsLoggedAndNotShown(t *testing.T) {
	var logs strings.Builder
	s, dir := sampleServer(t, &logs)
	sitetest.Check(t, os.Remove(index.Path(dir)))
	sitetest.Check(t, os.WriteFile(index.Path(dir), []byte("no index"), 0o644))
	if status, _ := get(s, "/?q=trie"); status != 200 || !strings.Contains(logs.String(), index.Path(dir)) {
		t.Errorf("after a bad new index: %d, and the log says %q", status, logs.String())
	}
	pages := filepath.Join(dir, "pages-000000")
	sitetest.Flip(t, pages, 30)
	if status, body := get(s, "/?q=onerror"); status != 500 || strings.Contains(body, dir) || !strings.Contains(logs.String(), pages) {
		t.Errorf("a damaged page: %d, and the log says %q", status, logs.String())
	}
}
