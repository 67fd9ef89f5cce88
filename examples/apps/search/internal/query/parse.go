package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// The limits of a query.
const (
	MaxBytes = 4096
	MaxWords = 256
)

// maxTitled is the most words of a query that are sought as a title.
const maxTitled = 8

// ErrInvalid reports a query or a page of results beyond the limits.
var ErrInvalid = errors.New("bad query")

type clauseKind int

const (
	// single is one word or identifier, in any of its forms. A page needs any one
	// clause to be found.
	single clauseKind = iota
	// quoted is a phrase that every page found must hold.
	quoted
	// touching is two words typed with no space between them, as in pg_hba.conf
	// or in Chinese. A page that has them side by side scores more.
	touching
	// titled is a whole query from which fillers were dropped. They are part of
	// a name, as in "create table as", where a title has just those words in a row.
	titled
)

type clause struct {
	kind   clauseKind
	terms  []words.Term
	times  int    // in the query
	typed  string // for a phrase, as it was written
	filler bool
}

func sameWord(a, b words.Term) bool { return a.Word == b.Word }

var (
	// straighten also drops the soft hyphen, as the text of pages does.
	straighten  = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "＂", `"`, "\u00ad", "")
	contraction = regexp.MustCompile(`(?i)(\pL)['’](s|re|ll|ve|d|m)\b`)
)

// A parser gathers the clauses of a query, each once.
type parser struct {
	splitter    words.Splitter
	identifiers bool // the index has them
	clauses     []clause
	words       int
}

// parse has no syntax errors: a quote that is never closed is punctuation.
func (p parser) parse(query string) ([]clause, error) {
	query = straighten.Replace(norm.NFC.String(query))
	parts := strings.Split(query, `"`)
	for i, part := range parts {
		if i%2 == 1 && i < len(parts)-1 {
			p.addPhrase(strings.Join(strings.Fields(part), " "))
			continue
		}
		if strings.ContainsAny(part, "'’") {
			part = contraction.ReplaceAllString(part, "$1")
		}
		for field := range strings.FieldsSeq(part) {
			p.addField(field)
		}
	}
	if p.words > MaxWords {
		return nil, fmt.Errorf("%w: it has more than %d words", ErrInvalid, MaxWords)
	}
	// Fillers count only in a query that has nothing else.
	kept := slices.DeleteFunc(slices.Clone(p.clauses), func(c clause) bool { return c.filler })
	if len(kept) == 0 || len(kept) == len(p.clauses) {
		return p.clauses, nil
	}
	if p.words <= maxTitled {
		kept = append(kept, clause{kind: titled, terms: p.splitter.Phrase(query), times: 1})
	}
	return kept, nil
}

func (p *parser) add(c clause) {
	i := slices.IndexFunc(p.clauses, func(old clause) bool {
		return old.kind == c.kind && old.filler == c.filler && slices.EqualFunc(old.terms, c.terms, sameWord)
	})
	if i < 0 {
		i = len(p.clauses)
		p.clauses = append(p.clauses, c)
	}
	p.clauses[i].times++
}

func (p *parser) addPhrase(text string) {
	phrase := p.splitter.Phrase(text)
	p.words += len(phrase)
	if len(phrase) > 0 {
		p.add(clause{kind: quoted, terms: phrase, typed: text})
	}
}

// addField takes text that has no space in it.
func (p *parser) addField(field string) {
	phrase := p.splitter.Phrase(field)
	p.words += len(phrase)
	if p.words > MaxWords {
		return
	}
	// In capitals, as in CREATE TABLE AS, a filler is a keyword.
	isFiller := func(t words.Term) bool {
		upper := strings.ToUpper(t.Word)
		isKeyword := len(upper) > 1 && upper != t.Word && field == upper
		return words.IsFiller(t.Word) && !isKeyword
	}
	typed := strings.TrimFunc(field, words.IsSeparator)
	for i, term := range phrase {
		p.add(clause{kind: single, terms: phrase[i : i+1], filler: isFiller(term)})
		if i > 0 {
			// With a Chinese filler a word is only part of a sentence, but built-in
			// is a word of its own.
			before := phrase[i-1]
			filler := isFiller(before) && isFiller(term) || isLooseFiller(before) || isLooseFiller(term)
			p.add(clause{kind: touching, terms: phrase[i-1 : i+1], typed: typed, filler: filler})
		}
	}
	for term := range p.splitter.Terms(field) {
		if p.identifiers && term.IsIdentifier() {
			p.add(clause{kind: single, terms: []words.Term{term}})
		}
	}
}

// isLooseFiller reports whether t is a Chinese filler of several characters. One
// character may instead be half of a word that the list lacks.
func isLooseFiller(t words.Term) bool { return t.Width > 1 && words.IsFiller(t.Word) }
