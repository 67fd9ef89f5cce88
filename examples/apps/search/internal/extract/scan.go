// Package extract turns a page as it was served into its title, its text, its
// links, and what it tells search engines about itself.
package extract

import (
	"bytes"
	"io"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// A scanner walks the tags and the text of a page, and notes its declarations
// on the way. It builds no tree, so its memory does not grow with the page.
type scanner struct {
	page    store.Page
	charset string
	tokens  *html.Tokenizer
	declarations

	// The present token:
	kind       html.TokenType
	element    atom.Atom
	attributes []attribute
	unread     bool // more attributes are still in the tokenizer
}

type attribute struct{ name, value []byte }

// newScanner decodes the page by its byte order mark, its Content-Type or its
// first 1,024 bytes, as the HTML standard asks.
func newScanner(page store.Page) *scanner {
	var r io.Reader = bytes.NewReader(page.Body)
	encoding, name, _ := charset.DetermineEncoding(page.Body, page.ContentType)
	if name != "utf-8" {
		r = encoding.NewDecoder().Reader(r)
	}
	s := &scanner{page: page, charset: name, tokens: html.NewTokenizer(r)}
	s.noteHeader(page.Header)
	return s
}

// next moves to the next tag or text, and reports false at the end.
func (s *scanner) next() bool {
	for {
		s.kind = s.tokens.Next()
		switch s.kind {
		case html.ErrorToken:
			return false
		case html.TextToken:
			return true
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			s.readTag()
			s.noteTag()
			return true
		}
	}
}

func (s *scanner) readTag() {
	name, hasAttributes := s.tokens.TagName()
	s.element, s.attributes, s.unread = atom.Lookup(name), s.attributes[:0], hasAttributes
	// A crawler runs no scripts, so it reads what noscript holds. And XHTML's
	// <script/> is closed: it must not swallow the rest of the page.
	if s.kind == html.SelfClosingTagToken || s.element == atom.Noscript {
		s.tokens.NextIsNotRawText()
	}
}

// attribute returns a value of the present tag, which is valid until the next.
func (s *scanner) attribute(name string) (value []byte, ok bool) {
	for s.unread {
		var a attribute
		a.name, a.value, s.unread = s.tokens.TagAttr()
		s.attributes = append(s.attributes, a)
	}
	for _, a := range s.attributes {
		if string(a.name) == name {
			return a.value, true
		}
	}
	return nil, false
}

// hasWord reports whether an attribute that is a list, such as rel, holds word.
func (s *scanner) hasWord(name, word string) bool {
	list, _ := s.attribute(name)
	for item := range bytes.FieldsSeq(list) {
		if bytes.EqualFold(item, []byte(word)) {
			return true
		}
	}
	return false
}
