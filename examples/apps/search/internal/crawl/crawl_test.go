package crawl

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/link"
	"github.com/marrow/marrow/examples/apps/search/internal/robots"
	"github.com/marrow/marrow/internal/testkit"
)

func TestBreadthFirstAndSeveralAtOnce(t *testing.T) {
	bAsked := make(chan struct{})
	f := serve(t, routes{
		"/":  linksTo("a", "b"),
		"/a": func(w http.ResponseWriter, r *http.Request) { <-bAsked; linksTo("a1", "/")(w, r) },
		"/b": func(w http.ResponseWriter, r *http.Request) { close(bAsked); linksTo("b1", "a1")(w, r) },

		"/a1": linksTo("deep"), "/b1": linksTo(), "/deep": linksTo(),
	})
	want := []string{"/", "/a", "/b", "/a1", "/b1", "/deep"}
	f.crawl(want...)
	f.wantRequests(map[string]int{"/": 1, "/a1": 1, "/deep": 1})
}

func TestOnePageHasOneURL(t *testing.T) {
	f := serve(t, routes{
		"/":      linksTo("/a#x", "/a#y", "/%61", "/one", "/two", "/old", "/based"),
		"/a":     linksTo(),
		"/one":   redirect("/c"),
		"/two":   redirect("/c#top"),
		"/c":     linksTo(),
		"/old":   redirect("/new/"),
		"/new/":  linksTo("p.html"),
		"/based": content("text/html", `<a href="p.html"></a><base href="/base/">`),

		"/new/p.html": linksTo(), "/base/p.html": linksTo(),
	})
	f.crawl("/", "/a", "/based", "/c", "/new/", "/base/p.html", "/new/p.html")
	f.wantRequests(map[string]int{"/a": 1, "/c": 1, "/p.html": 0})
	f.wantFailures(nil)
}

func TestStaysOnTheHost(t *testing.T) {
	other := serve(t, routes{"/": linksTo()})
	f := serve(t, routes{
		"/":           linksTo(other.url+"/", strings.TrimPrefix(other.url, "http:")+"/", "/away", "/based", "/moved", "mailto:x"),
		"/moved":      page(`<meta http-equiv=refresh content="0;url=` + other.url + `"><link rel=canonical href="` + other.url + `">`),
		"/robots.txt": content("text/plain", "Sitemap: "+other.url+"/sitemap.xml"),
		"/away":       redirect(other.url + "/"),
		"/based":      content("text/html", `<base href="`+other.url+`"><a href="/">`),
	})
	f.crawl("/", "/based", "/moved")
	f.wantFailures(map[string]string{"/away": "off the host, to " + other.url})
	other.wantRequests(map[string]int{"/": 0, "/robots.txt": 0, "/sitemap.xml": 0})
}

func TestObeysRobots(t *testing.T) {
	for _, rules := range []string{"Disallow: /admin\nAllow: /admin/pub", "Allow: /admin/pub\nDisallow: /admin"} {
		f := serve(t, routes{
			"/robots.txt": redirect("/rules"),
			"/rules":      content("text/plain", "User-agent: "+robots.Agent+"\nDisallow: /tie\nAllow: /tie\n"+rules),
			"/":           linksTo("/admin/x", "/admin/pub/x", "/tie", "/in", "/admin/pub/%2e%2e/z"),
			"/in":         redirect("/admin/y"),

			"/admin/pub/x": linksTo(), "/tie": linksTo(),
		})
		if sum := f.crawl("/", "/admin/pub/x", "/tie"); sum.Disallowed != 3 {
			t.Errorf("%d URLs were forbidden", sum.Disallowed)
		}
		f.wantRequests(map[string]int{"/robots.txt": 1, "/admin/x": 0, "/admin/y": 0, "/admin/z": 0})
	}
}

func TestRobotsThatCannotBeRead(t *testing.T) {
	for _, code := range []int{404, 403} {
		serve(t, routes{"/robots.txt": status(code), "/": linksTo()}).crawl("/")
	}
	for _, code := range []int{500, 503, 429} {
		f := serve(t, routes{"/robots.txt": first(4, status(code), status(404)), "/": linksTo()})
		if _, err := f.try(); err == nil || !strings.Contains(err.Error(), fmt.Sprint("robots.txt cannot be read: HTTP ", code)) {
			t.Errorf("%d: %v", code, err)
		}
		f.wantRequests(map[string]int{"/": 0})
		f.crawl("/")
	}
}

func TestRetries(t *testing.T) {
	cutShort := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "1000")
		linksTo()(w, r)
	}
	f := serve(t, routes{
		"/":      linksTo("flaky", "busy", "cut", "down", "gone"),
		"/flaky": first(3, status(502), linksTo()),
		"/busy":  first(1, status(429), linksTo()),
		"/cut":   first(1, cutShort, linksTo()),
		"/down":  first(8, status(500), linksTo("late")),
		"/late":  linksTo(),
	})
	stored := []string{"/", "/flaky", "/busy", "/cut"}
	sum := f.crawl(stored...)
	f.wantRequests(map[string]int{"/flaky": 4, "/busy": 2, "/cut": 2, "/down": 4, "/gone": 1})
	f.wantFailures(map[string]string{"/down": "500 Internal Server Error (try 4 of 4)", "/gone": "404"})
	if again := f.crawl(stored...); sum.Failed != 2 || sum.Postponed != 1 || again.Postponed != 1 {
		t.Errorf("%+v, and then %+v", sum, again)
	}
	if sum := f.crawl(append(stored, "/down", "/late")...); sum.Postponed != 0 {
		t.Errorf("once the page is back: %+v", sum)
	}
	f.wantRequests(map[string]int{"/down": 9, "/gone": 3})
}

