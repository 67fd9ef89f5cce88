package acl

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ rules, prefix, allowed, denied string }{
		{
			"/public/*", "/public/",
			`a;b a\b a%5Cb ... .a ..a a.. .git/x a%00 a#b C%23 100%25 %2525 ;jsessionid=1 %20 北京？ %c0`,
			`..;/admin ..;x=1/admin .;/x ..%3B/admin ..\admin ..%5Cadmin a\..\..\admin a;b\.. %2e%2e%5c ..%255Cadmin ` +
				`%252e%252e/admin %25252e%25252e/x %25%32%65%25%32%65/x ..%252fadmin %25u002e%25U002E/x ..%00/x ..%00a ..# ..%23 ..%3F ` +
				`..%20/x %20../x ..%20./x .%09./x ..%0a/x ..%a0/x ..::$INDEX_ALLOCATION/x %c0%ae%c0%ae/x %e0%80%ae%f0%80%80%ae/x ` +
				`..%c0%afx ..%c1%9cx ．．/x ‥/x ..／x ％2e％2e/x`,
		},
		{
			"/*, !/products/{id}/cost", "/products/",
			`7/photo A;v=2/photo 7/costs 7/cost/x 7/cost.json 7/cost:get 7/x;cost cost/7 C%23/photo a%5Cb/photo 7/photo#x 7/cost%5Cx`,
			`7/cost/ 7/COST 7/cost;x 7/cost#x 7/cost#/x 7;a/cost 7/CoSt;x/ 7/cost/;x 7/;x/cost ;/7/cost ;x/COST %3B/;/cost %20/;/cost ` +
				`7\cost 7%5Ccost 7/cost\ 7\\cost a%5Cb\cost a\b/COST 7/cost;a\b 7/cost%3Bx 7/cost%23x 7/cost%3Fx/y 7/cost%00 7/cost%00/y ` +
				`7/cost. 7/cost... 7/cost%20 7/%20cost 7/cost%09 7/co%0Ast 7/cost%C2%A0 7/cost%85 7/cost::$DATA 7/.../cost 7/%20/cost ` +
				`7/%2563ost 7/%252563ost 7%252Fcost 7%25252Fx%252Fcost 7%25252Fcost a%23b/cost%3F/x a%3Fb/cost%23/x 7%5Ccost%3Ba%5Cb 7/cost%2523x 7/coſt 7/ｃｏｓｔ 7/%c1%a3ost 7／cost`,
		},
		{"/*, !/admin/*", "/", `administrator x/admin admin.js`, `admin ADMIN/x admin;x/y admin\x ;/admin/x \admin/x admin./x admın/x admin#`},
		{"/*, !/Admin/, !/é, !/%FF", "/", `admin/x e %FE`, `admin Admin ADMIN/ É %ff/`},
		{"/*, !/", "/", `a`, `;x # %20 \`},

		// A rule that names a spelling allows it, unless the deny rule is more specific.
		{"/*, !/{x}/cost, /{x}/cost/, /{x}/COST, /{x}/cost;a, /{x}/cost%5C", "/7/", `cost/ COST cost;a cost%5C`, `cost Cost COST/ cost;b`},
		{"/*, !/a/*, /a, /a/login, /A/*, !/a/secret", "/", `a a/login A/x`, `a/ a/LOGIN a/login/ a/login;x A/secret`},
		{"/files/*, !/files", "/files", `/a /a/`, `/ /;x`},
		{"!/*, /u/corp%5Cann/*", "/u/corp%5Cann/", `x X;y`, ``},

		// What a wildcard hides must not lead out of its rule.
		{"/docs/{id}/preview", "/docs/", `7;v=2/preview C%23/preview a%5Cb/preview %3B/preview`, `7#/preview ;x/preview 7\x/preview 7/PREVIEW 7/preview/ 7/preview;x`},
		{"!/a/*, /a/{x}, /a/{x}/photo", "/a/", `B b;c b. C%23/photo why%3F/photo x／y`, `b%5Cc b%252Fc b%5Cc/photo %20`},
		{"/{x}/photo, !/{x}/cost", "/", `7/photo C%23/photo`, `7%5Ccost%23/photo 7%252Fcost%00/photo`},
	} {
		r := testkit.Must(New(rulesOf(c.rules)...))
		for want, targets := range map[bool]string{true: c.allowed, false: c.denied} {
			for target := range strings.FieldsSeq(targets) {
				if r.Allows("GET", c.prefix+target) != want {
					t.Errorf("%s: Allows(%q) = %t", c.rules, c.prefix+target, !want)
				}
			}
		}
	}
}

