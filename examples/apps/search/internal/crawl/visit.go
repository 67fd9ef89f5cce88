package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/marrow/marrow/examples/apps/search/internal/extract"
	"github.com/marrow/marrow/examples/apps/search/internal/link"
	"github.com/marrow/marrow/examples/apps/search/internal/queue"
	"github.com/marrow/marrow/examples/apps/search/internal/sitemap"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

const (
	maxRedirects = 10
	maxLinkBytes = 32 << 20 // the URLs on one page, together
)

var (
	errDisallowed   = errors.New("robots.txt forbids it")
	errNotHTML      = errors.New("not HTML")
	errRedirectLoop = fmt.Errorf("redirects to itself, or more than %d times in a row", maxRedirects)
)

// An outcome is what came of one URL. A page may come with an error.
type outcome struct {
	page      *store.Page
	unchanged bool          // the cache has a page with the same body
	found     []queue.Entry // on any host and path
	source    source        // of found
	err       error
}

type source int

const (
	fromPage source = iota
	fromRedirect
	fromSitemap
)

// visit fetches one URL. The target of a redirect is queued like a link, so
// that it too meets the filter, robots.txt and the rate limit.
func (c *crawler) visit(ctx context.Context, e queue.Entry) outcome {
	inScope := c.scope.contains(e.URL)
	if !inScope && e.Depth > 0 && !e.Sitemap { // queued by a run with other flags
		return outcome{}
	}
	u, err := link.Parse(e.URL)
	if err != nil {
		return outcome{err: err}
	}
	cached := c.cache.page(e.URL)
	out := c.request(ctx, e, u, cached)
	if cached != nil && isTransient(out.err) {
		out.page = cached
	}
	if out.page != nil {
		found, err := linksOf(*out.page, e)
		out.found, out.err = append(out.found, found...), errors.Join(out.err, err)
	}
	if !inScope { // a start URL, which is fetched for its links
		out.page = nil
	}
	return out
}

// request asks the server about one URL, of which cached may be a copy.
func (c *crawler) request(ctx context.Context, e queue.Entry, u *url.URL, cached *store.Page) outcome {
	rules, err := c.client.rules(ctx, u)
	if err != nil {
		return outcome{err: transient{err}}
	}
	if !rules.Allows(u.RequestURI()) {
		return outcome{err: errDisallowed}
	}
	conditions := conditionsFor(cached)
	r, err := c.client.fetch(ctx, u, conditions, func(resp *http.Response) ([]byte, error) { return c.readBody(resp, e) })
	var out outcome
	switch {
	case err != nil:
		out.err = err
	case r.status == http.StatusNotModified && len(conditions) > 0:
		out.page, out.unchanged = revalidated(*cached, r), true
	case r.isRedirect():
		return redirectOutcome(e, r)
	case !r.isSuccess():
		out.err = r.statusError()
	case e.Sitemap || !isHTML(r.header, r.body):
		out = sitemapOutcome(e, r.body)
	default:
		out.page = pageOf(e.URL, r)
		out.unchanged = cached != nil && sameContent(*cached, *out.page)
	}
	if e.Depth == 0 && out.source == fromPage {
		out.found = entriesFor(e.URL, rules.Sitemaps, queue.Entry{Depth: 1, Sitemap: true})
	}
	return out
}

// readBody reads a page, or what may be a sitemap. It gives up on anything else
// as soon as the header shows what it is.
func (c *crawler) readBody(resp *http.Response, e queue.Entry) ([]byte, error) {
	mayBeSitemap := e.Sitemap || e.Depth == 0
	typed := resp.Header.Get("Content-Type") != ""
	switch {
	case e.Sitemap, mayBeSitemap && typed && !isHTML(resp.Header, nil):
		return readUpTo(resp, sitemap.MaxSize+1)
	case typed && !isHTML(resp.Header, nil):
		return nil, errNotHTML
	}
	tooLarge := fmt.Errorf("larger than -page-size, %d bytes", c.PageSize)
	if resp.ContentLength > c.PageSize {
		return nil, tooLarge
	}
	body, err := readUpTo(resp, c.PageSize+1)
	switch {
	case err != nil:
		return nil, err
	case !mayBeSitemap && !isHTML(resp.Header, body):
		return nil, errNotHTML
	case int64(len(body)) > c.PageSize:
		return nil, tooLarge
	}
	return body, nil
}

func redirectOutcome(e queue.Entry, r reply) outcome {
	target, err := r.location(e.URL, e.Redirects)
	if err != nil {
		return outcome{err: err}
	}
	next := queue.Entry{URL: target.String(), Depth: e.Depth, Redirects: e.Redirects + 1, Sitemap: e.Sitemap}
	return outcome{found: []queue.Entry{next}, source: fromRedirect}
}

// sitemapOutcome puts whatever a sitemap lists one link from the start. A step
// from an index to a sitemap counts as a redirect, which bounds their nesting.
func sitemapOutcome(e queue.Entry, body []byte) outcome {
	list, err := sitemap.Parse(body)
	if errors.Is(err, sitemap.ErrNotSitemap) && !e.Sitemap {
		return outcome{err: errNotHTML}
	}
	found := entriesFor(e.URL, list.Pages, queue.Entry{Depth: 1})
	if e.Redirects < maxRedirects {
		nested := queue.Entry{Depth: 1, Redirects: e.Redirects + 1, Sitemap: true}
		found = append(found, entriesFor(e.URL, list.Sitemaps, nested)...)
	}
	return outcome{found: found, source: fromSitemap, err: err}
}

// entriesFor returns a copy of model for each href that is a web address, as
// many as fit in maxLinkBytes.
func entriesFor(address string, hrefs []string, model queue.Entry) (found []queue.Entry) {
	base := link.NewBase(address, "utf-8")
	size := 0
	for _, href := range hrefs {
		u, err := base.Resolve(href)
		if err != nil || href == "" {
			continue
		}
		model.URL = u.String()
		size += len(model.URL)
		if size > maxLinkBytes {
			break
		}
		found = append(found, model)
	}
	return found
}

// linksOf returns where the page that was fetched for e leads.
func linksOf(page store.Page, e queue.Entry) (found []queue.Entry, err error) {
	meta, links := extract.Links(page)
	if meta.Redirects && e.Redirects < maxRedirects {
		found = append(found, queue.Entry{URL: meta.Refresh, Depth: e.Depth, Redirects: e.Redirects + 1})
	}
	add := func(address string) {
		if address != "" && address != page.URL {
			found = append(found, queue.Entry{URL: address, Depth: e.Depth + 1})
		}
	}
	if !meta.Redirects {
		add(meta.Refresh)
	}
	add(meta.Canonical)
	size := 0
	for address := range links {
		size += len(address)
		if size > maxLinkBytes {
			return found, fmt.Errorf("stored, but only its first %d links are followed", len(found))
		}
		add(address)
	}
	return found, nil
}
