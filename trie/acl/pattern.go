package acl

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// maxPattern also bounds the depth to which a check recurses.
const maxPattern = 8192

type pattern struct {
	method   string // empty for any
	segments []segment
	below    bool // a star follows the segments
	shape    shape
}

// A shape has a byte for each segment of a pattern, and one for how it ends. Of two
// patterns that cover spellings of one path, the more specific has the lesser shape.
// A final slash does not count, so "/a/{x}" and "/A/{y}/" are level.
type shape string

const (
	shapeEnd = iota
	shapeText
	shapeWild
	shapeStar
)

// isText reports whether the pattern spells out segment i of the paths that it matches.
func (s shape) isText(i int) bool { return i < len(s) && s[i] == shapeText }

type segment struct {
	text string // decoded
	wild bool
}

// parsePattern is strict, because a deny rule that silently never matches is a hole.
func parsePattern(s string) (p pattern, err error) {
	if len(s) > maxPattern {
		return p, fmt.Errorf("longer than %d bytes", maxPattern)
	}
	path := s
	if i := strings.IndexAny(s, " \t"); i > 0 && !rooted(s) {
		p.method, path = s[:i], strings.TrimLeft(s[i:], " \t")
		if p.method[0] < 'A' || strings.Trim(p.method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
			return p, errors.New("the method must be one word in capitals, such as GET")
		}
	}
	switch {
	case !rooted(path):
		return p, errors.New("the path must start with /")
	case strings.ContainsAny(path, "?#"):
		return p, errors.New("rules judge the path alone, without ? or #")
	case strings.ContainsFunc(path, invisible):
		return p, errors.New("white space and invisible characters in a path must be escaped, as in %20")
	}
	path, p.below = strings.CutSuffix(path, "/*")
	for path != "" {
		var text string
		text, path = cutSegment(path)
		if text == "" && (path != "" || p.below) {
			return p, errors.New("a doubled slash never matches")
		}
		seg, err := parseSegment(text)
		if err != nil {
			return p, err
		}
		p.segments = append(p.segments, seg)
	}
	p.shape = shapeOf(p)
	return p, nil
}

func shapeOf(p pattern) shape {
	var s []byte
	for _, seg := range p.segments {
		switch {
		case seg.wild:
			s = append(s, shapeWild)
		case seg.text != "":
			s = append(s, shapeText)
		}
	}
	if p.below {
		return shape(append(s, shapeStar))
	}
	return shape(append(s, shapeEnd))
}

// canonical returns p in the spelling that it shares with all that servers treat alike.
func (p pattern) canonical() pattern {
	written := p.segments
	p.segments = nil
	for _, seg := range written {
		if seg.wild || seg.text != "" { // not the empty one after a final slash
			seg.text = string(appendCanonical(nil, seg.text))
			p.segments = append(p.segments, seg)
		}
	}
	return p
}

func invisible(r rune) bool {
	return r <= ' ' || r > '~' && unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf)
}

func parseSegment(text string) (segment, error) {
	if strings.Contains(text, "*") {
		return segment{}, errors.New("* must be the whole of the last segment")
	}
	if strings.ContainsAny(text, "{}") {
		if len(text) < 3 || text[0] != '{' || text[len(text)-1] != '}' || strings.ContainsFunc(text[1:len(text)-1], notInName) {
			return segment{}, errors.New("a wildcard must be a whole segment with a plain name, such as {id}")
		}
		return segment{wild: true}, nil
	}
	text, err := url.PathUnescape(text)
	switch {
	case err != nil:
		return segment{}, err
	case hasDotSegment(text):
		return segment{}, errors.New("a dot segment never matches")
	case strings.Contains(text, "/"):
		return segment{}, errors.New("an escaped slash never matches")
	}
	return segment{text: text}, nil
}

func notInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}
