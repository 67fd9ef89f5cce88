package extract

import (
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/marrow/marrow/examples/apps/search/internal/link"
	"github.com/marrow/marrow/examples/apps/search/internal/robots"
)

// MetaHeaders are the headers that bear on a page's [Meta].
var MetaHeaders = []string{"X-Robots-Tag", "Link", "Refresh"}

// Meta is what a page says about itself, in its headers and its head. A URL
// that it does not give is empty.
type Meta struct {
	robots.Directives
	Canonical string // the URL under which it wants to be listed
	Refresh   string // another URL that a browser goes on to
	Redirects bool   // the browser goes there at once, so nobody reads this page
}

// declarations are the makings of a Meta. URLs stay as they are written until
// the end, since the base element may come after them.
type declarations struct {
	directives               robots.Directives
	base, canonical, refresh string
	hasBase                  bool
	instant                  bool // the refresh
	inNoscript               bool
}

var (
	// Link: <URL>; rel="canonical"
	canonicalHeader = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel\s*=\s*"?canonical\b`)
	// Refresh: 5; url=URL
	refreshValue = regexp.MustCompile(`(?is)^\s*(\d+)[\d.]*[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))`)
)

func (d *declarations) noteHeader(header http.Header) {
	for _, list := range header.Values("X-Robots-Tag") {
		d.directives.Add(list)
	}
	for _, value := range header.Values("Link") {
		if match := canonicalHeader.FindStringSubmatch(value); match != nil {
			d.canonical = match[1]
		}
	}
	for _, value := range header.Values("Refresh") {
		d.noteRefresh(value)
	}
}

func (d *declarations) noteRefresh(value string) {
	match := refreshValue.FindStringSubmatch(value)
	if match == nil || d.refresh != "" {
		return
	}
	d.refresh = match[2] + match[3] + match[4] // two of them are empty
	// Most readers run scripts, and so stay on a page that refreshes in noscript.
	d.instant = strings.Trim(match[1], "0") == "" && !d.inNoscript
}

func (s *scanner) noteTag() {
	switch s.element {
	case atom.Noscript:
		s.inNoscript = s.kind == html.StartTagToken
	case atom.Base:
		if href, ok := s.attribute("href"); ok && !s.hasBase {
			s.base, s.hasBase = string(href), true
		}
	case atom.Link:
		if href, _ := s.attribute("href"); s.canonical == "" && s.hasWord("rel", "canonical") {
			s.canonical = string(href)
		}
	case atom.Meta:
		content, _ := s.attribute("content")
		if s.hasWord("name", "robots") || s.hasWord("name", robots.Agent) {
			s.directives.Add(string(content))
		}
		if s.hasWord("http-equiv", "refresh") {
			s.noteRefresh(string(content))
		}
	}
}

// linkBase returns what the page's links are relative to.
func (s *scanner) linkBase() link.Base {
	base := link.NewBase(s.page.URL, s.charset)
	if address := resolve(base, s.base); address != "" {
		return link.NewBase(address, s.charset)
	}
	return base
}

// resolve returns "" for an href that is empty or no web address.
func resolve(base link.Base, href string) string {
	if href == "" {
		return ""
	}
	u, err := base.Resolve(href)
	if err != nil {
		return ""
	}
	return u.String()
}

// meta is valid once the whole page has been scanned.
func (s *scanner) meta() Meta {
	base := s.linkBase()
	m := Meta{Directives: s.directives, Canonical: resolve(base, s.canonical)}
	if target := resolve(base, s.refresh); target != "" && target != s.page.URL {
		m.Refresh, m.Redirects = target, s.instant
	}
	return m
}