func TestTimeoutsAreRetriedAndReported(t *testing.T) {
	t.Parallel()
	f := serve(t, routes{
		"/":       linksTo("silent", "stalls"),
		"/silent": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"/stalls": func(w http.ResponseWriter, r *http.Request) {
			linksTo()(w, r)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	})
	f.Timeout, f.Retries = time.Second, 1
	f.crawl("/")
	f.wantFailures(map[string]string{"/silent": "timeout after 1s (try 2 of 2)", "/stalls": "timeout after 1s (try 2 of 2)"})
}

func TestWaitsAsAsked(t *testing.T) {
	t.Parallel()
	slowDown := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	f := serve(t, routes{"/": first(1, slowDown, linksTo())})
	f.crawl("/")
	if times := f.requests("/"); times[1].Sub(times[0]) < time.Second {
		t.Errorf("tried again after %v", times[1].Sub(times[0]))
	}
}

func TestRate(t *testing.T) {
	t.Parallel()
	f := serve(t, routes{"/": linksTo("1", "2", "3", "4", "5", "6", "7", "8", "9")})
	f.Rate = 20
	start := time.Now()
	f.crawl("/")
	if took := time.Since(start); took < 500*time.Millisecond {
		t.Errorf("11 requests at 20 a second took %v", took)
	}
}

func TestLimits(t *testing.T) {
	site := routes{
		"/":      linksTo("fits", "large", "zipped", "image", "untyped", "binary", "self", "r0", "1"),
		"/fits":  content("text/html", strings.Repeat("x", 5000)),
		"/large": content("text/html", strings.Repeat("x", 5001)),
		"/zipped": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, strings.Repeat("x", 1e6))
			_ = z.Close()
		},
		"/image":   content("image/png", "<html>"),
		"/untyped": content("", "<html>"),
		"/binary":  content("", "\x00\x01"),
		"/self":    redirect("/self"),

		"/1": redirect("/1/"), "/1/": linksTo("/2"), "/2": linksTo("/3"), "/3": linksTo(),
	}
	for i := range 20 {
		site[fmt.Sprint("/r", i)] = redirect(fmt.Sprint("/r", i+1))
	}
	f := serve(t, site)
	f.PageSize, f.Depth, f.Pages = 5000, 2, 2
	if sum := f.crawl("/", "/fits"); sum.Waiting != 8 {
		t.Errorf("at the page limit: %+v", sum)
	}
	f.wantRequests(map[string]int{"/large": 0})
	f.Pages = 100
	if sum := f.crawl("/", "/fits", "/untyped", "/1/", "/2"); sum.NotHTML != 2 || sum.TooDeep != 1 || sum.Waiting != 0 {
		t.Errorf("at the end: %+v", sum)
	}
	f.wantFailures(map[string]string{"/large": "-page-size", "/zipped": "-page-size", "/self": "itself", "/r10": "10 times"})
}

func TestBadStartCanBeMended(t *testing.T) {
	f := serve(t, routes{"/": first(1, status(404), linksTo())})
	for _, start := range []string{"/typo", "/"} {
		f.starts = []string{f.url + start}
		if _, err := f.try(); !errors.Is(err, ErrNoPages) {
			t.Errorf("from %s: %v", start, err)
		}
	}
	f.crawl("/")
	if _, err := Run(t.Context(), f.dir, []string{f.url + "/other"}, f.Options); err == nil || !strings.Contains(err.Error(), "began at "+f.url) {
		t.Errorf("another start in the same folder: %v", err)
	}
}

func TestInterruptionIsNoFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }
	f := serve(t, routes{"/": linksTo("a"), "/a": first(1, interrupt, linksTo())})
	if sum, err := Run(ctx, f.dir, f.starts, f.Options); !errors.Is(err, context.Canceled) || sum != (Summary{Pages: 1, Fetched: 1, Waiting: 1}) {
		t.Errorf("%+v, %v", sum, err)
	}
	f.crawl("/", "/a")
}

func TestBadOptionsAreRefused(t *testing.T) {
	f := serve(t, nil)
	for flag, spoil := range map[string]func(*Options){
		"-rate":    func(o *Options) { o.Rate = math.NaN() },
		"-workers": func(o *Options) { o.Workers = 0 },
		"-timeout": func(o *Options) { o.Timeout = 0 },
		"-retries": func(o *Options) { o.Retries = -1 },
		"-depth":   func(o *Options) { o.Depth = -1 },
		"-path":    func(o *Options) { o.Paths = []string{"docs"} },
		"-exclude": func(o *Options) { o.Exclude = []string{""} },
		"-pages":   func(o *Options) { o.Pages = 0 },
	} {
		o := f.Options
		spoil(&o)
		if _, err := Run(t.Context(), f.dir, f.starts, o); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	f.wantRequests(map[string]int{"/robots.txt": 0})
}

func TestAPauseHoldsBackOneHost(t *testing.T) {
	busy, free := serve(t, routes{"/": linksTo()}), serve(t, routes{"/": linksTo()})
	c := newClient(busy.Options)
	defer c.transport.CloseIdleConnections()
	c.host(hostOf(busy.url)).pause(time.Hour)
	if _, err := c.rules(t.Context(), testkit.Must(link.Parse(free.url))); err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := c.rules(ctx, testkit.Must(link.Parse(busy.url))); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("during the pause: %v", err)
	}
	busy.wantRequests(map[string]int{"/robots.txt": 0})
}
