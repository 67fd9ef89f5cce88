package crawl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/robots"
)

// maxWait caps the pause before a retry, whatever Retry-After asks for.
const maxWait = 2 * time.Minute

// A client makes a crawl's requests. It is safe for concurrent use.
type client struct {
	Options
	transport *http.Transport // an http.Client would follow redirects

	mu    sync.Mutex
	hosts map[string]*host
}

func newClient(o Options) *client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = o.Workers
	transport.MaxResponseHeaderBytes = 1 << 20
	return &client{Options: o, transport: transport, hosts: map[string]*host{}}
}

func (c *client) host(name string) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hosts[name] == nil {
		c.hosts[name] = newHost(c.Rate)
	}
	return c.hosts[name]
}

// transient marks a failure that may not happen next time.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

func isTransient(err error) bool { return errors.As(err, new(transient)) }

// A bodyReader reads the body of a success.
type bodyReader func(*http.Response) ([]byte, error)

// fetch gets u, and tries again after a timeout, a broken connection, a 408, a
// 429 or a 5xx.
func (c *client) fetch(ctx context.Context, u *url.URL, header http.Header, read bodyReader) (reply, error) {
	h := c.host(u.Host)
	for try := 0; ; try++ {
		if err := h.waitTurn(ctx); err != nil {
			return reply{}, err
		}
		r, err := c.fetchOnce(ctx, u, header, read)
		if !isTransient(err) {
			return r, err
		}
		if try == c.Retries {
			return r, fmt.Errorf("%w (try %d of %[2]d)", err, try+1)
		}
		h.pause(r.retryAfter())
		if err := sleep(ctx, min(c.Backoff<<try, maxWait)); err != nil {
			return reply{}, err
		}
	}
}

func (c *client) fetchOnce(ctx context.Context, u *url.URL, header http.Header, read bodyReader) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("timeout after %v", c.Timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return reply{}, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", robots.Agent+"/1")
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return reply{}, transient{err}
	}
	defer resp.Body.Close() //nolint:errcheck // only read
	r := reply{status: resp.StatusCode, header: resp.Header}
	switch {
	case r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout:
		err = transient{r.statusError()}
	case r.isSuccess():
		r.body, err = read(resp)
	}
	return r, err
}

func readUpTo(resp *http.Response, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	if err != nil {
		return nil, transient{err}
	}
	return body, nil
}
