package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

func TestMain(m *testing.M) {
	sitetest.StayOnLoopback()
	m.Run()
}

// search runs a command in this process.
func search(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = console{&out, &errs}.run(t.Context(), args)
	return status, out.String(), errs.String()
}

func mustSearch(t *testing.T, args ...string) string {
	t.Helper()
	status, stdout, stderr := search(t, args...)
	if status != 0 || stderr != "" {
		t.Fatalf("search %q: status %d\n%s", args, status, stderr)
	}
	return stdout
}

// A jsonResult is one line of the output of -json.
type jsonResult struct{ URL, Title, Snippet string }

func results(t *testing.T, dir string, args ...string) (list []jsonResult) {
	t.Helper()
	for line := range strings.Lines(mustSearch(t, append([]string{"query", "-json", "-data", dir}, args...)...)) {
		var r jsonResult
		sitetest.Check(t, json.Unmarshal([]byte(line), &r))
		list = append(list, r)
	}
	return list
}

func TestQueryOutput(t *testing.T) {
	dir := sitetest.Folder(t, "<title>Tries &amp; trees</title>A \"trie\"\x1b[2J of <b>words</b>", "words, json")
	mustSearch(t, "index", "-data", dir)
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"trie", "-x"}, "No page has x.\n 1. Tries & trees\n    http://site.test/0\n    A \"trie\" [2J of words\n\n1 to 1 of 1 result.\n"},
		{[]string{"--", "-json"}, " 1. (no title)\n    http://site.test/1\n    words, json\n\n1 to 1 of 1 result.\n"},
		{[]string{`"words`, `of"`}, "No page matches.\n"},
		{[]string{"wrods"}, "No page has wrods.\nDid you mean: words\nNo page matches.\n"},
		{[]string{"++"}, "Symbols and punctuation are not searched.\nNo page matches.\n"},
		{[]string{"words", "-page", "2"}, "That page is past the end of the 2 results.\n"},
		{[]string{"-n=1", "words", "-page", "2", "-json"}, `{"rank":2,"score":,"url":"http://site.test/0","title":"Tries & trees","snippet":"A \"trie\" [2J of words"}` + "\n"},
	} {
		got := mustSearch(t, append([]string{"query", "-data", dir}, c.args...)...)
		got = regexp.MustCompile(`0\.\d+`).ReplaceAllString(got, "")
		if got != c.want {
			t.Errorf("%q prints\n%s\nwant\n%s", c.args, got, c.want)
		}
	}
	if _, stdout, stderr := search(t, "query", "-data", dir, "nothing", "--json"); stdout != "" || stderr != "No page has nothing.\n" {
		t.Errorf("JSON Lines must hold only results: %q, and on standard error %q", stdout, stderr)
	}
}

func TestCrawlOutput(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	write := func(name, body string) {
		sitetest.Check(t, os.WriteFile(filepath.Join(root, name), []byte(body), 0o644))
	}
	write("index.html", "<a href=a.html>a</a> <a href=b.html>b</a> <a href=c.html>c</a>")
	for _, name := range []string{"a.html", "b.html", "c.html", "d.html"} {
		write(name, "<p>same")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	for _, c := range []struct{ args, want string }{
		{"crawl -rate 0 URL", "holds 4 pages."},
		{"crawl -rate 0 URL", "holds 4 pages, and nothing has changed."},
		{"index", "2 pages left out"},
		{"crawl -rate 0 URL URL/d.html -exclude /a -exclude /b", "holds 3 pages: 1 new, 0 changed, 2 removed."},
		{"crawl -rate 0 URL -path /a -path /b", "holds 2 pages: 2 new, 0 changed, 3 removed."},
	} {
		args := append(strings.Fields(strings.ReplaceAll(c.args, "URL", server.URL)), "-data", dir)
		if got := mustSearch(t, args...); !strings.Contains(got, c.want) {
			t.Errorf("%s prints %q, want %q", c.args, got, c.want)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	dir, gbk := sitetest.Folder(t, "a page"), filepath.Join(t.TempDir(), "gbk.txt")
	sitetest.Check(t, os.WriteFile(gbk, []byte("\xb1\xb1\xbe\xa9\n"), 0o644))
	paths := strings.NewReplacer("DIR", dir, "GBK", gbk)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"find", 2, `no command "find"`},
		{"crawl -h", 0, "(default 1.0 GB)"},
		{"crawl -data DIR", 2, "too few arguments"},
		{"crawl -data DIR page.html", 1, "not an http:// or https:// URL"},
		{"index", 2, "-data is required"},
		{"index -data DIR extra", 2, `unexpected argument "extra"`},
		{"index -data DIR -memory lots", 2, "want a size such as 64MB"},
		{"index -data DIR -memory 64", 2, "needs a unit"},
		{"index -data DIR/none", 1, `run "search crawl" first`},
		{"index -data DIR -words GBK", 1, "gbk.txt: segment: unreadable word list: line 1"},
		{"query -data DIR a", 1, `run "search index" first`},
		{"serve -data DIR -addr 127.0.0.1:0", 1, `run "search index" first`},
	} {
		args := strings.Fields(c.args)
		for i := range args {
			args[i] = paths.Replace(args[i])
		}
		if status, _, stderr := search(t, args...); status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("%s: status %d and %q, want %d and %q", c.args, status, stderr, c.status, c.want)
		}
	}
}

func TestDemo(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	taken := testkit.Must(net.Listen("tcp", anyPort))
	defer func() { sitetest.Check(t, taken.Close()) }()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, w := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := console{w, t.Output()}.demo(ctx, taken.Addr().String())
		w.CloseWithError(err)
		ended <- err
	}()
	var url string
	for lines := bufio.NewScanner(output); url == ""; _, _ = fmt.Sscanf(lines.Text(), "Search at %s", &url) {
		if !lines.Scan() {
			t.Fatalf("the demo ended: %v", lines.Err())
		}
	}
	for query, want := range map[string]string{
		"?q=bloom+filter":       "<mark>Bloom</mark> <mark>filter</mark></a>",
		"?q=%E5%88%86%E8%AF%8D": "中文<mark>分词</mark></a>",
		"?q=bitmaps":            "<mark>Bitmap</mark></a>",
		"?q=%22crawler+out%22":  "No page matches",
	} {
		resp, err := http.Get(url + query)
		sitetest.Check(t, err)
		if body := testkit.Must(io.ReadAll(resp.Body)); !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %q:\n%s", query, want, body)
		}
		sitetest.Check(t, resp.Body.Close())
	}
	stop()
	sitetest.Check(t, <-ended)
	if left := testkit.Must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
