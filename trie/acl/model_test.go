package acl

import (
	"bufio"
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

var (
	anyRule = rapid.Custom(func(t *rapid.T) Rule {
		p := rapid.StringMatching(`(|||GET |HEAD |POST )(/(a|b|B|\{x\}|\{y\})){0,2}/(a|b|\{z\}|\*|\*|)`).Draw(t, "pattern")
		return Rule{p, rapid.Bool().Draw(t, "allow")}
	})
	methods = []string{"GET", "HEAD", "POST", "CONNECT"}
)

// cleanPaths lists every path of up to three segments, with and without a final slash.
func cleanPaths() []string {
	paths, level := []string{"/"}, []string{""}
	for range 3 {
		var next []string
		for _, p := range level {
			next = append(next, p+"/a", p+"/b", p+"/B")
			paths = append(paths, p+"/a", p+"/a/", p+"/b", p+"/b/", p+"/B", p+"/B/")
		}
		level = next
	}
	return paths
}

// rank returns a string that sorts earlier the more specific rule is, or false if
// the rule does not match.
func rank(rule Rule, method string, segments []string) (string, bool) {
	only, pattern, _ := strings.Cut(rule.Pattern, "/")
	only = strings.TrimSpace(only)
	parts, order := strings.Split(pattern, "/"), ""
	for i, part := range parts {
		switch {
		case i == len(segments):
			return "", false
		case part == "*":
			order, segments = order+"2", segments[:i+1]
		case strings.HasPrefix(part, "{") && segments[i] != "":
			order += "1"
		case part == segments[i]:
			order += "0"
		default:
			return "", false
		}
	}
	switch {
	case len(parts) != len(segments):
		return "", false
	case only == method:
		order += "0"
	case only == "GET" && method == "HEAD":
		order += "1"
	case only == "":
		order += "2"
	default:
		return "", false
	}
	if rule.Allow {
		return order + "1" + rule.Pattern, true
	}
	return order + "0" + rule.Pattern, true
}

// mostSpecific returns the rule that decides a path as it is spelled, or the zero Rule.
func mostSpecific(rules []Rule, method, p string) (winner Rule) {
	best := "~"
	for _, rule := range rules {
		if order, ok := rank(rule, method, strings.Split(p[1:], "/")); ok && order < best {
			winner, best = rule, order
		}
	}
	return winner
}

// denialsOver returns the deny rules that cover p in another case or with another final
// slash, and whose paths are more specific than the winner's.
func denialsOver(winner Rule, rules []Rule, method, p string) (denials []Rule) {
	if !winner.Allow && winner.Pattern != "" {
		return nil
	}
	vagueness := func(rule Rule) (digits string) {
		_, pattern, _ := strings.Cut(rule.Pattern, "/")
		for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '/' }) {
			digits += cmp.Or(map[byte]string{'{': "1", '*': "2"}[part[0]], "0")
		}
		return digits
	}
	p = strings.TrimSuffix(strings.ToUpper(p), "/")
	for _, rule := range rules {
		upper := []Rule{{strings.ToUpper(rule.Pattern), true}}
		covers := mostSpecific(upper, method, p+"/").Allow || p != "" && mostSpecific(upper, method, p).Allow
		if !rule.Allow && covers && (!winner.Allow || vagueness(rule) < vagueness(winner)) {
			denials = append(denials, rule)
		}
	}
	return denials
}

func TestAgainstLinearScan(t *testing.T) {
	paths := cleanPaths()
	testkit.Check(t, func(t *rapid.T) {
		rules := rapid.SliceOfN(anyRule, 1, 30).Draw(t, "rules")
		r := testkit.Must(New(rules...))
		for _, p := range paths {
			for _, method := range methods[:3] {
				want := mostSpecific(rules, method, p)
				denials := denialsOver(want, rules, method, p)
				got, ok := r.Match(method, p)
				if len(denials) == 0 && got != want || len(denials) > 0 && !slices.Contains(denials, got) {
					t.Fatalf("%s %s is decided by %v, want %v unless one of %v", method, p, got, want, denials)
				}
				if ok != (got != Rule{}) || r.Allows(method, p) != got.Allow {
					t.Fatalf("%s %s: Match and Allows disagree", method, p)
				}
			}
		}
	})
}

// A router is a ServeMux with a handler for each rule.
type router struct {
	mux     http.ServeMux
	rules   []Rule
	reached *Rule
}

// add leaves out a rule that ServeMux refuses because neither it nor an earlier
// one is the more specific.
func (r *router) add(rule Rule) {
	defer func() { _ = recover() }()
	p := rule.Pattern
	if strings.HasSuffix(p, "/") {
		p += "{$}"
	}
	r.mux.HandleFunc(strings.TrimSuffix(p, "*"), func(http.ResponseWriter, *http.Request) { r.reached = &rule })
	r.rules = append(r.rules, rule)
}

// disputed reports whether other servers may find delimiters or dot segments in a decoded
// path, where ServeMux sees text.
func disputed(decoded string) bool {
	return strings.ContainsFunc(decoded, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`#;\%:?`, r) })
}

