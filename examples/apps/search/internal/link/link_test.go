package link

import (
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	base := NewBase("http://site.test/dir/page?q=1", "utf-8")
	for href, want := range map[string]string{
		"":                             "http://site.test/dir/page?q=1",
		"#top":                         "http://site.test/dir/page?q=1",
		"2026-01-05T10:30.html":        "http://site.test/dir/2026-01-05T10:30.html",
		`guide\intro.html`:             "http://site.test/dir/guide/intro.html",
		"http:relative":                "http://site.test/dir/relative",
		"//bücher.test":                "http://xn--bcher-kva.test/",
		"/caf\xe9":                     "http://site.test/caf%E9",
		"/a#x":                         "http://site.test/a",
		"/a?":                          "http://site.test/a",
		"?q=a b":                       "http://site.test/dir/page?q=a%20b",
		" \n p.ht\nml\t":               "http://site.test/dir/p.html",
		"../../x/./y/..":               "http://site.test/x/",
		"%2e%2E/admin":                 "http://site.test/admin",
		"/%7euser/a%2fb":               "http://site.test/~user/a%2Fb",
		"/100%.html":                   "http://site.test/100%25.html",
		"/a%23b%3Fc":                   "http://site.test/a%23b%3Fc",
		"/交换机|x":                       "http://site.test/%E4%BA%A4%E6%8D%A2%E6%9C%BA%7Cx",
		"HTTP://user:pw@SITE.test:80":  "http://site.test/",
		"https://site.test:443/a/../b": "https://site.test/b",
		"//site.test:8080":             "http://site.test:8080/",
		"http://[::1]:80/":             "http://[::1]/",

		"mailto:someone@site.test":     "",
		"javascript:alert(1)":          "",
		"file:///etc/hosts":            "",
		"http://:80/":                  "",
		"http://[bad":                  "",
		strings.Repeat("a", MaxLength): "",
	} {
		got := ""
		if u, err := base.Resolve(href); err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("%.40q gives %.60q, want %q", href, got, want)
		}
	}
}

func TestQueryIsInThePagesCharset(t *testing.T) {
	for _, c := range []struct{ charset, href, want string }{
		{"gbk", "/北京?q=北京&x=1#北京", "/%E5%8C%97%E4%BA%AC?q=%B1%B1%BE%A9&x=1"},
		{"shift_jis", "/?q=表", "/?q=%95%5C"},
		{"windows-1252", "/?q=é+北", "/?q=%E9+%26%2321271%3B"},
		{"utf-16le", "/?q=é", "/?q=%C3%A9"},
	} {
		if u, err := NewBase("http://site.test/", c.charset).Resolve(c.href); err != nil || u.RequestURI() != c.want {
			t.Errorf("%s in %s gives %v, %v; want %s", c.href, c.charset, u, err, c.want)
		}
	}
}

// A URL in the queue must mean the same when it is read back.
func FuzzResolve(f *testing.F) {
	f.Add("../%2e/a b?c=%zz#d")
	f.Add("//site.test:80:80")
	f.Add("//site.test::")
	base := NewBase("http://site.test/dir/page", "gbk")
	f.Fuzz(func(t *testing.T, href string) {
		u, err := base.Resolve(href)
		if err != nil || u.Host != "site.test" {
			return
		}
		if again, err := Parse(u.String()); err != nil || again.String() != u.String() {
			t.Errorf("%q gives %q, and that %v, %v", href, u, again, err)
		}
	})
}
