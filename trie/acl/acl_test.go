package acl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// rulesOf reads patterns between commas. One that starts with ! denies.
func rulesOf(list string) (rules []Rule) {
	for p := range strings.SplitSeq(list, ", ") {
		pattern, deny := strings.CutPrefix(p, "!")
		rules = append(rules, Rule{pattern, !deny})
	}
	return rules
}

func TestDecisions(t *testing.T) {
	for _, c := range []struct{ rules, allowed, denied string }{
		{"/", "GET /, PUT /?x", "GET /abc, GET //, GET , OPTIONS *"},
		{"/project/1", "GET /project/1", "GET /project/1/member, GET /project/1/, GET /project/10, GET /Project/1"},
		{"/app/*", "GET /app/, GET /app/a/b/, GET /app/.well-known, GET /app/...", "GET /app.js, GET /app"},
		{"/path", "GET /path?x=1, GET /path?/../%zz//, GET /%70ath", "GET /path%3Fx, GET /path#x, GET /%2570ath"},
		{
			"/public/*, !/admin/*", "GET /public/x, GET /public/caf%C3%A9, GET /public/100%25, GET http://host/public/x?y",
			"GET /public/../admin/x, GET /public/..%2fadmin/x, GET //admin/x, GET /%61dmin/x, GET /public/%2e%2E/admin/x, " +
				"GET /public/.., GET /public/./x, GET /public//x, GET /public/a%2Fb, GET /public/%, GET /public/\n, " +
				"GET public/x, GET http://public/x, GET http://host/public/../admin/x, CONNECT http://host/public/x",
		},
		{"/*, !/admin/*", "GET /, GET /admin.js, GET /x/admin/", "GET /admin, GET /%61dmin/x, GET /admin%2Fx, GET http://host/admin/, GET http://host, CONNECT host:443"},
		{"/users/{id}/comments, /{kind}/{id}", "GET /users/1, GET /users/1/comments", "GET /users/, GET /users//comments, GET /posts/1/comments"},
		{"!/a/*, /a/b", "GET /a/b", "GET /a/b/, GET /a/c"},
		{"!/a/*, /a/{x}, !/a/b", "GET /a/c", "GET /a/b, GET /a/, GET /a/c/d"},
		{"/a/{x}, !/{y}/b, !/c/*, /{y}/d", "GET /a/b, GET /e/d", "GET /c/d"},
		{"/a/{x}, !/a/{y}, /b, !/b, GET /c, !GET /c", "", "GET /a/1, GET /b, GET /c"},
		{"GET /a, HEAD /b, /c, !GET /c, GET /d, !HEAD /d", "GET /a, HEAD /a, HEAD /b, PUT /c, GET /d", "POST /a, get /a, GET /b, HEAD /c, HEAD /d"},
		{"!DELETE /*, /files/*, GET /*, !/admin/*, POST /admin/login", "DELETE /files/1, POST /admin/login", "DELETE /x, GET /admin/login"},
		{"POST\t /pkg.Service/Get, /%2A/%7Bx%7D, /北京/a%20b", "POST /pkg.Service/Get, GET /*/{x}, GET /%E5%8C%97%E4%BA%AC/a%20b", "GET /a/b"},
	} {
		rules := rulesOf(c.rules)
		for range 2 {
			r := testkit.Must(New(rules...))
			for want, requests := range map[bool]string{true: c.allowed, false: c.denied} {
				for request := range strings.SplitSeq(requests, ", ") {
					if method, target, _ := strings.Cut(request, " "); request != "" && r.Allows(method, target) != want {
						t.Errorf("%v: Allows(%q) = %t", rules, request, !want)
					}
				}
			}
			slices.Reverse(rules)
		}
	}
}

