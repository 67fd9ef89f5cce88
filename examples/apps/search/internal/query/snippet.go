package query

import (
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
	"github.com/marrow/marrow/trie/ahocorasick"
)

const (
	snippetSize = 240 // bytes, as are the next two
	leadIn      = 48  // shown before the first match
	wordSlack   = 24  // how far a cut moves to fall between words
	ellipsis    = "…"
)

// Marked is text in pieces, some of which match the query.
type Marked []Piece

// A Piece is plain text, never markup.
type Piece struct {
	Text  string
	Match bool
}

func (m Marked) String() string {
	var s strings.Builder
	for _, piece := range m {
		s.WriteString(piece.Text)
	}
	return s.String()
}

// MarshalText makes m a plain string in JSON.
func (m Marked) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// spaced moves no offset. An underscore ends a word in the index, but not for
// the matcher.
func spaced(text string) string { return strings.ReplaceAll(text, "_", " ") }

// A marker finds all of a query's words and phrases in one pass over a text.
type marker struct {
	matcher *ahocorasick.Matcher
	// The patterns for the forms of one word, or the spellings of one phrase, are
	// a group, and have one weight.
	groups  []int     // by pattern
	weights []float64 // by group
}

func newMarker(clauses []clause, formsOf func(clauseKind, string) []string, idf func(forms []string) float64) (m marker, err error) {
	var patterns []string
	added := map[string]bool{}
	addGroup := func(weight float64, list ...string) {
		for _, pattern := range list {
			pattern = spaced(pattern)
			if !added[pattern] {
				added[pattern] = true
				patterns = append(patterns, pattern)
				m.groups = append(m.groups, len(m.weights))
			}
		}
		m.weights = append(m.weights, weight)
	}
	for _, c := range clauses {
		if c.kind == titled { // its other words are clauses too, and fillers are not marked
			continue
		}
		var list []string
		sum := 0.0
		for _, term := range c.terms {
			forms := formsOf(c.kind, term.Word)
			list = append(list, term.Word)
			sum += idf(forms)
			// A filler is marked only as part of its phrase.
			if len(c.terms) == 1 || !words.IsFiller(term.Word) {
				addGroup(idf(forms), forms...)
			}
		}
		// The words together outweigh the words apart, however common they are.
		if len(list) > 1 {
			addGroup(2*sum+1, strings.Join(list, " "), strings.Join(list, ""), strings.ToValidUTF8(c.typed, " "))
		}
	}
	m.matcher, err = ahocorasick.New(patterns, ahocorasick.Options{IgnoreCase: true, WholeWords: true})
	return m, err
}

// snippet is an excerpt of the text. Most pages open with their title, which
// stands above the snippet already.
func (m marker) snippet(title, text string) Marked {
	if rest, ok := strings.CutPrefix(text, title+" "); ok && len(rest) > snippetSize {
		text = rest
	}
	return m.excerpt(text)
}

// excerpt returns the best stretch of text, cut between characters.
func (m marker) excerpt(text string) (out Marked) {
	from, to := 0, len(text)
	if len(text) > snippetSize {
		first := m.bestWindow(text)
		from = max(0, min(first-leadIn, len(text)-snippetSize))
		from = min(cutAfter(text, from), first)
		if from > 0 && from+snippetSize < len(text) {
			from += sentenceStart(text[from:first])
		}
		to = cutBefore(text, min(from+snippetSize, len(text)))
	}
	if from > 0 {
		out = append(out, Piece{Text: ellipsis + " "})
	}
	// Matching a little past the cuts keeps half a word from counting as one.
	outer := max(0, from-utf8.UTFMax)
	at := from
	for match := range m.matcher.Matches(spaced(text[outer:min(len(text), to+snippetSize)])) {
		start, end := max(outer+match.Start, at), min(outer+match.End, to)
		if start >= end || outer+match.Start < from {
			continue
		}
		out = appendPiece(out, text[at:start], false)
		out = appendPiece(out, text[start:end], true)
		at = end
	}
	out = appendPiece(out, text[at:to], false)
	if to < len(text) {
		out = append(out, Piece{Text: " " + ellipsis})
	}
	return out
}

func appendPiece(m Marked, text string, match bool) Marked {
	if last := len(m) - 1; last >= 0 && m[last].Match == match {
		m[last].Text += text
	} else if text != "" {
		m = append(m, Piece{strings.Clone(text), match}) // or it would pin the whole page
	}
	return m
}

// bestWindow returns where the first of the heaviest stretches starts. Each
// group counts once in a stretch, so that it pays to show several.
func (m marker) bestWindow(text string) (start int) {
	var (
		window       []ahocorasick.Match
		counts       = make([]int, len(m.weights))
		weight, best float64
		worth        float64 // of the text around judgedAt
		judgedAt     = -leadIn
	)
	for match := range m.matcher.Matches(spaced(text)) {
		for len(window) > 0 && match.End-window[0].Start > snippetSize-leadIn-wordSlack {
			oldest := m.groups[window[0].Pattern]
			counts[oldest]--
			if counts[oldest] == 0 {
				weight -= m.weights[oldest]
			}
			window = window[1:]
		}
		window = append(window, match)
		group := m.groups[match.Pattern]
		counts[group]++
		if counts[group] == 1 {
			weight += m.weights[group]
		}
		if weight < best {
			continue
		}
		if at := window[0].Start; at >= judgedAt+leadIn {
			judgedAt, worth = at, proseWorth(text[max(0, at-leadIn):min(len(text), at+snippetSize-leadIn)])
		}
		if weight*worth > best*(1+1e-9) { // more than rounding
			start, best = window[0].Start, weight*worth
		}
	}
	return start
}

// proseWorth marks down menus and tables of contents, which it knows by how
// many of their words start with a capital or a digit.
func proseWorth(text string) float64 {
	headings := 0
	for i := 1; i < len(text); i++ {
		if c := text[i]; text[i-1] == ' ' && ('A' <= c && c <= 'Z' || '0' <= c && c <= '9') {
			headings++
		}
	}
	if headings > len(text)/24 { // about one word in four
		return 0.4
	}
	return 1
}

// sentenceStart returns where the last sentence of text starts, or 0.
func sentenceStart(text string) (start int) {
	for _, stop := range [...]string{". ", "。"} {
		if i := strings.LastIndex(text, stop); i >= 0 {
			start = max(start, i+len(stop))
		}
	}
	return start
}

// cutAfter returns the start of a word soon after i, or else of a character.
func cutAfter(text string, i int) int {
	if i == 0 {
		return 0
	}
	if space := strings.IndexByte(text[i-1:i+wordSlack], ' '); space >= 0 {
		return i + space
	}
	for !utf8.RuneStart(text[i]) {
		i++
	}
	return i
}

// cutBefore returns the end of a word soon before i, or else of a character.
func cutBefore(text string, i int) int {
	if i == len(text) {
		return i
	}
	if space := strings.LastIndexByte(text[i-wordSlack:i+1], ' '); space >= 0 {
		return i - wordSlack + space
	}
	for !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
