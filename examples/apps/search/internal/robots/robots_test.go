package robots

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestRules(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ name, text, allowed, denied string }{
		{"empty", "", "/ /a", ""},
		{"empty rule", all + "Disallow:", "/ /a", ""},
		{"everything", all + "Disallow: /", "/robots.txt", "/ /a"},
		{"longest wins", all + "Disallow: /admin\nAllow: /admin/pub", "/admin/pub/x /Admin /", "/admin /admin/x /adminx"},
		{"in either order", all + "Allow: /admin/pub\nDisallow: /admin", "/admin/pub/x", "/admin/x"},
		{"longer Disallow", all + "Allow: /a\nDisallow: /a/b", "/a/c", "/a/b"},
		{"tie", all + "Disallow: /a\nAllow: /a\nAllow: /b\nDisallow: /b", "/a /b", ""},
		{"tie of wildcards", all + "Disallow: /*.ph\nAllow: /page", "/page.php", "/x.php"},
		{"length of the pattern, not the match", all + "Disallow: /*p\nAllow: /page", "/page.php", "/up"},
		{"anchor", all + "Disallow: /*.gif$\nDisallow: /x$", "/a.gif?b /a.gifs /xy", "/a.gif /a.gif.gif /x"},
		{"root only", all + "Disallow: /\nAllow: /$", "/", "/a /?a"},
		{"literal * and $", all + "Disallow: /a%2A\nDisallow: /b%24\nDisallow: /c$d", "/ax /b /c", "/a* /a%2a /b$ /c$d"},
		{"escapes", all + "Disallow: /ツ\nDisallow: /%62az\nDisallow: /a%2fb", "/a/b", "/%e3%83%84 /baz /b%61z /a%2Fb"},
		{"query", all + "Disallow: /go?to=https://a\nDisallow: /*?sort", "/go /sort", "/go?to=https%3A%2F%2Fa /x?sort=1"},
		{"own group replaces *", all + "Disallow: /a\nUser-agent: Marrow-Search/2\nDisallow: /b", "/a", "/b"},
		{"own group without rules", all + "Disallow: /\nUser-agent: marrow-search", "/a", ""},
		{"groups merge", "User-agent: marrow-search\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: marrow-search\nDisallow: /c", "/b", "/a /c"},
		{"shared group", "User-agent: marrow-search\n\nSitemap: /s\nUser-agent: x\nDisallow: /a", "/", "/a"},
		{"other names", "User-agent: marrow\nUser-agent: marrow-searcher\nDisallow: /", "/a", ""},
		{"rule before any group", "Disallow: /a\n" + all + "Disallow: /b", "/a", "/b"},
		{"as Windows saves it", "\ufeffUSER-AGENT : * # all\r\n\r\n\tdisallow:/a  # no\r\nDisallow: /b\rDisallow: /c", "/d", "/a /b /c"},
		{"cut at the limit", all + "Disallow: /a\n#" + strings.Repeat("x", MaxSize-40) + "\nDisallow: /long", "/b /long", "/a"},
	} {
		rules := Parse(c.text, "marrow-search")
		for want, targets := range map[bool]string{true: c.allowed, false: c.denied} {
			for target := range strings.FieldsSeq(targets) {
				if rules.Allows(target) != want {
					t.Errorf("%s: Allows(%q) is %v", c.name, target, !want)
				}
			}
		}
	}
}

func TestWildcardsAgreeWithRegexp(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`/[ab*]{0,5}\$?`).Draw(t, "pattern")
		rules := Parse("User-agent: *\nDisallow: "+pattern, "x")
		model := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*"))
		for _, target := range rapid.SliceOfN(rapid.StringMatching(`/[ab]{0,6}`), 10, 10).Draw(t, "targets") {
			if rules.Allows(target) == model.MatchString(target) {
				t.Fatalf("Allows(%q) is %v", target, rules.Allows(target))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /"+strings.Repeat("*a", 50)+"b$", "/"+strings.Repeat("a", 500))
	f.Fuzz(func(t *testing.T, text, target string) {
		if Parse(text, "x").Allows(target) != Parse(strings.ReplaceAll(text, "\n", "\r"), "x").Allows(target) {
			t.Error("the line ends changed the answer")
		}
	})
}

func TestDirectives(t *testing.T) {
	for list, want := range map[string]Directives{
		"index, follow":                     {},
		"NOINDEX,NOFOLLOW":                  {true, true},
		"noindex nofollow":                  {true, true},
		"none":                              {true, true},
		"max-image-preview: none, nofollow": {false, true},
		"otherbot: noindex, nofollow":       {},
		"otherbot: nofollow, marrow-search: noindex":                 {true, false},
		"unavailable_after: Friday, 25-Jun-99 15:00:00 GMT, noindex": {true, false},
	} {
		var got Directives
		got.Add(list)
		if got != want {
			t.Errorf("%s gives %+v", list, got)
		}
	}
}
