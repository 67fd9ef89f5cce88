package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/query"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// buildProgram builds search itself into dir, so that its memory is measured
// as its users would see it.
func buildProgram(dir, limit string) (engine, error) {
	program := filepath.Join(dir, "search.exe") // Windows needs the suffix
	build := exec.Command("go", "build", "-o", program, "github.com/marrow/marrow/examples/apps/search")
	if output, err := build.CombinedOutput(); err != nil {
		return engine{}, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return engine{
		name:    "search",
		indexer: func(dir string) *exec.Cmd { return exec.Command(program, "index", "-data", dir, "-memory", limit) },
		open: func(dir string) (searcher, error) {
			e, err := query.Open(dir)
			return ourSearcher{e, dir}, err
		},
	}, nil
}

type ourSearcher struct {
	*query.Engine
	dir string
}

func (s ourSearcher) top(text string, phrase bool) (total int, err error) {
	if phrase {
		text = `"` + text + `"`
	}
	_, total, err = s.Rank(text, 10)
	return total, err
}

// isLiteral reports whether a word finds only itself, as every word does in the
// peer, which is spared the cost of stemming.
func (s ourSearcher) isLiteral(word string) bool {
	isOther := func(form string) bool { return form != word }
	return !words.IsFiller(word) && !slices.ContainsFunc(s.Index.Forms(word), isOther)
}

func (s ourSearcher) size() (int64, error) {
	info, err := os.Stat(index.Path(s.dir))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// withSnippets also reads the ten pages, and marks their titles and snippets.
type withSnippets struct{ ourSearcher }

func (s withSnippets) top(text string, _ bool) (total int, err error) {
	answer, err := s.Search(text, 1, 10)
	return answer.Total, err
}