func TestMatchNamesTheDenyRule(t *testing.T) {
	deny := Rule{"DELETE /a/{id}", false}
	r := testkit.Must(New(Rule{"/*", true}, Rule{"/a/{id}", true}, deny))
	for _, request := range []string{"DELETE /A/1", "DELETE /a%5C1", "delete /a/1", "Delete /a/1/"} {
		method, target, _ := strings.Cut(request, " ")
		if got, ok := r.Match(method, target); got != deny || !ok {
			t.Errorf("%s is decided by %v", request, got)
		}
	}
	if !r.Allows("get", "/a/1") {
		t.Error("a method that no rule denies is denied")
	}
}

func TestCapitalsAllocateNothing(t *testing.T) {
	r := testkit.Must(New(rulesOf("/*, !/a/b, !/c/d")...))
	if allocs := testing.AllocsPerRun(10, func() { r.Allows("GET", "/C/Photo.JPG/") }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// Decoding these a layer at a time, or trying each way to cut them, would take hours.
func TestLongAmbiguousPaths(t *testing.T) {
	r := testkit.Must(New(rulesOf("/*, !/{x}/cost")...))
	for target, want := range map[string]bool{
		"/7/%" + strings.Repeat("25", 100_000) + "63ost":   false,
		"/7" + strings.Repeat(`\;`, 50_000) + "/cost":      false,
		"/7" + strings.Repeat(`/a\b`, 50_000):              true,
		`/a\b;c/%5C%3Bd/%2541%252541/%20/ｘ/%00e%3Ff%23g#h`: false, // too many readings
	} {
		if r.Allows("GET", target) != want {
			t.Errorf("Allows(%.40q) = %t", target, !want)
		}
	}
}

var (
	parameters = regexp.MustCompile(`;[^/]*`)
	finalDots  = regexp.MustCompile(`([^/. ])[. ]+(/|$)`)
)

func decodeOnce(p string) string {
	if decoded, err := url.PathUnescape(p); err == nil {
		return decoded
	}
	return p
}

func before(p, sep string) string {
	p, _, _ = strings.Cut(p, sep)
	return p
}

// servers model what each kind does to a path, before it resolves dot segments.
var servers = map[string]func(string) string{
	"servlet": func(p string) string { return decodeOnce(parameters.ReplaceAllString(p, "")) },
	"node":    func(p string) string { return strings.ToLower(decodeOnce(replaceBackslashes(before(p, "#")))) },
	"windows": func(p string) string {
		return strings.ToLower(finalDots.ReplaceAllString(replaceBackslashes(decodeOnce(p)), "$1$2"))
	},
	"C": func(p string) string { return before(decodeOnce(before(p, "#")), "\x00") },
	"decoding proxy, then servlet": func(p string) string {
		return decodeOnce(parameters.ReplaceAllString(before(before(decodeOnce(p), "#"), "?"), ""))
	},
}

func TestNoServerReachesWhatIsDenied(t *testing.T) {
	r := testkit.Must(New(rulesOf("/p/*, !/p/{id}/c, !/p/a/*")...))
	forbidden := regexp.MustCompile(`^/p/([^/]+/c$|a(/|$))`)
	pieces := strings.Fields(`/ / / / /a /c /c /7 /7 /C c . .. ; ;x # \ %5C %3B %23 %3F %00 %20 %252F %252e %2563`)
	allowed := 0
	testkit.Check(t, func(t *rapid.T) {
		random := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		for range testkit.Size(600, 100) {
			target := "/p"
			for range 1 + random.IntN(6) {
				target += pieces[random.IntN(len(pieces))]
			}
			if !r.Allows("GET", target) {
				continue
			}
			allowed++
			for name, read := range servers {
				if p := path.Clean(read(target)); !strings.HasPrefix(p+"/", "/p/") || forbidden.MatchString(p) {
					t.Fatalf("%s is allowed, and is %q to the server %q", target, p, name)
				}
			}
		}
	})
	if allowed < 300 {
		t.Errorf("only %d targets were allowed", allowed)
	}
}
