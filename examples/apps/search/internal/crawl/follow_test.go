package crawl

import (
	"strings"
	"testing"
)

func urlset(kind string, urls ...string) string {
	root := map[string]string{"url": "urlset", "sitemap": "sitemapindex"}[kind]
	text := "<" + root + ">"
	for _, url := range urls {
		text += "<" + kind + "><loc>\n" + url + "\n</loc></" + kind + ">"
	}
	return text + "</" + root + ">"
}

func TestFollowsWhatABrowserFollows(t *testing.T) {
	f := serve(t, routes{
		"/":      linksTo("2026-01-05T10:30.html", `guide\intro.html`, "gbk", "stub", "soon"),
		"/gbk":   content("text/html;charset=gbk", "<a href='find?q=\xb1\xb1\xbe\xa9'>"),
		"/stub":  page(`<meta http-equiv="refresh" content="0; url=new">text`),
		"/soon":  page(`<meta http-equiv="refresh" content="5; url=later">text first`),
		"/new":   page("new text"),
		"/later": linksTo(),

		"/2026-01-05T10:30.html": linksTo(), "/guide/intro.html": linksTo(), "/find?q=%B1%B1%BE%A9": linksTo(),
	})
	f.crawl("/", "/2026-01-05T10:30.html", "/guide/intro.html", "/gbk", "/stub", "/soon", "/find?q=%B1%B1%BE%A9", "/new", "/later")
	f.index()
	f.wantFound(map[string]string{"text": "/new /soon"})
}

func TestStartThatHasMoved(t *testing.T) {
	third := serve(t, routes{"/": linksTo()})
	moved := serve(t, routes{
		"/robots.txt": content("text/plain", "User-agent: *\nDisallow: /private"),
		"/docs/":      linksTo("a", "/private", third.url),
		"/docs/a":     linksTo("b"),
		"/docs/b":     linksTo(),
	})
	f := serve(t, routes{"/robots.txt": redirect(moved.url + "/robots.txt"), "/": redirect(moved.url + "/docs/")})
	f.Pages = 1
	if sum := f.crawl(moved.url + "/docs/"); sum.Moved != 1 {
		t.Errorf("%+v", sum)
	}
	f.Pages = 10 // the next run must remember the new host
	f.crawl(moved.url+"/docs/", moved.url+"/docs/a", moved.url+"/docs/b")
	moved.wantRequests(map[string]int{"/private": 0})
	third.wantRequests(map[string]int{"/robots.txt": 0, "/": 0})
}

func TestSeveralSites(t *testing.T) {
	other := serve(t, routes{"/": linksTo("x"), "/x": linksTo(), "/linked": linksTo()})
	down := serve(t, routes{"/robots.txt": status(503)})
	f := serve(t, routes{
		"/robots.txt": content("text/plain", "User-agent: *\nDisallow: /x"),
		"/":           linksTo("x", other.url+"/linked"),
		"/island":     linksTo(),
	})
	f.crawl("/")
	f.starts = []string{down.url, f.url, f.url + "/island", other.url}
	f.crawl("/", "/island", other.url+"/", other.url+"/linked", other.url+"/x")
	f.wantFailures(map[string]string{down.url + "/": "robots.txt cannot be read"})
}

func TestSitemaps(t *testing.T) {
	other := serve(t, routes{"/": linksTo()})
	f := serve(t, routes{"/": linksTo("feed.xml"), "/docs/a": linksTo(), "/docs/b": linksTo(), "/blog": linksTo()})
	f.change(routes{
		"/robots.txt":  content("text/plain", "Sitemap: "+f.url+"/moved.xml\nsitemap: /foreign.xml"),
		"/moved.xml":   redirect("/index.xml"),
		"/index.xml":   content("text/xml", urlset("sitemap", f.url+"/one.xml", f.url+"/two.txt", f.url+"/index.xml")),
		"/one.xml":     content("application/xml", urlset("url", f.url+"/docs/a", other.url, f.url+"/blog")),
		"/two.txt":     content("text/plain", f.url+"/docs/b\n"),
		"/foreign.xml": content("text/xml", urlset("url", other.url)),
		"/feed.xml":    content("text/xml", urlset("url", f.url+"/no")),
	})
	f.crawl("/", "/docs/a", "/blog", "/docs/b")
	f.wantFailures(map[string]string{"/foreign.xml": "only URLs on other hosts"})
	f.wantRequests(map[string]int{"/no": 0})

	f.dir, f.starts, f.Paths = t.TempDir(), []string{f.url + "/index.xml"}, []string{"/docs/"}
	f.crawl("/docs/a", "/docs/b")
	other.wantRequests(map[string]int{"/robots.txt": 0, "/": 0})
}

