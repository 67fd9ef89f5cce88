package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
	"github.com/marrow/marrow/trie/ahocorasick"
)

// maxCorrected bounds the words of one query for which a near one is sought.
const maxCorrected = 8

// missing returns the words of the clauses that no page has. An identifier
// speaks for its parts.
func (e *Engine) missing(clauses []clause) (list []string) {
	for _, c := range clauses {
		for _, term := range c.terms {
			if (c.kind == single || c.kind == quoted) && !slices.Contains(list, term.Word) && len(e.formsOf(c.kind, term.Word)) == 0 {
				list = append(list, term.Word)
			}
		}
	}
	parts := map[string]bool{}
	for _, word := range list {
		for part := range strings.SplitSeq(word, "_") {
			parts[part] = parts[part] || part != word
		}
	}
	return slices.DeleteFunc(list, func(word string) bool { return parts[word] })
}

// suggest returns the query with the nearest words in place of the missing ones,
// or "" if that changes nothing.
func (e *Engine) suggest(query string, missing []string) string {
	var wrong, right []string
	for _, word := range missing[:min(len(missing), maxCorrected)] {
		if near := e.nearest(word); near != "" {
			wrong, right = append(wrong, word), append(right, near)
		}
	}
	if len(wrong) == 0 {
		return ""
	}
	matcher, err := ahocorasick.New(wrong, ahocorasick.Options{IgnoreCase: true, WholeWords: true})
	if err != nil {
		return ""
	}
	query = norm.NFC.String(query)
	corrected := matcher.Replace(query, func(m ahocorasick.Match) string { return right[m.Pattern] })
	if corrected == query {
		return ""
	}
	return corrected
}

// nearest returns the commonest of the words that are the fewest edits away, or
// "". Almost anything is near a short word or a number, so those get no guess.
func (e *Engine) nearest(word string) (best string) {
	word = words.Plain(word)
	if !strings.ContainsFunc(word, unicode.IsLetter) {
		return ""
	}
	most := 0
	maxEdits := min(utf8.RuneCountInString(word)/3, 2)
	for edits := 1; edits <= maxEdits && best == ""; edits++ {
		for near, pages := range e.offered().Fuzzy(word, edits) {
			if pages > most {
				best, most = near, pages
			}
		}
	}
	return best
}
