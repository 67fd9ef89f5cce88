package robots

import (
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/link"
)

// A Pattern matches the start of a path with its query. A * in it stands for
// any text, and a final $ for the end.
type Pattern struct {
	length   int
	anchored bool // ends in $
	// The text between the wildcards, in each of the two spellings.
	pieces [2][]string
}

// NewPattern parses a pattern. Any text is one.
func NewPattern(text string) Pattern {
	text = link.Escape(text)
	p := Pattern{length: len(text)}
	text, p.anchored = strings.CutSuffix(text, "$")
	for i, spelling := range spellings(strings.ReplaceAll(text, "$", "%24")) {
		p.pieces[i] = strings.Split(spelling, "*")
	}
	return p
}

// Matches reports whether p matches target, a path with its query.
func (p Pattern) Matches(target string) bool { return p.matchesEither(targetSpellings(target)) }

func (p Pattern) matchesEither(targets [2]string) bool {
	return matches(p.pieces[0], p.anchored, targets[0]) || matches(p.pieces[1], p.anchored, targets[1])
}

func targetSpellings(target string) [2]string {
	return spellings(escapeSpecial.Replace(link.Escape(target)))
}

var (
	escapeSpecial = strings.NewReplacer("*", "%2A", "$", "%24")
	escapeQuery   = strings.NewReplacer(":", "%3A", "/", "%2F")
)

// spellings returns s as it is, and with the delimiters inside its query
// encoded: the RFC counts "?to=https://a" and "?to=https%3A%2F%2Fa" as one.
func spellings(s string) [2]string {
	path, query, ok := strings.Cut(s, "?")
	if !ok {
		return [2]string{s, s}
	}
	return [2]string{s, path + "?" + escapeQuery.Replace(query)}
}

// matches takes each piece at its earliest place, which never has to be undone.
func matches(pieces []string, anchored bool, target string) bool {
	rest, ok := strings.CutPrefix(target, pieces[0])
	for i := 1; ok && i < len(pieces); i++ {
		if anchored && i == len(pieces)-1 {
			return strings.HasSuffix(rest, pieces[i])
		}
		_, rest, ok = strings.Cut(rest, pieces[i])
	}
	return ok && (!anchored || rest == "")
}
