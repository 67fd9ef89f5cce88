package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/crawl"
)

func (c console) crawl(ctx context.Context, args []string) error {
	o := crawl.Defaults()
	f := c.flags("crawl", "URL...")
	f.Float64Var(&o.Rate, "rate", o.Rate, "requests a second to each host; 0 for no limit")
	f.IntVar(&o.Workers, "workers", o.Workers, "fetches at once")
	f.DurationVar(&o.Timeout, "timeout", o.Timeout, "time for one request")
	f.IntVar(&o.Retries, "retries", o.Retries, "further tries after a timeout, a 429 or a 5xx")
	f.IntVar(&o.Depth, "depth", o.Depth, "most links between the start and a page")
	f.IntVar(&o.Pages, "pages", o.Pages, "most pages in the folder")
	f.Var((*byteSize)(&o.PageSize), "page-size", "`size` of the largest page")
	f.Var((*byteSize)(&o.FileSize), "file-size", "`size` at which a file of pages rolls over")
	f.Func("path", "keep to the URLs whose path starts with this `pattern`, such as /docs/; may be repeated", appendTo(&o.Paths))
	f.Func("exclude", "leave out those that start with this `pattern`, such as /calendar or '/*?print='; may be repeated", appendTo(&o.Exclude))
	starts, err := f.parse(args, 1, math.MaxInt)
	if err != nil {
		return err
	}
	return c.runCrawl(ctx, f.dir, starts, o)
}

func (c console) runCrawl(ctx context.Context, dir string, starts []string, o crawl.Options) error {
	start, bar := time.Now(), c.progress("crawling")
	o.Progress = bar.set
	o.Failed = func(url string, err error) {
		bar.clear()
		fmt.Fprintf(c.err, "%s: %v\n", url, err)
	}
	sum, err := crawl.Run(ctx, dir, starts, o)
	bar.clear()
	interrupted := errors.Is(err, context.Canceled) && sum.Pages > 0
	if err == nil || interrupted || errors.Is(err, crawl.ErrNoPages) {
		fmt.Fprintf(c.out, "Fetched %s in %v%s.\n", count(sum.Fetched, "page"), since(start), standing(dir, sum))
		c.printNotes(sum)
	}
	return err
}

// standing says what a crawl has done to the folder.
func standing(dir string, sum crawl.Summary) string {
	holds := fmt.Sprintf("; %s holds %s", dir, count(sum.Pages, "page"))
	switch {
	case !sum.Refresh:
		return holds
	case sum.Changes == nil:
		return "; the earlier crawl stays in use until this one is finished"
	case *sum.Changes == crawl.Changes{}:
		return holds + ", and nothing has changed"
	}
	return fmt.Sprintf("%s: %d new, %d changed, %d removed", holds, sum.Changes.Added, sum.Changes.Changed, sum.Changes.Removed)
}

func (c console) printNotes(sum crawl.Summary) {
	for _, note := range []struct {
		urls int64
		text string
	}{
		{int64(sum.Moved), "redirected from the start to another host, which is crawled too"},
		{int64(sum.Disallowed), "forbidden by robots.txt"},
		{int64(sum.NotHTML), "not HTML"},
		{int64(sum.Failed), "failed"},
		{int64(sum.Kept), "out of reach for now, and kept from the earlier crawl"},
		{int64(sum.TooDeep), "at the -depth limit, with links not followed"},
		{int64(sum.Postponed), "will be tried again by the next crawl"},
		{sum.Waiting, "still queued; to carry on, crawl again (with a higher -pages, if that was reached)"},
	} {
		if note.urls > 0 {
			fmt.Fprintf(c.out, "  %s %s\n", count(note.urls, "URL"), note.text)
		}
	}
}
