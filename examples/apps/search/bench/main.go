// Bench indexes generated pages with the search program and prints a table of
// time, peak memory, index size and query latency. Built with the tag bleve, it
// measures bleve on the same pages too.
//
//	go run -tags bleve ./search/bench -pages 10000,100000
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/marrow/marrow/examples/apps/search/internal/generate"
	"github.com/marrow/marrow/examples/apps/search/internal/memory"
)

// An engine is a side of the comparison.
type engine struct {
	name string
	// indexer returns a process that indexes dir and prints its peak memory.
	indexer func(dir string) *exec.Cmd
	open    func(dir string) (searcher, error)
}

// A searcher is an open index.
type searcher interface {
	// top finds the ten best pages, and returns how many match in all.
	top(words string, phrase bool) (total int, err error)
	size() (int64, error)
	io.Closer
}

func main() {
	sizes := flag.String("pages", "10000,100000", "how many pages to index; a list")
	limit := flag.String("memory", "64MB", "passed to search index")
	peerDir := flag.String("index-with-peer", "", "index this `folder` with bleve and stop; bench runs itself so")
	flag.Parse()
	var err error
	if *peerDir == "" {
		err = run(os.Stdout, *sizes, *limit)
	} else {
		err = indexWithPeer(*peerDir)
		peak, _ := memory.Peak()
		fmt.Printf("Peak memory: %.1f MB.\n", float64(peak)/1e6)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, sizes, limit string) (err error) {
	var counts []int
	for size := range strings.SplitSeq(sizes, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(size))
		if err != nil || n < 1 {
			return fmt.Errorf("-pages: %q is not a number of pages", size)
		}
		counts = append(counts, n)
	}
	root, err := os.MkdirTemp("", "search-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	ours, err := buildProgram(root, limit)
	if err != nil {
		return err
	}
	engines := append([]engine{ours}, peers()...)
	fmt.Fprintf(out, "%s, %s/%s, %d cores, -memory %s\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), limit)
	t := newTable(out, engines)
	for _, n := range counts {
		if err := compare(t, engines, filepath.Join(root, "data"), n); err != nil {
			return err
		}
	}
	return nil
}

func compare(t table, engines []engine, dir string, pages int) (err error) {
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	html, err := generate.Folder(dir, pages)
	if err != nil {
		return err
	}
	var seconds, cpu, peaks, sizes []float64
	var searchers []searcher
	for _, e := range engines {
		indexer := e.indexer(dir)
		elapsed, peak, indexErr := timeIndexer(indexer)
		if indexErr != nil {
			return fmt.Errorf("%s: %w", e.name, indexErr)
		}
		s, openErr := e.open(dir)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		size, sizeErr := s.size()
		if sizeErr != nil {
			return sizeErr
		}
		seconds, peaks, sizes = append(seconds, elapsed.Seconds()), append(peaks, peak), append(sizes, float64(size)/1e6)
		cpu = append(cpu, (indexer.ProcessState.UserTime() + indexer.ProcessState.SystemTime()).Seconds())
		searchers = append(searchers, s)
	}
	t.row(fmt.Sprintf("**%s pages**, %s", humanize.Comma(int64(pages)), humanize.Bytes(uint64(html))), "", nil)
	t.row("Indexing time", "%.2f s", seconds)
	t.row("Indexing CPU time", "%.2f s", cpu)
	t.row("Peak memory", "%.0f MB", peaks)
	t.row("Index size", "%.1f MB", sizes)
	own := searchers[0].(ourSearcher)
	for _, kind := range queryKinds {
		medians, err := kind.time(searchers, own.isLiteral)
		if err != nil {
			return err
		}
		t.row(kind.name, "%.3f ms", medians)
	}
	medians, err := threeWords.time([]searcher{withSnippets{own}}, own.isLiteral)
	t.row("Three words, with ten snippets", "%.3f ms", medians)
	return err
}

// timeIndexer returns the peak in MB, or 0 where the system does not tell it.
// The process reports its own: the figure that its parent gets starts from the
// parent's size.
func timeIndexer(cmd *exec.Cmd) (elapsed time.Duration, peak float64, err error) {
	cmd.Stderr = os.Stderr
	start := time.Now()
	output, err := cmd.Output()
	elapsed = time.Since(start)
	if _, rest, ok := strings.Cut(string(output), "Peak memory:"); ok && err == nil {
		_, err = fmt.Sscan(rest, &peak)
	}
	return elapsed, peak, err
}

// A table is written in Markdown. With a peer, its last column is the peer's
// figure over ours.
type table struct {
	out     io.Writer
	columns int
}

func newTable(out io.Writer, engines []engine) table {
	head := []string{""}
	for _, e := range engines {
		head = append(head, e.name)
	}
	if len(engines) > 1 {
		head = append(head, "Ratio")
	}
	fmt.Fprintf(out, "| %s |\n|---|%s\n", strings.Join(head, " | "), strings.Repeat("--:|", len(head)-1))
	return table{out, len(head)}
}

func (t table) row(name, format string, values []float64) {
	cells := make([]string, t.columns)
	cells[0] = name
	for i, v := range values {
		cells[1+i] = fmt.Sprintf(format, v)
	}
	if len(values) > 1 && values[0] > 0 {
		cells[t.columns-1] = fmt.Sprintf("%.1f×", values[1]/values[0])
	}
	fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | "))
}
