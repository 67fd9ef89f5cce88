package query

import (
	"math"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// A clause that a page holds f times adds to its score
//
//	idf * f * (k1 + 1) / (f + k1 * (1 - b + b * length / mean length))
//
// as in Robertson and Zaragoza, "The Probabilistic Relevance Framework: BM25
// and Beyond" (2009), and then titleWeight times the same for its title alone.
// The forms of a word share one idf, and each time that a page has a form other
// than the one typed adds otherFormWeight to f.
const (
	k1              = 1.2
	b               = 0.75
	titleWeight     = 0.5
	touchingWeight  = 0.5
	otherFormWeight = 0.7
)

// A lengthNorm is the part of the divisor that depends only on the page.
type lengthNorm struct{ page, title float32 }

func lengthNorms(x *index.Index) []lengthNorm {
	var total, titleTotal float64
	for id := range uint32(x.Len()) {
		if _, length, titleLength := x.Page(id); x.IsListed(id) {
			total += float64(length)
			titleTotal += float64(titleLength)
		}
	}
	of := func(length uint32, total float64) float32 {
		return float32(k1 * (1 - b + b*float64(length)*float64(x.Listed())/max(total, 1)))
	}
	norms := make([]lengthNorm, x.Len())
	for id := range norms {
		_, length, titleLength := x.Page(uint32(id))
		norms[id] = lengthNorm{of(length, total), of(titleLength, titleTotal)}
	}
	return norms
}

func (e *Engine) idfOf(pages int) float64 {
	return math.Log(1 + (float64(e.Index.Listed()-pages)+0.5)/(float64(pages)+0.5))
}

// idf estimates that of a word from its commonest form, and reads no postings.
func (e *Engine) idf(forms []string) float64 {
	pages := 0
	for _, form := range forms {
		pages = max(pages, e.Index.PagesWith(form))
	}
	return e.idfOf(pages)
}

// weight returns the idf of a clause that so many pages hold.
func (e *Engine) weight(c clause, pages int) (idf float64) {
	switch c.kind {
	case single:
		return e.idfOf(pages)
	case touching, titled:
		return touchingWeight * e.idfOf(pages)
	}
	for _, term := range c.terms {
		idf += e.idf(e.formsOf(c.kind, term.Word))
	}
	return idf
}

// rank scores a clause at a time, and every page that holds it.
func (e *Engine) rank(clauses []clause, n int) (hits []Hit, total int, err error) {
	t := e.tallies.Get().(*tally)
	var required uint32
	for _, c := range clauses {
		if err := e.findMatches(t, c); err != nil {
			return nil, 0, err
		}
		var phrases uint32
		if c.kind == quoted {
			phrases = 1
		}
		required += phrases
		t.score(e.norms, float32(float64(c.times)*e.weight(c, len(t.matches))*(k1+1)), phrases)
	}
	hits, total = t.takeBest(n, required)
	e.tallies.Put(t)
	return hits, total, nil
}

// findMatches sets t.matches to those of one clause.
func (e *Engine) findMatches(t *tally, c clause) (err error) {
	t.matches = t.matches[:0]
	if len(c.terms) > 1 {
		t.postings, err = e.Index.AppendPhrase(t.postings[:0], c.terms)
		if c.kind == titled {
			t.postings = slices.DeleteFunc(t.postings, func(p index.Posting) bool { return p.InTitle == 0 })
		}
		t.merge(1)
		return err
	}
	typed := c.terms[0].Word
	for _, form := range e.formsOf(c.kind, typed) {
		t.postings, err = e.Index.AppendPostings(t.postings[:0], form)
		if err != nil {
			return err
		}
		if words.SameForm(form, typed) {
			t.merge(1)
		} else {
			t.merge(otherFormWeight)
		}
	}
	return nil
}
