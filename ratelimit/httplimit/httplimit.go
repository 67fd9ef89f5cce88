package httplimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// ErrInvalid reports a missing limiter, or a [Config] that contradicts itself.
var ErrInvalid = errors.New("httplimit: invalid configuration")

// A TakeFunc decides a request. The Take method of a redislimit.Limiter is one,
// and [Local] makes one. Write your own to choose a limiter by the key, so that
// customers have limits of their own. ctx is derived from the request's.
type TakeFunc = func(ctx context.Context, key string, n int) (ratelimit.Decision, error)

// Local returns a TakeFunc that asks l. It panics if l is nil.
func Local(l *ratelimit.Keyed[string]) TakeFunc {
	if l == nil {
		panic("httplimit: nil limiter")
	}
	return func(_ context.Context, key string, n int) (ratelimit.Decision, error) { return l.Take(key, n) }
}

// A Failure is what becomes of a request when the TakeFunc returns an error.
type Failure int

// The choices.
const (
	Refuse     Failure = iota // answer 503, with Retry-After: 1
	LetThrough                // call the handler
	FallBack                  // let Config.Fallback decide
)

// A Config adjusts the middleware. The zero Config is ready to use.
type Config struct {
	// Key names the client; requests with equal keys share a limit. If it is
	// nil, the key is the connection's address, as from ByAddress("").
	Key func(*http.Request) string

	// Cost says how much a request spends. If it is nil, each spends 1. A request
	// of cost 0 passes without the limiter being asked. One whose cost is above the
	// limit is denied with no Retry-After, since no wait would help, and a negative
	// cost gets status 500. OnFailure applies to neither.
	Cost func(*http.Request) int

	// Denied, if not nil, answers the requests that are over the limit. The headers
	// are set before it runs, and the status is 429 unless it writes another.
	Denied http.Handler

	// Timeout ends the context of the TakeFunc, so that a store that hangs counts
	// as failed. 0 means one second.
	Timeout time.Duration

	// OnFailure applies when the TakeFunc fails. A request whose own context was
	// cancelled is refused all the same, or hanging up would evade the limit.
	OnFailure Failure

	// Fallback is set if, and only if, OnFailure is FallBack.
	Fallback *ratelimit.Keyed[string]

	// Report, if not nil, is told of each failure, for logs and metrics.
	Report func(*http.Request, error)
}

// New returns middleware that spends each request's cost through take. Handlers
// wrapped by it share their limits. It fails with [ErrInvalid].
func New(take TakeFunc, c Config) (func(http.Handler) http.Handler, error) {
	switch {
	case take == nil:
		return nil, fmt.Errorf("%w: nil TakeFunc", ErrInvalid)
	case c.Timeout < 0:
		return nil, fmt.Errorf("%w: timeout %v is negative", ErrInvalid, c.Timeout)
	case c.OnFailure < Refuse || c.OnFailure > FallBack:
		return nil, fmt.Errorf("%w: unknown OnFailure %d", ErrInvalid, c.OnFailure)
	case (c.OnFailure == FallBack) != (c.Fallback != nil):
		return nil, fmt.Errorf("%w: OnFailure: FallBack and a Fallback limiter go together", ErrInvalid)
	}
	if c.Key == nil {
		c.Key = ByAddress("")
	}
	if c.Cost == nil {
		c.Cost = func(*http.Request) int { return 1 }
	}
	if c.Denied == nil {
		c.Denied = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusTooManyRequests) })
	}
	if c.Report == nil {
		c.Report = func(*http.Request, error) {}
	}
	c.Timeout = cmp.Or(c.Timeout, time.Second)
	return func(next http.Handler) http.Handler { return &handler{c, take, next} }, nil
}

type handler struct {
	Config
	take TakeFunc
	next http.Handler
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cost := h.Cost(r)
	if cost == 0 {
		h.next.ServeHTTP(w, r)
		return
	}
	if cost < 0 {
		h.Report(r, fmt.Errorf("%w: Cost returned %d", ErrInvalid, cost))
		refuse(w, http.StatusInternalServerError)
		return
	}

	key := h.Key(r)
	ctx, cancel := context.WithTimeout(r.Context(), h.Timeout)
	d, err := h.take(ctx, key, cost)
	cancel()

	storeFailed := err != nil && !errors.Is(err, ratelimit.ErrTooLarge)
	if storeFailed && !errors.Is(r.Context().Err(), context.Canceled) {
		h.Report(r, err)
		if h.OnFailure == LetThrough {
			h.next.ServeHTTP(w, r)
			return
		}
		if h.OnFailure == FallBack {
			d, err = h.Fallback.Take(key, cost)
		}
	}

	switch {
	case errors.Is(err, ratelimit.ErrTooLarge):
		serve(h.Denied, w, r, quota{}, http.StatusTooManyRequests)
	case err != nil:
		w.Header().Set(retryAfterHeader, "1")
		refuse(w, http.StatusServiceUnavailable)
	case d.Allowed:
		serve(h.next, w, r, quotaOf(d, d.ResetAfter), http.StatusOK)
	default:
		wait := max(d.RetryAfter, time.Second)
		w.Header().Set(retryAfterHeader, seconds(wait))
		serve(h.Denied, w, r, quotaOf(d, wait), http.StatusTooManyRequests)
	}
}

func refuse(w http.ResponseWriter, status int) { http.Error(w, http.StatusText(status), status) }