func TestMalformedPatterns(t *testing.T) {
	for _, p := range []string{
		"", "a", "*", "GET", "GET ", "GET a", " /a", "/a ", "/a b", "/a\n", "/a\u200b", "/a\u00a0", "\uFEFF/a",
		"get /a", "GET,PUT /a", "GET PUT /a", "* /a", "1 /a", "GET/a", "host/a", "http://host/a",
		"/a*", "/*/a", "/*/", "/**", "/*/*", "/*.js", "/{", "/}", "/{}", "/{a", "/a{b}", "/{a}b", "/{a}{b}", "/{a...}", "/{$}", "/{id:[0-9]+}",
		"//", "//*", "/a//b", "/a//*", "/./a", "/a/..", "/%2e%2e/a", "/..;/a", `/a\..`, "/a%2Fb", "/a%", "/a%zz", "/a?x=1", "/a#x",
	} {
		r, err := New(Rule{"/fine", true}, Rule{p, false})
		if r != nil || !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), strconv.Quote(p)) {
			t.Errorf("%q: %v", p, err)
		}
	}
}

func TestLongPaths(t *testing.T) {
	deep := strings.Repeat("/a", maxPattern/2)
	if _, err := New(Rule{deep + "a", true}); !errors.Is(err, ErrInvalid) || len(err.Error()) > 300 {
		t.Errorf("a pattern past the limit gives %v", err)
	}
	r := testkit.Must(New(Rule{deep, false}, Rule{"/a/*", true}))
	if r.Allows("GET", deep) || !r.Allows("GET", strings.Repeat(deep, 128)) {
		t.Error("wrong answer for a deep path")
	}
}

func TestNoRules(t *testing.T) {
	for _, r := range []*Rules{nil, {}, testkit.Must(New())} {
		if _, ok := r.Match("GET", "/"); ok || r.Allows("GET", "/") {
			t.Error("something matched")
		}
	}
}

func TestRulesAreCopied(t *testing.T) {
	rules := rulesOf("/a")
	r := testkit.Must(New(rules...))
	rules[0] = Rule{"/b", false}
	if got, _ := r.Match("GET", "/a"); got != (Rule{"/a", true}) {
		t.Errorf("got %v", got)
	}
}

// manyRules returns n rules, and for each a target that it decides.
func manyRules(n int) (rules []Rule, targets []string) {
	for i := range n {
		rules = append(rules, Rule{fmt.Sprintf("GET /api/v%d/app%d/{id}/items", i%3, i), i%4 != 0})
		targets = append(targets, fmt.Sprintf("/api/v%d/app%d/77/items?page=2", i%3, i))
	}
	return rules, targets
}

func TestManyRules(t *testing.T) {
	rules, targets := manyRules(10_000)
	r := testkit.Must(New(rules...))
	allocs := testing.AllocsPerRun(1, func() {
		for i, target := range targets {
			if got, _ := r.Match("GET", target); got != rules[i] || r.Allows("GET", target) != rules[i].Allow {
				t.Fatalf("%s is decided by %v", target, got)
			}
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestMiddleware(t *testing.T) {
	apps := map[string]*Rules{"web": testkit.Must(New(rulesOf("GET /a, /b%3Fc")...))}
	guard := Middleware(func(r *http.Request) *Rules { return apps[r.Header.Get("App")] })
	handler := http.StripPrefix("/v1", guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "reached")
	})))
	for request, want := range map[string]int{
		"web GET /v1/a?x": 200, "web GET /v1/b%3Fc": 200, "web GET /v1/a%3Fx": 403, "web POST /v1/a": 403,
		"other GET /v1/a": 403, "web GET /v1/%2561": 403, "web GET /v1": 403, "web GET /v1x://admin/a": 403,
	} {
		f := strings.Fields(request)
		r, w := httptest.NewRequest(f[1], f[2], nil), httptest.NewRecorder()
		r.Header.Set("App", f[0])
		handler.ServeHTTP(w, r)
		if w.Code != want || strings.Contains(w.Body.String(), "reached") != (want == 200) {
			t.Errorf("%s: %d %q, want %d", request, w.Code, w.Body, want)
		}
	}
}

func TestSwapWhileChecking(t *testing.T) {
	var current atomic.Pointer[Rules]
	current.Store(testkit.Must(New(Rule{"/a/*", true})))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for i := range 500 {
				if !current.Load().Allows("GET", "/a/x") {
					t.Error("denied")
				}
				current.Store(testkit.Must(New(Rule{"/a/*", true}, Rule{fmt.Sprint("/a/", i), false})))
			}
		})
	}
	group.Wait()
}

