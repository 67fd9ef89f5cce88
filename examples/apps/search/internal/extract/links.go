package extract

import (
	"bytes"
	"iter"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// Links reads a page for the URLs of its links and frames, less those that it
// asks crawlers not to follow. A URL may come more than once.
func Links(page store.Page) (Meta, iter.Seq[string]) {
	var hrefs []string
	listed := map[string]bool{} // resolving is slow, and pages repeat their links
	s := newScanner(page)
	for s.next() {
		href, _, _ := bytes.Cut(s.target(), []byte("#"))
		if len(href) > 0 && !listed[string(href)] {
			listed[string(href)] = true
			hrefs = append(hrefs, string(href))
		}
	}
	if s.directives.NoFollow {
		hrefs = nil
	}
	base := s.linkBase()
	return s.meta(), func(yield func(string) bool) {
		for _, href := range hrefs {
			if address := resolve(base, href); address != "" && !yield(address) {
				return
			}
		}
	}
}

// target returns where the present token leads, if anywhere.
func (s *scanner) target() (href []byte) {
	if s.kind == html.TextToken {
		return nil
	}
	switch s.element {
	case atom.A, atom.Area:
		if !s.hasWord("rel", "nofollow") {
			href, _ = s.attribute("href")
		}
	case atom.Frame, atom.Iframe:
		href, _ = s.attribute("src")
	}
	return href
}
