//go:build bleve

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/analyzer/custom"
	"github.com/blevesearch/bleve/v2/analysis/token/lowercase"
	"github.com/blevesearch/bleve/v2/analysis/tokenizer/letter"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/index/scorch/mergeplan"
	"github.com/blevesearch/bleve/v2/mapping"
	"github.com/blevesearch/bleve/v2/search/query"
	"golang.org/x/sync/errgroup"

	"github.com/marrow/marrow/examples/apps/search/internal/extract"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

const batchSize = 1000

func peers() []engine {
	return []engine{{
		name:    "bleve",
		indexer: func(dir string) *exec.Cmd { return exec.Command(os.Args[0], "-index-with-peer", dir) },
		open:    openBleve,
	}}
}

func blevePath(dir string) string { return filepath.Join(dir, "bleve") }

// leanMapping asks of bleve no more than the job needs: one field with
// positions, split at non-letters and lowered, and nothing stored.
func leanMapping() (mapping.IndexMapping, error) {
	field := bleve.NewTextFieldMapping()
	field.Store, field.IncludeInAll, field.DocValues = false, false, false
	m := bleve.NewIndexMapping()
	m.DefaultMapping = bleve.NewDocumentStaticMapping()
	m.DefaultMapping.AddFieldMappingsAt("text", field)
	m.DefaultMapping.AddSubDocumentMapping("_all", bleve.NewDocumentDisabledMapping())
	m.DefaultField, m.DefaultAnalyzer, m.ScoringModel = "text", "plain", "bm25"
	return m, m.AddCustomAnalyzer("plain", map[string]any{
		"type": custom.Name, "tokenizer": letter.Name, "token_filters": []string{lowercase.Name},
	})
}

// indexWithPeer reads the same files through the same extraction, in batches
// and on every core.
func indexWithPeer(dir string) error {
	m, err := leanMapping()
	if err != nil {
		return err
	}
	x, err := bleve.New(blevePath(dir), m)
	if err != nil {
		return err
	}
	pages := store.NewReader(dir)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var rows []store.Row
	flush := func() {
		batch := rows
		rows = nil
		group.Go(func() error { return addBatch(x, pages, batch) })
	}
	for row, rowErr := range store.Rows(dir) {
		if rowErr != nil {
			err = rowErr
			break
		}
		rows = append(rows, row)
		if len(rows) == batchSize {
			flush()
		}
	}
	flush()
	return errors.Join(err, group.Wait(), x.Close(), pages.Close())
}

func addBatch(x bleve.Index, pages *store.Reader, rows []store.Row) error {
	batch := x.NewBatch()
	for _, row := range rows {
		page, err := pages.Page(row.ID, row.Location)
		if err != nil {
			return err
		}
		doc := extract.Text(page)
		// As two values of one field, so that no phrase spans them.
		if err := batch.Index(strconv.Itoa(int(row.ID)), map[string][]string{"text": {doc.Title, doc.Text}}); err != nil {
			return err
		}
	}
	return x.Batch(batch)
}

type bleveSearcher struct {
	bleve.Index
	segments *scorch.Scorch
}

// openBleve first merges the index into one segment, off the clock, so that it
// is as small and as quick to search as it gets.
func openBleve(dir string) (searcher, error) {
	x, err := bleve.Open(blevePath(dir))
	if err != nil {
		return nil, err
	}
	inner, err := x.Advanced()
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	s := bleveSearcher{x, inner.(*scorch.Scorch)}
	for s.stat("TotFileSegmentsAtRoot") > 1 {
		if err := s.segments.ForceMerge(context.Background(), &mergeplan.SingleSegmentMergePlanOptions); err != nil {
			return nil, errors.Join(err, x.Close())
		}
	}
	return s, nil
}

func (s bleveSearcher) stat(name string) uint64 { return s.segments.StatsMap()[name].(uint64) }

// size leaves out the old segments that are yet to be deleted.
func (s bleveSearcher) size() (int64, error) {
	return int64(s.stat("num_bytes_used_disk_by_root")), nil
}

func (s bleveSearcher) top(words string, phrase bool) (int, error) {
	var q query.Query = bleve.NewMatchQuery(words)
	if phrase {
		q = bleve.NewMatchPhraseQuery(words)
	}
	result, err := s.Search(bleve.NewSearchRequest(q))
	if err != nil {
		return 0, err
	}
	return int(result.Total), nil
}