func TestPathAndExclude(t *testing.T) {
	f := serve(t, routes{
		"/":       linksTo("/docs/", "/blog"),
		"/docs/":  linksTo("calendar/1", "a?print=1", "a", "out"),
		"/docs/a": linksTo(), "/docs/calendar/1": linksTo("2"), "/docs/calendar/2": linksTo("3"), "/docs/out": redirect("/blog"),
	})
	f.Paths, f.Pages = []string{"/docs/"}, 2
	f.crawl("/docs/", "/docs/calendar/1")
	f.Exclude = []string{"/docs/calendar", "/*?print="}
	f.crawl("/docs/", "/docs/a")
	f.wantRequests(map[string]int{"/blog": 0, "/docs/a?print=1": 0, "/docs/calendar/1": 1})
}

func TestExcludeAppliesToWhatIsQueuedAlready(t *testing.T) {
	f := serve(t, routes{"/": linksTo("calendar", "a"), "/a": linksTo()})
	f.Pages = 1
	f.crawl("/")
	f.Pages, f.Exclude = 10, []string{"/calendar"}
	f.crawl("/", "/a")
	f.wantRequests(map[string]int{"/calendar": 0})
}

func TestNoIndexAndNoFollow(t *testing.T) {
	f := serve(t, routes{
		"/":       page(`<a href=meta></a><a href=header></a><a href=closed></a><a href=sealed></a><a href=no rel=nofollow></a>`),
		"/meta":   page(`<meta name=robots content=noindex>word <a href=a></a>`),
		"/header": withHeader("X-Robots-Tag", "noindex", page("word two")),
		"/closed": page(`<a href=no></a><meta name=robots content=nofollow>word three`),
		"/sealed": withHeader("X-Robots-Tag", "none", page(`<a href=no>word four</a>`)),
		"/a":      page("word five"),
	})
	f.crawl("/", "/meta", "/header", "/closed", "/sealed", "/a")
	f.wantRequests(map[string]int{"/no": 0})
	f.index()
	f.wantFound(map[string]string{"word": "/a /closed"})
}

func TestDuplicatesAreListedOnce(t *testing.T) {
	canonical := func(href, text string) string { return `<link rel=canonical href="` + href + `">` + text }
	site := routes{
		"/index.html":           page("home"),
		"/guide?print=1":        page(canonical("/guide", "guide for print")),
		"/guide?utm_source=a":   withHeader("Link", "</guide>; rel=canonical", page("guide from a")),
		"/short":                page("equal"),
		"/longer":               page(canonical("/longer", "equal")),
		"/staged?print=1":       page(canonical("http://live.test/staged", "staged for print")),
		"/staged":               page(canonical("http://live.test/staged", "staged")),
		"/orphan":               page(canonical("/gone", "orphan")),
		"/twin":                 page(canonical("/hidden", "twin")),
		"/hidden":               page("<meta name=robots content=noindex>twin"),
		"/yin":                  page(canonical("/yang", "circle one")),
		"/yang":                 page(canonical("/yin", "circle two")),
		"/menu?highlight=first": page("<nav>first</nav>menu"),
		"/menu":                 page("<nav>none</nav>menu"),
	}
	var links strings.Builder
	for path := range site {
		links.WriteString(`<a href="` + path + `"></a>`)
	}
	site["/"], site["/guide"] = page(links.String()+"home"), page("guide") // only its copies lead to it
	f := serve(t, site)
	if _, err := f.try(); err != nil {
		t.Fatal(err)
	}
	f.index()
	f.wantFound(map[string]string{
		"home": "/", "guide": "/guide", "equal": "/longer", "staged": "/staged", "orphan": "/orphan", "twin": "/twin", "menu": "/menu",
	})
	if got := f.found("circle"); len(got) != 1 {
		t.Errorf("of two pages that name each other, %q are listed", got)
	}
}
