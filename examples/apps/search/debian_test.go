package main

import (
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

// crawlFolder serves a folder of HTML, and checks that the crawl finds it all.
func crawlFolder(t *testing.T, root string) (dir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("crawls a whole manual")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	dir = t.TempDir()
	if status, _, stderr := search(t, "crawl", "-data", dir, "-rate", "0", server.URL+"/index.html"); status != 0 {
		t.Fatal(stderr)
	}
	stored := map[string]int{}
	pages := sitetest.Pages(t, dir)
	for _, page := range pages {
		name := page.URL[len(server.URL+"/"):]
		if name == "" {
			name = "index.html"
		}
		stored[name]++
	}
	files := testkit.Must(filepath.Glob(filepath.Join(root, "*.html")))
	for _, file := range files {
		if n := stored[filepath.Base(file)]; n != 1 {
			t.Errorf("%s is stored %d times", file, n)
		}
	}
	if len(pages) != len(files) {
		t.Errorf("%d pages, want %d", len(pages), len(files))
	}
	return dir
}

func wantFirst(t *testing.T, dir string, pages map[string]string) {
	t.Helper()
	for query, want := range pages {
		if got := results(t, dir, "-n", "1", query); len(got) != 1 || path.Base(got[0].URL) != want {
			t.Errorf("%s: want %s first, got %+v", query, want, got)
		}
	}
}

func TestPostgreSQLManual(t *testing.T) {
	t.Parallel()
	dir := crawlFolder(t, sitetest.Debian(t, "postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html"))
	mustSearch(t, "index", "-data", dir)
	wantFirst(t, dir, map[string]string{
		"vacuum":                       "sql-vacuum.html",
		"create index":                 "sql-createindex.html",
		"json functions":               "functions-json.html",
		"row level security":           "ddl-rowsecurity.html",
		"table partitioning":           "ddl-partitioning.html",
		"pg_dump":                      "app-pgdump.html",
		"pg_hba.conf":                  "auth-pg-hba-conf.html",
		"work_mem":                     "runtime-config-resource.html",
		`"could not serialize access"`: "transaction-iso.html",
		"booleans":                     "datatype-boolean.html",
		"rollbacks":                    "sql-rollback.html",
		"vacuums":                      "sql-vacuum.html",
		"backups":                      "backup.html",
		"constraints":                  "ddl-constraints.html",
		"select":                       "sql-select.html",
		"create table as":              "sql-createtableas.html",
		"how to create a user":         "sql-createuser.html",
		"CREATE TABLE AS":              "sql-createtableas.html",
	})
	for query, want := range map[string]string{"create indx": "Did you mean: create index\n", `"Prev Up"`: "No page matches."} {
		if got := mustSearch(t, "query", "-data", dir, query); !strings.Contains(got, want) {
			t.Errorf("%s prints %q", query, got)
		}
	}
}

func TestChineseHandbook(t *testing.T) {
	t.Parallel()
	jieba := sitetest.Debian(t, "python3-jieba", "usr/lib/python3/dist-packages/jieba/dict.txt")
	dir := crawlFolder(t, sitetest.Debian(t, "debian-handbook", "usr/share/doc/debian-handbook/html/zh-CN"))
	for _, list := range []string{"", jieba} {
		mustSearch(t, "index", "-data", dir, "-words", list)
		wantFirst(t, dir, map[string]string{
			"防火墙":    "sect.firewall-packet-filtering.html",
			"虚拟化":    "sect.virtualization.html",
			"编译内核":   "sect.kernel-compilation.html",
			"虚拟专用网络": "sect.virtual-private-network.html",
			"备份":     "sect.backup.html",
			"无线":     "sect.network-config.html",
		})
		for query, want := range map[string]int{`"软件"`: 89, `"下一页"`: 0, "ＡＰＴ": len(results(t, dir, "-n", "200", "APT"))} {
			if got := len(results(t, dir, "-n", "200", query)); got != want {
				t.Errorf("%s finds %d pages, want %d", query, got, want)
			}
		}
	}
}