func TestMiddlewareJudgesBothPaths(t *testing.T) {
	rules := testkit.Must(New(Rule{"GET /docs/{id}/preview", true}))
	for target, want := range map[string]bool{
		"/docs/7|%2Fpreview": false, "/docs/é%2Fpreview": false, "/docs/7#/preview": false, `/docs/7\x/preview`: false,
		"/docs/7|/preview": true, "/docs/é/preview": true, "/docs/C%23/preview": true, "/docs/%37/preview": true,
	} {
		for _, target := range []string{target, "http://host" + target} {
			if passed := passesMiddleware(rules, httptest.NewRequest("GET", target, nil)); passed != want || rules.Allows("GET", target) != want {
				t.Errorf("%s: passed %t, want %t from it and from Allows", target, passed, want)
			}
		}
	}
	for _, paths := range [][2]string{{"/docs/7", "/docs/%37/preview"}, {"/docs/7/preview", "/docs/%37"}} {
		r := httptest.NewRequest("GET", "/", nil)
		r.URL.Path, r.URL.RawPath = paths[0], paths[1]
		if passesMiddleware(rules, r) {
			t.Errorf("Path %s with RawPath %s passed", paths[0], paths[1])
		}
	}
}

func TestMiddlewareUnescapesPlainText(t *testing.T) {
	rules := testkit.Must(New(rulesOf("/docs/preview, /docs/{id}/a@b, /é/{id}/x, /100%25/*, /files/*")...))
	for target, want := range map[string]string{ // what a router that does not decode goes by
		"/docs/%70review":       "/docs/preview",
		"/%64ocs/%37%3Bx/a%40b": "/docs/%37%3Bx/a@b",
		"/%c3%a9/7/x":           "/é/7/x",
		"/%C3%A9/a%40b/x":       "/é/a@b/x",
		"/100%25/%37":           "/100%/7",
		"/f%69les/a%2Bb/%37/":   "/files/a%2Bb/%37/",
		"/files/a%2Bb":          "/files/a%2Bb",
		"/%C3%A9/%3B/x":         "", // without RawPath it is /é/;/x, which is /é/x to some
	} {
		r, got := httptest.NewRequest("GET", target+"?q=%37", nil), ""
		sent := *r.URL
		next := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			got = cmp.Or(r.URL.RawPath, r.URL.Path)
			if r.URL.Path != sent.Path || r.URL.RawQuery != sent.RawQuery {
				t.Errorf("%s became %s", target, r.URL)
			}
		})
		Middleware(func(*http.Request) *Rules { return rules })(next).ServeHTTP(httptest.NewRecorder(), r)
		if got != want || *r.URL != sent {
			t.Errorf("%s is routed as %q, want %q; the caller's URL is %s", target, got, want, r.URL)
		}
	}
}

func TestJSONAndPrinting(t *testing.T) {
	r := testkit.Must(New(rulesOf("/secret, !/b")...))
	if _, err := json.Marshal(struct{ R Rules }{*r}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Marshal: %v", err)
	}
	if err := json.Unmarshal([]byte(`""`), r); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Unmarshal: %v", err)
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "rules", *r)
	for _, got := range []string{fmt.Sprint(r), fmt.Sprintf("%+v", *r), log.String()} {
		if !strings.Contains(got, "acl.Rules{2 rules}") {
			t.Errorf("printed as %s", got)
		}
	}
}

func TestHashCollisions(t *testing.T) {
	r := testkit.Must(New(rulesOf("/a, /b, /c/a, /c/d")...))
	tree := &r.exact
	b, d := tree.child(root, "b"), tree.child(tree.child(root, "c"), "d")
	// The hashes of "/x" and "/d" lead to a node with another label, and another parent.
	for segment, node := range map[string]uint32{"x": b, "d": d} {
		hash := tree.hash(root, segment)
		clear(tree.siblings)
		tree.siblings[int(hash)&(len(tree.siblings)-1)] = sibling{hash, node}
		if r.Allows("GET", "/"+segment) {
			t.Errorf("/%s is allowed", segment)
		}
	}
}
