package crawl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/queue"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// Changes count the pages in which a refresh differs from the crawl before it.
type Changes struct{ Added, Changed, Removed int }

// refresh crawls into the draft, and publishes that once it is finished.
func (c *crawler) refresh(ctx context.Context, dir, latest string) error {
	differs, err := c.fillDraft(ctx, snapshot.Draft(dir), latest)
	switch {
	case errors.Is(err, ErrNoPages): // a site that is all gone is more likely broken
		return errors.Join(fmt.Errorf("%w, so %s stays as it was", err, dir), snapshot.Discard(dir))
	case err != nil:
		return err
	case !differs:
		return snapshot.Discard(dir)
	}
	if err := snapshot.Publish(dir); err != nil {
		return err
	}
	return index.Prune(dir)
}

// fillDraft reports whether the finished draft differs from the latest snapshot.
func (c *crawler) fillDraft(ctx context.Context, draft, latest string) (differs bool, err error) {
	c.cache, err = openCache(latest)
	if err != nil {
		return false, err
	}
	defer c.cache.pages.Close() //nolint:errcheck // only read
	c.sum.Refresh = true
	if err := os.MkdirAll(draft, 0o755); err != nil {
		return false, err
	}
	if err := c.fill(ctx, draft); err != nil {
		return false, err
	}
	changes, newHeaders, err := c.cache.compare(draft)
	if err != nil {
		return false, err
	}
	c.sum.Changes = &changes
	return changes != Changes{} || newHeaders, nil
}

// compare counts the changes from the cache to the pages in dir. It also reports
// whether a page came with other validators, which the next refresh will need.
func (c *cache) compare(dir string) (changes Changes, newHeaders bool, err error) {
	pages := store.NewReader(dir)
	defer pages.Close() //nolint:errcheck // only read
	changes.Removed = len(c.rows)
	for row, err := range store.Rows(dir) {
		if err != nil {
			return changes, false, err
		}
		page, err := pages.Page(row.ID, row.Location)
		if err != nil {
			return changes, false, err
		}
		cached := c.page(row.URL)
		if cached == nil {
			changes.Added++
			continue
		}
		changes.Removed--
		if !sameContent(*cached, page) {
			changes.Changed++
		}
		newHeaders = newHeaders || !maps.EqualFunc(cached.Header, page.Header, slices.Equal)
	}
	return changes, newHeaders, nil
}

// rescue keeps an outage from costing pages. What could not be fetched may be the
// redirect, sitemap or robots.txt through which pages were found. So after an
// outage, every page of the cache that the walk has not reached is asked for directly.
func (c *crawler) rescue(ctx context.Context) error {
	outage, atStart := c.sum.Kept > 0, false
	for e, err := range c.queue.Postponed() {
		if err != nil {
			return err
		}
		outage = true
		atStart = atStart || e.Depth == 0 // it may have led to another host
	}
	if !outage {
		return nil
	}
	var entries []queue.Entry
	for row, err := range store.Rows(c.cache.dir) {
		if err != nil {
			return err
		}
		if atStart || c.hosts[hostOf(row.URL)] {
			entries = append(entries, queue.Entry{URL: row.URL, Depth: 1})
		}
	}
	if err := c.queue.Add(entries); err != nil {
		return err
	}
	return c.loop(ctx)
}
