package extract

import (
	"bytes"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A navigation follows the tags of a page, to tell when they are inside a menu.
type navigation struct {
	// open counts the containers that are open, from the menu inwards. It is
	// empty outside a menu.
	open map[atom.Atom]int
	menu atom.Atom // the menu's own element
}

func (n *navigation) isOpen() bool { return len(n.open) > 0 }

// pass takes in the scanner's present tag.
func (n *navigation) pass(s *scanner) {
	switch {
	case s.element == atom.Main: // content, even after a menu that was never closed
		clear(n.open)
	case !isContainer(s.element) || s.kind == html.SelfClosingTagToken:
	case !n.isOpen():
		if s.kind == html.StartTagToken && isMenu(s) {
			n.open, n.menu = map[atom.Atom]int{s.element: 1}, s.element
		}
	case s.kind == html.StartTagToken:
		n.open[s.element]++
	default:
		// The menu ends with its own end tag, or with that of an element around it.
		n.open[s.element]--
		if n.open[n.menu] == 0 || n.open[s.element] < 0 {
			clear(n.open)
		}
	}
}

// isContainer reports whether an element can be a menu. HTML requires the end
// tag of each of these.
func isContainer(element atom.Atom) bool {
	switch element {
	case atom.Nav, atom.Div, atom.Ul, atom.Ol, atom.Table, atom.Header, atom.Footer, atom.Aside, atom.Section:
		return true
	}
	return false
}

// isMenu knows a menu by HTML's own marks, or by the name that DocBook, Texinfo
// and the usual themes give it. An id counts only without a class, and not on a
// section: generators make the ids of sections from their headings.
func isMenu(s *scanner) bool {
	if s.element == atom.Nav || s.hasWord("role", "navigation") {
		return true
	}
	names, hasClass := s.attribute("class")
	if !hasClass && s.element != atom.Section {
		names, _ = s.attribute("id")
	}
	for name := range bytes.FieldsSeq(names) {
		switch string(name) {
		case "nav", "navbar", "navigation", "navheader", "navfooter", "docnav", "nav-panel", "topnav", "sidenav",
			"breadcrumb", "breadcrumbs", "pagination":
			return true
		}
	}
	return false
}

// isPagerLabel reports whether the whole text of a link, arrows aside, is one
// that leads about the site. The capital tells it from a word in a sentence.
func isPagerLabel(text []byte) bool {
	switch string(bytes.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })) {
	case "Prev", "Previous", "Next", "Up", "Home", "Previous page", "Next page", "Back to top",
		"Skip to content", "Skip to main content", "上一页", "下一页", "上一级", "起始页", "首页":
		return true
	}
	return false
}
