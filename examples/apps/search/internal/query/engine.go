// Package query ranks the pages of an index by BM25, cuts snippets, and
// completes and corrects queries.
package query

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/marrow/marrow/examples/apps/search/internal/extract"
	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
	"github.com/marrow/marrow/trie"
)

// MaxPerPage is the most results that one search returns.
const MaxPerPage = 10_000

// An Engine answers queries from one index. It is safe for concurrent use.
type Engine struct {
	Index *index.Index

	pages   *store.Reader
	norms   []lengthNorm
	tallies sync.Pool
	offered func() *trie.Tree[int] // built when it is first needed
}

// Open opens the index in dir.
func Open(dir string) (*Engine, error) {
	x, err := index.Open(dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{Index: x, pages: store.NewReader(snapshot.Dir(dir, x.Snapshot())), norms: lengthNorms(x)}
	e.tallies.New = func() any { return &tally{pages: make([]pageTally, x.Len())} }
	e.offered = sync.OnceValue(func() *trie.Tree[int] { return commonestWords(x) })
	return e, nil
}

// Warm loads what only some queries need, so that none of them waits for it.
func (e *Engine) Warm() error {
	e.offered()
	_, err := e.Index.Splitter()
	return err
}

// Close closes the engine's files.
func (e *Engine) Close() error { return errors.Join(e.Index.Close(), e.pages.Close()) }

// An Answer is one page of results, and what the reader should know of the query.
type Answer struct {
	Total   int      `json:"total"`
	Results []Result `json:"results"`
	// Missing lists the words that no page has in any form. Suggestion is the
	// query with near words in their place, or empty if there are none.
	Missing    []string `json:"missing,omitempty"`
	Suggestion string   `json:"suggestion,omitempty"`
	// NoWords says that the query has nothing that is searched for.
	NoWords bool `json:"no_words,omitempty"`
}

// A Result is a page that was found.
type Result struct {
	Rank    int     `json:"rank"` // from 1
	Score   float32 `json:"score"`
	URL     string  `json:"url"`
	Title   Marked  `json:"title"`
	Snippet Marked  `json:"snippet"`
}

// Search returns one page of the results, counted from 1.
func (e *Engine) Search(query string, page, perPage int) (Answer, error) {
	if page < 1 {
		return Answer{}, fmt.Errorf("%w: pages count from 1", ErrInvalid)
	}
	if perPage < 1 || perPage > MaxPerPage {
		return Answer{}, fmt.Errorf("%w: a page holds 1 to %d results", ErrInvalid, MaxPerPage)
	}
	clauses, err := e.parse(query)
	if err != nil {
		return Answer{}, err
	}
	skip := min(page-1, e.Index.Len()/perPage+1) * perPage
	hits, total, err := e.rank(clauses, skip+perPage)
	if err != nil {
		return Answer{}, err
	}
	results, err := e.describe(clauses, hits[min(skip, len(hits)):], skip+1)
	if err != nil {
		return Answer{}, err
	}
	missing := e.missing(clauses)
	return Answer{total, results, missing, e.suggest(query, missing), len(clauses) == 0}, nil
}

// describe reads the pages of hits. That takes longer than ranking them, so
// every core helps.
func (e *Engine) describe(clauses []clause, hits []Hit, firstRank int) ([]Result, error) {
	m, err := newMarker(clauses, e.formsOf, e.idf)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(hits))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, hit := range hits {
		group.Go(func() error {
			at, _, _ := e.Index.Page(hit.Page)
			page, err := e.pages.Page(hit.Page, at)
			if err != nil {
				return err
			}
			doc := extract.Text(page)
			results[i] = Result{firstRank + i, hit.Score, page.URL, m.excerpt(doc.Title), m.snippet(doc.Title, doc.Text)}
			return nil
		})
	}
	return results, group.Wait()
}

// Rank returns the ids of the n best pages and the total, and reads no page.
func (e *Engine) Rank(query string, n int) (hits []Hit, total int, err error) {
	clauses, err := e.parse(query)
	if err != nil {
		return nil, 0, err
	}
	return e.rank(clauses, n)
}

func (e *Engine) parse(query string) ([]clause, error) {
	if len(query) > MaxBytes {
		return nil, fmt.Errorf("%w: it is longer than %d bytes", ErrInvalid, MaxBytes)
	}
	splitter, err := e.splitterFor(query)
	if err != nil {
		return nil, err
	}
	return parser{splitter: splitter, identifiers: e.Index.HasCompounds()}.parse(query)
}

// splitterFor loads the word list only for a query that needs it.
func (e *Engine) splitterFor(query string) (words.Splitter, error) {
	if !strings.ContainsFunc(query, words.IsCJK) {
		return words.Splitter{}, nil
	}
	return e.Index.Splitter()
}

// formsOf returns the words of the index that stand for a word of a clause. In a
// phrase, endings count.
func (e *Engine) formsOf(kind clauseKind, word string) []string {
	if kind == single {
		return e.Index.Forms(word)
	}
	return e.Index.Spellings(word)
}
