package query

import (
	"cmp"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
)

// A Hit is a page's id and score.
type Hit struct {
	Page  uint32
	Score float32
}

// compareHits is a total order, so that pages of results never overlap.
func compareHits(x, y Hit) int {
	return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.Page, y.Page))
}

// A tally is a query's working memory. Between queries, pages is all zeros.
type tally struct {
	pages   []pageTally
	touched []uint32 // the pages whose score is not zero

	// Buffers for one clause:
	postings       []index.Posting
	matches, spare []match
}

type pageTally struct {
	score   float32
	phrases uint32 // how many of the quoted ones it holds
}

// A match says how often a page holds a clause. Another form of a word counts
// for less than one.
type match struct {
	page           uint32
	count, inTitle float32
}

// merge adds the postings to the matches, each occurrence with the given weight.
// Both are in order of page.
func (t *tally) merge(weight float32) {
	old, merged := t.matches, t.spare[:0]
	for _, p := range t.postings {
		for len(old) > 0 && old[0].page < p.Page {
			merged = append(merged, old[0])
			old = old[1:]
		}
		m := match{p.Page, weight * float32(p.Count), weight * float32(p.InTitle)}
		if len(old) > 0 && old[0].page == p.Page {
			m.count += old[0].count
			m.inTitle += old[0].inTitle
			old = old[1:]
		}
		merged = append(merged, m)
	}
	merged = append(merged, old...)
	t.matches, t.spare = merged, t.matches
}

// score adds the matches of one clause to their pages.
func (t *tally) score(norms []lengthNorm, weight float32, phrases uint32) {
	for _, m := range t.matches {
		page := &t.pages[m.page]
		if page.score == 0 {
			t.touched = append(t.touched, m.page)
		}
		score := m.count / (m.count + norms[m.page].page)
		if m.inTitle > 0 {
			score += titleWeight * m.inTitle / (m.inTitle + norms[m.page].title)
		}
		page.score += weight * score
		page.phrases += phrases
	}
}

// takeBest returns the n best pages that hold the required number of phrases,
// and leaves the tally clear. It gathers up to 2n, keeps the better half, and
// from then on admits only what beats the worst of those.
func (t *tally) takeBest(n int, required uint32) (best []Hit, total int) {
	n = max(min(n, len(t.touched)), 0)
	best = make([]Hit, 0, 2*n+1)
	var floor Hit
	for _, id := range t.touched {
		page := t.pages[id]
		t.pages[id] = pageTally{}
		if page.phrases != required {
			continue
		}
		total++
		if page.score < floor.Score || page.score == floor.Score && id > floor.Page {
			continue
		}
		best = append(best, Hit{id, page.score})
		if len(best) > 2*n {
			slices.SortFunc(best, compareHits)
			best, floor = best[:n], best[n]
		}
	}
	t.touched = t.touched[:0]
	slices.SortFunc(best, compareHits)
	return best[:min(n, len(best))], total
}
