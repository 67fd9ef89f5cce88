package web

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

// A tab is a browser that looks at one search page.
type tab struct {
	*browser
	url string
}

func (b tab) visit(target string) { b.must("Page.navigate", object{"url": b.url + target}) }
func (b tab) search(query string) { b.visit("/?q=" + url.QueryEscape(query)) }
func (b tab) enter(text string)   { b.must("Input.insertText", object{"text": text}) }
func (b tab) run(script string) {
	b.must("Runtime.evaluate", object{"expression": script + "; undefined"})
}

// start opens the search page afresh, and types into its box.
func (b tab) start(text string) {
	b.t.Helper()
	b.run(`window.stale = true`)
	b.visit("/")
	b.expect(`[window.stale, document.activeElement.name]`, ",q")
	b.enter(text)
}

// slowPrefix is typed text whose completions never come.
const slowPrefix = "tru"

func TestInChromium(t *testing.T) {
	s, _ := sampleServer(t, t.Output())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/complete" && r.FormValue("q") == slowPrefix {
			<-r.Context().Done()
			return
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	b := tab{startBrowser(t), server.URL}
	for _, c := range []struct {
		name string
		test func(tab)
	}{
		{"Back", testBack},
		{"Completions", testCompletions},
		{"StaleList", testStaleList},
		{"RightClick", testRightClick},
		{"WaysBack", testWaysBack},
		{"Tour", testTour},
	} {
		t.Run(c.name, func(t *testing.T) {
			b.t = t
			c.test(b)
		})
	}
}

func testBack(b tab) {
	b.search("trie")
	b.expect(`texts("mark")`, "trie")
	// Only the back/forward cache can bring this variable back.
	b.run(`window.cached = true; document.forms[0].q.select()`)
	b.enter("root")
	b.expect(`texts("[role=option]")`, "root")
	b.press("Enter", 13, "\r")
	b.expect(`location.search`, "?q=root")
	b.run(`history.back()`)
	b.expect(`[window.cached, document.forms[0].q.value, suggestions.hidden, texts("mark")]`, "true,trie,true,trie")
}

func testCompletions(b tab) {
	b.start("work_m")
	b.expect(`texts("[role=option]")`, "work_mem")
	b.start(`"its r`)
	b.expect(`texts("[role=option]")`, `"its root"`)
	b.click("[role=option]", "left")
	b.expect(`texts("li:first-child mark")`, "its root")
}

func testStaleList(b tab) {
	b.start("tr")
	b.expect(`texts("[role=option]")`, "tree|trie")
	b.enter("u")
	b.press("ArrowDown", 40, "")
	b.expect(`document.activeElement.value`, slowPrefix)
}

func testRightClick(b tab) {
	b.start("tr")
	b.expect(`texts("[role=option]")`, "tree|trie")
	b.run(`window.seen = []; for (const type of ["submit", "contextmenu"]) addEventListener(type, e => { seen.push(type); e.preventDefault() })`)
	b.click("[role=option]", "right")
	b.expect(`[seen, document.forms[0].q.value]`, "contextmenu,tr")
}

func testWaysBack(b tab) {
	b.visit("/?q=tree&page=0")
	b.expect(`texts("h1")`, "There is no such page of results")
	b.click(".notice a", "left")
	b.expect(`texts("li:first-child h2")`, "Page 1")

	b.visit("/no/such/page")
	b.expect(`[texts("h1"), getComputedStyle(document.body).margin]`, "There is no page at this address,0px")
	b.click(".notice a", "left")
	b.expect(`location.pathname + texts(".hint q")`, "/an exact phrase")

	b.search("->>")
	b.expect(`texts("h1")`, "Symbols and punctuation are not searched")

	b.search("tree roott")
	b.expect(`texts(".missing")`, "No page has roott. Did you mean tree root?")
	b.click(".missing a", "left")
	b.expect(`texts(".missing, li:first-child mark")`, "Tree|root")
}

func testTour(b tab) {
	b.start("tr")
	b.expect(`texts("[role=option]")`, "tree|trie")
	b.press("ArrowUp", 38, "")
	b.expect(`document.activeElement.value`, "trie")
	b.press("ArrowUp", 38, "")
	b.press("Enter", 13, "\r")
	b.expect(`texts("li:first-child h2, li:first-child p, li:first-child mark")`, "Page 1|A Tree & its root|Tree")
	b.expect(`getComputedStyle(document.querySelector("mark")).borderRadius != "0px"`, "true")
	b.click("[rel=next]", "left")
	b.expect(`texts("li:first-child h2, [aria-current]")`, "Page 11|2")

	b.search("交换机")
	b.expect(`texts("mark")`, "交换机|交换机")

	const typed = markup + `" ` // which closes its quotes
	b.start(typed + "tri")
	b.expect(`texts("[role=option]") + !!document.querySelector("#injected")`, typed+"triefalse")
	b.click("[role=option]", "left")
	b.expect(`texts("li:first-child h2, li:first-child p")`, markup+"|"+markup)
	b.expect(`document.title`, typed+"trie – marrow search")
	b.expect(`[document.forms[0].q.value, document.querySelectorAll("#injected, main script").length]`, typed+"trie,0")

	b.must("Emulation.setDeviceMetricsOverride", object{"width": 320, "height": 600, "deviceScaleFactor": 1, "mobile": false})
	b.expect(`[innerWidth, document.documentElement.scrollWidth <= innerWidth]`, "320,true")
}
