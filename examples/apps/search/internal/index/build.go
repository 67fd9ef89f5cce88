package index

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/memory"
	"github.com/marrow/marrow/examples/apps/search/internal/queue"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// DefaultMemory is the usual value of [Options.Memory].
const DefaultMemory = 256e6

const maxWordList = 256 << 20

// Options are the settings of a build.
type Options struct {
	// Memory is what the whole process may take. The buffers are sized to fit;
	// [memory.Limit] keeps the garbage within it too.
	Memory int64
	// WordList names a list of Chinese words, or is empty.
	WordList string
	// Progress, if set, is called after each page, from several goroutines.
	Progress func(done, total int64)

	plan plan // if set, overrides what Memory leads to
}

// A Summary describes a finished build.
type Summary struct {
	Pages, Words, Runs int
	// Unlisted of the Pages ask not to be listed, or repeat another.
	Unlisted int
	Size     int64
	// Needed is the least memory in which this build fits. If Options.Memory
	// was less, the build went ahead with the smallest buffers.
	Needed int64
}

// A plan is how a build spends its memory.
type plan struct {
	workers int
	runSize int64 // for each worker
	fanIn   int   // runs merged at once
}

const (
	minRunSize = 1 << 20
	maxRunSize = 256 << 20
	// A page is held as served and as text, and in the HTML tokenizer's buffer,
	// which grows by doubling.
	pageCopies = 5
	// Live data gets one part in headroom of its memory, and garbage the rest.
	headroom = 2
)

func makePlan(limit, inUse, largestPage int64) (p plan, needed int64) {
	perPage := pageCopies * largestPage
	free := limit - inUse
	workers := max(1, min(int64(runtime.GOMAXPROCS(0)), free/(perPage+headroom*4*minRunSize)))
	runSize := min(max((free/workers-perPage)/headroom, minRunSize), maxRunSize)
	return plan{int(workers), runSize, 48}, inUse + perPage + headroom*minRunSize
}

// Build indexes the latest snapshot in dir, and then removes the earlier ones.
// Until the new index is whole, the old one stays.
func Build(ctx context.Context, dir string, o Options) (sum Summary, err error) {
	noPages := fmt.Errorf("%s holds no pages; run \"search crawl\" first", dir)
	lock, err := disk.Lock(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return sum, noPages
	}
	if err != nil {
		return sum, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	b := builder{Options: o, scratch: filepath.Join(dir, "index.tmp")}
	b.snapshot, err = snapshot.Latest(dir)
	if err != nil {
		return sum, err
	}
	b.pagesDir = snapshot.Dir(dir, b.snapshot)
	if err := queue.Recover(b.pagesDir); err != nil {
		return sum, err
	}
	for row, err := range store.Rows(b.pagesDir) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return sum, err
		}
		if err == nil {
			b.sum.Pages++
			b.largestPage = max(b.largestPage, int64(row.Location.Size))
		}
	}
	if b.sum.Pages == 0 {
		return sum, noPages
	}

	// A build that was killed leaves its scratch folder behind.
	if err := errors.Join(os.RemoveAll(b.scratch), os.Mkdir(b.scratch, 0o755)); err != nil {
		return sum, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	err = format.Replace(Path(dir), func(w *bufio.Writer) error { return b.write(ctx, w) })
	if err != nil {
		return b.sum, err
	}
	return b.sum, snapshot.Prune(dir, b.snapshot)
}

type builder struct {
	Options
	snapshot          uint32
	pagesDir, scratch string
	largestPage       int64
	splitter          words.Splitter
	done              atomic.Int64
	parts             [sections]extent
	sum               Summary
}

func (b *builder) write(ctx context.Context, w *bufio.Writer) error {
	if err := b.writeWordList(w); err != nil {
		return err
	}
	if b.plan == (plan{}) {
		b.plan, b.sum.Needed = makePlan(b.Memory, memory.InUse(), b.largestPage)
	}
	runs, err := b.invert(ctx, w)
	if err != nil {
		return err
	}
	b.sum.Runs = len(runs)
	if err := b.merge(ctx, w, runs); err != nil {
		return err
	}
	b.sum.Size = disk.HeaderSize + layouts[format.Version].footerSize()
	for _, part := range b.parts {
		b.sum.Size += part.size
	}
	_, err = w.Write(appendFooter(nil, b.parts))
	return err
}

func (b *builder) writeWordList(w io.Writer) error {
	if b.WordList == "" {
		return nil
	}
	file, err := os.Open(b.WordList)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	list, err := io.ReadAll(io.LimitReader(file, maxWordList+1))
	if err != nil {
		return err
	}
	if len(list) > maxWordList {
		return fmt.Errorf("%s: a word list may take at most %d MiB", b.WordList, maxWordList>>20)
	}
	m := meter{w: w}
	if _, err := m.Write(list); err != nil {
		return err
	}
	b.parts[wordList] = m.extent
	b.splitter, err = words.Load(list)
	if err != nil {
		return fmt.Errorf("%s: %w", b.WordList, err)
	}
	return nil
}

// invert writes the page table to w, and returns the runs in the order of
// their pages. Each worker takes one stretch of ids, so that order is theirs.
func (b *builder) invert(ctx context.Context, w io.Writer) (runs []string, err error) {
	workers := make([]inverter, min(b.plan.workers, b.sum.Pages))
	group, ctx := errgroup.WithContext(ctx)
	bound := func(i int) uint32 { return uint32(int64(i) * int64(b.sum.Pages) / int64(len(workers))) }
	for i := range workers {
		workers[i] = inverter{builder: b, name: filepath.Join(b.scratch, fmt.Sprint("worker-", i))}
		group.Go(func() error { return workers[i].invert(ctx, bound(i), bound(i+1)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	table := meter{w: w}
	for i := range workers {
		if err := copyFile(&table, workers[i].name); err != nil {
			return nil, err
		}
		runs = slices.Concat(runs, workers[i].runs)
	}
	b.parts[pageTable] = table.extent
	return runs, nil
}

const scratchBuffer = 32 << 10

// writeFile makes a scratch file. Write may ignore the errors of w.
func writeFile(path string, write func(w *bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, scratchBuffer)
	err = write(w)
	if err == nil {
		err = w.Flush()
	}
	return errors.Join(err, file.Close())
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}
