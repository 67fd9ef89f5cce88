package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/robots"
)

// A verdict is what came of asking for robots.txt.
type verdict struct {
	rules   robots.Rules
	err     error
	expires time.Time
}

// rules returns the robots.txt for the scheme and host of u. With an error,
// nothing may be fetched there.
func (c *client) rules(ctx context.Context, u *url.URL) (robots.Rules, error) {
	h := c.host(u.Host)
	h.robotsMu.Lock()
	defer h.robotsMu.Unlock()
	v := h.robots[u.Scheme]
	if time.Now().After(v.expires) {
		file := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/robots.txt"}
		v.rules, v.err = c.fetchRules(ctx, file)
		v.expires = time.Now().Add(24 * time.Hour) // the RFC's limit
		if v.err != nil {
			v.err = fmt.Errorf("nothing may be fetched while %s cannot be read: %w", file, v.err)
			v.expires = time.Now().Add(time.Minute)
		}
		h.robots[u.Scheme] = v
	}
	return v.rules, v.err
}

// fetchRules follows redirects to any host, as the RFC asks: a site that has
// moved redirects its robots.txt with everything else.
func (c *client) fetchRules(ctx context.Context, u *url.URL) (robots.Rules, error) {
	read := func(resp *http.Response) ([]byte, error) { return readUpTo(resp, robots.MaxSize+1) }
	for redirects := 0; ; redirects++ {
		r, err := c.fetch(ctx, u, nil, read)
		if err != nil {
			return robots.Rules{}, err
		}
		if !r.isRedirect() { // a 4xx has no body here, and so no rules
			return robots.Parse(string(r.body), robots.Agent), nil
		}
		u, err = r.location(u.String(), redirects)
		if errors.Is(err, errRedirectLoop) { // the RFC counts this as having no file
			return robots.Rules{}, nil
		}
		if err != nil {
			return robots.Rules{}, err
		}
	}
}