// isPlain reports whether the path of u has no dot segment, doubled slash or escaped slash.
func isPlain(u *url.URL) bool {
	return rooted(u.Path) && !strings.Contains(u.Path, "//") && !strings.Contains(strings.ToLower(u.EscapedPath()), "%2f") &&
		path.Clean(u.Path) == cmp.Or(strings.TrimSuffix(u.Path, "/"), "/")
}

func passesMiddleware(rules *Rules, r *http.Request) (passed bool) {
	next := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { passed = true })
	Middleware(func(*http.Request) *Rules { return rules })(next).ServeHTTP(httptest.NewRecorder(), r)
	return passed
}

// compare sends a request line through net/http's parser and router.
func (r *router) compare(t interface{ Fatalf(string, ...any) }, rules *Rules, method, target string) {
	got, matched := rules.Match(method, target)
	req, err := http.ReadRequest(bufio.NewReaderSize(strings.NewReader(method+" "+target+" HTTP/1.1\r\nHost: h\r\n\r\n"), 64))
	if err != nil {
		if matched {
			t.Fatalf("%s %q matches %v, but net/http says: %v", method, target, got, err)
		}
		return
	}
	decoded, w := req.URL.Path, httptest.NewRecorder()
	r.reached = nil
	r.mux.ServeHTTP(w, req)

	plain := isPlain(req.URL)
	refused := disputed(decoded) || strings.Contains(strings.ToLower(target), "%2f") || method == "CONNECT" && !rooted(target)
	switch location := w.Header().Get("Location"); {
	case matched && !plain:
		t.Fatalf("%s %q is the path %q, yet matches %v", method, target, decoded, got)
	case location != "":
		// No handler ran, and the client's next request is judged in its turn.
	case matched && !got.Allow:
		// A deny rule covers more spellings than its route does.
	case matched && (r.reached == nil || *r.reached != got):
		t.Fatalf("%s %q matches %v, but reaches %v", method, target, got, r.reached)
	case !matched && r.reached != nil && plain && !refused:
		t.Fatalf("%s %q matches nothing, but reaches %v", method, target, *r.reached)
	}

	passed := passesMiddleware(rules, req)
	if passed && (!plain || r.reached != nil && !r.reached.Allow) || got.Allow && !passed {
		t.Fatalf("%s %q: the middleware passes it: %t; it reaches %v", method, target, passed, r.reached)
	}
}

func TestAgainstServeMux(t *testing.T) {
	plain := []string{"/a", "/b", "/c", "/%61", "/%62"}
	odd := []string{"/", "/", "/", "/.", "/..", "/%2e", "/.%2E", "%2f", "%2Fa", "/%252e%252e", "/%", "/..;", `/..\`, "?", "%3F", "#", "/é", "/%00", "/\x7f"}
	testkit.Check(t, func(t *rapid.T) {
		var r router
		for _, rule := range rapid.SliceOfN(anyRule, 1, 20).Draw(t, "rules") {
			r.add(rule)
		}
		rules, random := testkit.Must(New(r.rules...)), testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		for range testkit.Size(300, 50) {
			target := []string{"", "", "", "", "", "http://h", "x:", "a"}[random.IntN(8)]
			for range 1 + random.IntN(4) {
				pieces := [][]string{plain, plain, odd}[random.IntN(3)]
				target += pieces[random.IntN(len(pieces))]
			}
			if strings.Contains(target, "?") && strings.Contains(target, "\x7f") {
				continue // net/http refuses it for its query, which rules do not read
			}
			r.compare(t, rules, methods[random.IntN(len(methods))], target)
		}
	})
}

func FuzzTarget(f *testing.F) {
	var r router
	for _, rule := range rulesOf("/*, !/admin/*, GET /admin/{page}/help, !/a/, !POST /a/b") {
		r.add(rule)
	}
	rules := testkit.Must(New(r.rules...))
	for _, target := range []string{"/public/..%2fadmin/x", "http://h/%61dmin/x/help?q", "/admin%2Fx/\"", "*"} {
		f.Add(uint8(0), target)
	}
	f.Fuzz(func(t *testing.T, method uint8, target string) {
		if strings.Contains(target, " ") || strings.ContainsFunc(target, isControl) {
			t.Skip("not one word of a request line")
		}
		r.compare(t, rules, methods[int(method)%len(methods)], target)
	})
}

// A pattern that is accepted matches some request.
func FuzzPattern(f *testing.F) {
	for _, p := range []string{"GET /a/{id}/*", "/%2A/é/", "/a//b"} {
		f.Add(p)
	}
	f.Fuzz(func(t *testing.T, p string) {
		r, err := New(Rule{p, true})
		if err != nil {
			return
		}
		words := slices.Insert(strings.Fields(p), 0, "GET")
		if method, target := words[len(words)-2], words[len(words)-1]; !r.Allows(method, target) {
			t.Fatalf("%q does not match itself", p)
		}
	})
}
