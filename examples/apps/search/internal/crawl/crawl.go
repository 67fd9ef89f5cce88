// Package crawl fetches sites breadth first into a data folder.
//
// Several URLs are fetched at once, but their results are recorded in the order
// of the queue. A crawl of an unchanged site therefore gives the same pages the
// same ids, whatever the timing and however often it is killed.
//
// Crawling a finished folder again is a refresh: the same walk from the start,
// into a new snapshot, with the latest one as an HTTP cache. It ends with the
// pages that a first crawl would find, and downloads only those that changed.
package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/link"
	"github.com/marrow/marrow/examples/apps/search/internal/queue"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
)

// ErrNoPages reports a crawl that ended without a single page.
var ErrNoPages = errors.New("no page could be fetched")

// A Summary says how a crawl stands.
type Summary struct {
	// In the crawl so far:
	Pages     int
	Waiting   int64 // URLs still queued
	Postponed int   // URLs whose retries ran out, which the next run tries again

	// In this run:
	Fetched    int // pages that the folder lacked, or held in another state
	Kept       int // pages that could not be fetched, and stay as they were
	Failed     int
	Disallowed int // by robots.txt
	NotHTML    int
	TooDeep    int // pages at the depth limit, whose links were not followed
	Moved      int // start URLs that redirect to a further host

	// Refresh says that the folder held a finished crawl. Changes is set once the
	// new one is finished too.
	Refresh bool
	Changes *Changes
}

// Run crawls into dir from the start URLs, which are pages or sitemaps. It
// carries on with an unfinished crawl, and refreshes a finished one. The summary
// is valid also when ctx ends the run.
func Run(ctx context.Context, dir string, starts []string, o Options) (sum Summary, err error) {
	if err := o.check(); err != nil {
		return sum, err
	}
	c := &crawler{Options: o, client: newClient(o), hosts: map[string]bool{}}
	defer c.client.transport.CloseIdleConnections()
	c.scope, err = newScope(o.Paths, o.Exclude)
	if err != nil {
		return sum, err
	}
	for _, start := range starts {
		u, err := link.Parse(start)
		if err != nil {
			return sum, fmt.Errorf("cannot start at %.200q: %w", start, err)
		}
		c.starts = append(c.starts, u)
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return sum, err
	}
	lock, err := disk.Lock(dir)
	if err != nil {
		return sum, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	err = c.run(ctx, dir)
	return c.sum, err
}

// A crawler is one run. Its workers only read the first group of fields, and
// leave the second to the goroutine that called Run.
type crawler struct {
	Options
	starts []*url.URL
	client *client
	scope  scope
	cache  *cache // nil outside a refresh

	queue *queue.Queue
	hosts map[string]bool // those of the URLs at depth 0
	sum   Summary
}

func (c *crawler) run(ctx context.Context, dir string) error {
	number, err := snapshot.Latest(dir)
	if err != nil {
		return err
	}
	latest := snapshot.Dir(dir, number)
	finished, err := c.inspect(dir, latest)
	if err != nil {
		return err
	}
	if err := c.checkRobots(ctx); err != nil {
		return err
	}
	if finished || snapshot.HasDraft(dir) {
		return c.refresh(ctx, dir, latest)
	}
	return c.fill(ctx, latest)
}

// inspect reports whether the latest snapshot is finished: its queue has run
// out, or it has reached the page limit. It refuses start URLs that have nothing
// in common with the snapshot's, since a refresh would drop all its pages.
func (c *crawler) inspect(dir, latest string) (finished bool, err error) {
	q, err := queue.Open(latest, c.FileSize)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, q.Close()) }()
	earlier, err := q.Starts()
	if err != nil || len(earlier) == 0 {
		return false, err
	}
	done, total := q.Progress()
	finished = done == total || q.Pages() >= c.Pages
	cameToNothing := finished && q.Pages() == 0
	if !cameToNothing && !slices.ContainsFunc(earlier, c.isStart) {
		return false, fmt.Errorf("%s holds a crawl that began at %s; give that URL too, or another folder", dir, earlier[0])
	}
	return finished, q.Save()
}

func (c *crawler) isStart(address string) bool {
	u, err := link.Parse(address)
	return err == nil && slices.ContainsFunc(c.starts, func(start *url.URL) bool { return start.String() == u.String() })
}

// checkRobots fails unless the robots.txt of some start URL can be read.
func (c *crawler) checkRobots(ctx context.Context) error {
	var failures error
	for _, start := range c.starts {
		_, err := c.client.rules(ctx, start)
		if err == nil {
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// fill crawls into the folder of one snapshot.
func (c *crawler) fill(ctx context.Context, dir string) (err error) {
	c.queue, err = queue.Open(dir, c.FileSize)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.queue.Close()) }()
	if err := c.seed(); err != nil {
		return err
	}
	if err := c.loop(ctx); err != nil {
		return err
	}
	if c.cache != nil && ctx.Err() == nil {
		if err := c.rescue(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(ctx.Err(), c.queue.Save(), c.countRest()); err != nil {
		return err
	}
	if c.sum.Pages == 0 {
		return fmt.Errorf("%w from %s", ErrNoPages, c.starts[0])
	}
	return nil
}

// seed queues the start URLs and those that an earlier run postponed, and takes
// up the hosts that the crawl has reached so far.
func (c *crawler) seed() error {
	var entries []queue.Entry
	for _, start := range c.starts {
		entries = append(entries, queue.Entry{URL: start.String()})
	}
	if err := c.queue.Add(entries); err != nil {
		return err
	}
	starts, err := c.queue.Starts()
	if err != nil {
		return err
	}
	for _, start := range starts {
		c.hosts[hostOf(start)] = true
	}
	return c.queue.Requeue()
}

func (c *crawler) countRest() error {
	done, total := c.queue.Progress()
	c.sum.Pages, c.sum.Waiting = c.queue.Pages(), total-done
	for _, err := range c.queue.Postponed() {
		if err != nil {
			return err
		}
		c.sum.Postponed++
	}
	return nil
}
