package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/memory"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
)

func (c console) index(ctx context.Context, args []string) error {
	o := index.Options{Memory: index.DefaultMemory}
	f := c.flags("index", "")
	f.StringVar(&o.WordList, "words", "", "a `file` of Chinese words in jieba's format; without one, each character is a word")
	f.Var((*byteSize)(&o.Memory), "memory", "`size` to which the whole process is held")
	if _, err := f.parse(args, 0, 0); err != nil {
		return err
	}
	if o.Memory < 1e6 {
		return f.misuse("-memory needs a unit, as in 64MB, and must be at least 1MB")
	}
	memory.Limit(o.Memory)
	return c.runIndex(ctx, f.dir, o)
}

func (c console) runIndex(ctx context.Context, dir string, o index.Options) error {
	start, bar := time.Now(), c.progress("indexing")
	o.Progress = bar.set
	sum, err := index.Build(ctx, dir, o)
	bar.clear()
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Indexed %s in %v: %s, %s, %s on disk.\n",
		count(sum.Pages-sum.Unlisted, "page"), since(start), count(sum.Words, "word"), count(sum.Runs, "sorted run"), humanize.Bytes(uint64(sum.Size)))
	if sum.Unlisted > 0 {
		fmt.Fprintf(c.out, "  %s left out as noindex, redirect or duplicate\n", count(sum.Unlisted, "page"))
	}
	if snapshot.HasDraft(dir) {
		fmt.Fprintln(c.err, `search: the latest crawl is not finished, so this is an index of the one before; run "search crawl" again`)
	}
	peak, known := memory.Peak()
	if known {
		fmt.Fprintf(c.out, "Peak memory: %.1f MB.\n", float64(peak)/1e6)
	}
	if peak > o.Memory || !known && sum.Needed > o.Memory {
		fmt.Fprintf(c.err, "search: -memory was too small to keep to; the program, the word list and the largest page need %dMB\n", max(sum.Needed, peak)/1e6+1)
	}
	return nil
}
