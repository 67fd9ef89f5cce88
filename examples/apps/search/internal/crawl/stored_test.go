package crawl

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

// Both folders are in version 1 of each format.
var (
	interrupted = filepath.Join("..", "index", "testdata", "golden")
	finished    = filepath.Join(interrupted, "finished")
)

func TestStoredInterruptedCrawlGoesOn(t *testing.T) {
	f := serve(t, routes{
		"/0": linksTo("2", "3"),
		"/2": page("postponed list"),
		"/3": withHeader("ETag", `"1"`, page("<a href=0>queued</a> <a href=4>list</a>")),
		"/4": page("new"),
	})
	f.answerAs("http://site.test", "site.test:80")
	f.dir, f.starts = sitetest.Copy(t, interrupted), []string{sitetest.URL(0)}
	old := map[string]string{"lists": "/0 /1", `"skip list"`: "/0", `"交换机 list"`: "/1"}
	f.wantFound(old)

	f.crawl("/0", "/1", "/3", "/2", "/4")
	for _, name := range []string{"queue", "pages-000001"} { // the files that may have been added to
		if version := testkit.Must(os.ReadFile(filepath.Join(f.dir, name)))[4]; version != 2 {
			t.Errorf("%s claims version %d", name, version)
		}
	}
	f.wantRequests(map[string]int{"/0": 0, "/1": 0})
	f.wantFound(old)
	f.index()
	f.wantFound(map[string]string{"lists": "/0 /1 /2 /3", "交换": "/1", "new": "/4"})

	f.crawl("/0", "/2", "/3", "/4")
	f.index()
	f.wantFound(map[string]string{"lists": "/2 /3"})
}

func TestStoredFinishedCrawlIsRefreshed(t *testing.T) {
	f := serve(t, routes{"/": linksTo("price.html", "old.html"), "/price.html": page("Backups cost twenty"), "/old.html": status(410)})
	f.answerAs("http://127.0.0.1:18433", "127.0.0.1:18433")
	old := map[string]string{"backup": "/price.html", "cafe": "/price.html", "work_mem": "/price.html", `"无线网络接口"`: "/price.html", "retired": "/old.html"}

	f.dir = sitetest.Copy(t, finished)
	f.wantFound(old)
	f.index()
	f.wantFound(old)
	f.wantFound(map[string]string{"secret": "", "无线": "/price.html"})

	f.dir = sitetest.Copy(t, finished)
	f.crawl("/", "/price.html")
	f.wantFound(old)
	f.index()
	f.wantFound(map[string]string{"twenty": "/price.html", "ten": "", "retired": ""})
}
