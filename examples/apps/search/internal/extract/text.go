package extract

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// A Document is what a page says. Its title and text are valid UTF-8 in composed
// form (NFC), on one line, with single spaces and no control characters.
type Document struct {
	Meta
	Title string
	// Text is what a reader sees, less the navigation and the options of forms.
	Text string
}

// Text reads a page for its words.
func Text(page store.Page) Document {
	var (
		title     line
		text      = line{data: make([]byte, 0, len(page.Body))}
		at        position
		nav       navigation
		linkStart int // in text
	)
	s := newScanner(page)
	for s.next() {
		if s.kind == html.TextToken {
			if at.raw == atom.Title && at.svg == 0 && len(title.data) == 0 {
				title.add(s.tokens.Text())
			} else if at.visible() && !nav.isOpen() {
				text.add(s.tokens.Text())
			}
			at.afterLink = false
			continue
		}
		// Links that touch are a menu, not one word.
		text.gap = text.gap || !inline(s.element) || s.element == atom.A && at.afterLink
		if s.element == atom.A {
			if s.kind == html.EndTagToken && at.inLink && (at.inMargin() || isPagerLabel(text.data[linkStart:])) {
				text.data, text.gap = text.data[:linkStart], true
			}
			linkStart = len(text.data)
		}
		at.pass(s.element, s.kind)
		nav.pass(s)
	}
	return Document{s.meta(), title.String(), text.String()}
}

// A position says which elements are open, as far as that matters to the text.
type position struct {
	raw               atom.Atom // an element that holds only text, none of it shown
	option            bool
	template, svg     int
	margin, content   int // header and footer; main, article and section
	inLink, afterLink bool
}

func (p *position) visible() bool { return p.raw == 0 && !p.option && p.template == 0 }

// inMargin reports whether this is the site's header or footer, where links are
// navigation, and not that of an article.
func (p *position) inMargin() bool { return p.margin > 0 && p.content == 0 }

func (p *position) pass(element atom.Atom, kind html.TokenType) {
	opens := kind == html.StartTagToken
	p.raw, p.afterLink = 0, element == atom.A && kind == html.EndTagToken
	if !inline(element) { // an option needs no end tag
		p.option = opens && element == atom.Option
	}
	switch element {
	case atom.A:
		p.inLink = opens
	case atom.Script, atom.Style, atom.Title, atom.Iframe, atom.Noembed, atom.Noframes:
		if opens {
			p.raw = element
		}
	case atom.Template:
		p.template = nest(p.template, kind)
	case atom.Header, atom.Footer:
		p.margin = nest(p.margin, kind)
		p.inLink = false // one that was never closed must not take the page's text with it
	case atom.Main, atom.Article, atom.Section:
		p.content = nest(p.content, kind)
	case atom.Svg:
		p.svg = nest(p.svg, kind)
	}
}

func nest(depth int, kind html.TokenType) int {
	switch kind {
	case html.StartTagToken:
		return depth + 1
	case html.EndTagToken:
		return max(depth-1, 0)
	}
	return depth
}

// inline reports whether an element can stand inside a word.
func inline(element atom.Atom) bool {
	switch element {
	case atom.A, atom.Abbr, atom.Acronym, atom.B, atom.Bdi, atom.Bdo, atom.Big, atom.Cite, atom.Code,
		atom.Data, atom.Del, atom.Dfn, atom.Em, atom.Font, atom.I, atom.Ins, atom.Kbd, atom.Mark,
		atom.Nobr, atom.S, atom.Samp, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Sub,
		atom.Time, atom.Tt, atom.U, atom.Var, atom.Wbr:
		return true
	}
	return false
}

// A line gathers text, and writes one space for each gap between two pieces.
type line struct {
	data []byte
	gap  bool
}

func (l *line) String() string { return norm.NFC.String(string(l.data)) }

func (l *line) add(text []byte) {
	for len(text) > 0 {
		if n := plainPrefix(text); n > 0 {
			l.space()
			l.data = append(l.data, text[:n]...)
			text = text[n:]
			continue
		}
		r, n := utf8.DecodeRune(text)
		text = text[n:]
		switch {
		case r == '\u00ad' || r == '\u2060' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r):
			// These only guide the layout, and are not seen.
		case unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u200b': // the zero-width space
			l.gap = true
		default:
			l.space()
			l.data = utf8.AppendRune(l.data, r)
		}
	}
}

func (l *line) space() {
	if l.gap && len(l.data) > 0 {
		l.data = append(l.data, ' ')
	}
	l.gap = false
}

// plainPrefix returns how much of text needs no cleaning: printable ASCII,
// with single spaces inside it.
func plainPrefix(text []byte) (n int) {
	for i, c := range text {
		if '!' <= c && c <= '~' {
			n = i + 1
		} else if c != ' ' || n != i || i == 0 {
			break
		}
	}
	return n
}
