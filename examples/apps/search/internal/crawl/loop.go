package crawl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/queue"
)

type job struct {
	entry queue.Entry
	done  chan outcome
}

// loop runs until the queue is empty, the page limit is reached or ctx ends.
func (c *crawler) loop(ctx context.Context) error {
	// The window lets the workers run ahead of a slow page, within bounds.
	jobs := make(chan job, 8*c.Workers)
	var window []job
	var nextSave time.Time

	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(jobs)
	defer cancel()
	for range c.Workers {
		workers.Go(func() {
			for j := range jobs {
				j.done <- c.visit(ctx, j.entry)
			}
		})
	}
	for {
		for len(window) < min(cap(jobs), c.Pages-c.queue.Pages()) {
			entry, ok, err := c.queue.Next()
			if err != nil {
				return err
			}
			if !ok {
				break
			}
			j := job{entry, make(chan outcome, 1)}
			window = append(window, j)
			jobs <- j
		}
		if len(window) == 0 {
			return nil
		}
		out := <-window[0].done
		if ctx.Err() != nil { // out may be a failure of our own making
			return nil
		}
		if err := c.record(window[0].entry, out); err != nil {
			return err
		}
		window = window[1:]

		// Save every second, or less often if that would take more than a twentieth
		// of the time.
		if start := time.Now(); start.After(nextSave) {
			if err := c.queue.Save(); err != nil {
				return err
			}
			nextSave = time.Now().Add(max(time.Second, 20*time.Since(start)))
		}
	}
}

// record writes down what came of one URL.
func (c *crawler) record(e queue.Entry, out outcome) error {
	step := queue.Step{Page: out.page, Postpone: out.page == nil && isTransient(out.err)}
	var refused error
	step.Found, refused = c.admit(out)
	if out.err == nil {
		out.err = refused
	}
	c.count(e, out)
	if err := c.queue.Finish(e, step); err != nil {
		return err
	}
	if c.Progress != nil {
		c.Progress(c.queue.Progress())
	}
	return nil
}

// admit returns those URLs of an outcome that the crawl may go on to. The error
// tells of a redirect or a whole sitemap that leads to other hosts.
func (c *crawler) admit(out outcome) (found []queue.Entry, err error) {
	var offHost int
	var tooDeep bool
	for _, e := range out.found {
		switch {
		case e.Depth == 0: // a start URL has moved, and the crawl moves with it
			if !c.hosts[hostOf(e.URL)] {
				c.hosts[hostOf(e.URL)] = true
				c.sum.Moved++
			}
		case !c.hosts[hostOf(e.URL)]:
			offHost++
			continue
		case !e.Sitemap && !c.scope.contains(e.URL):
			continue
		case e.Depth > c.Depth:
			tooDeep = true
			continue
		}
		found = append(found, e)
	}
	if tooDeep {
		c.sum.TooDeep++
	}
	switch {
	case offHost > 0 && out.source == fromRedirect:
		err = fmt.Errorf("redirects off the host, to %s", out.found[0].URL)
	case offHost > 0 && offHost == len(out.found) && out.source == fromSitemap:
		err = fmt.Errorf("lists only URLs on other hosts, such as %s", out.found[0].URL)
	}
	return found, err
}

func (c *crawler) count(e queue.Entry, out outcome) {
	switch {
	case errors.Is(out.err, errDisallowed):
		c.sum.Disallowed++
	case errors.Is(out.err, errNotHTML):
		c.sum.NotHTML++
	case out.err != nil:
		c.sum.Failed++
		if c.Failed != nil {
			c.Failed(e.URL, out.err)
		}
	}
	switch {
	case out.page == nil:
	case isTransient(out.err):
		c.sum.Kept++
	case !out.unchanged:
		c.sum.Fetched++
	}
}
