package crawl

import (
	"context"
	"sync"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// A host is what the crawl knows of one server: how fast it may be asked, and
// for what. It is safe for concurrent use.
type host struct {
	limiter *ratelimit.Limiter // nil for no limit

	robotsMu sync.Mutex
	robots   map[string]verdict // by scheme

	pauseMu     sync.Mutex
	pausedUntil time.Time // from Retry-After, which speaks for the whole host
}

// newHost takes a rate that has passed Options.check.
func newHost(rate float64) *host {
	h := &host{robots: map[string]verdict{}}
	if rate == 0 {
		return h
	}
	burst := 1 + int(rate/250) // timers are too coarse to space out a high rate
	limiter, err := ratelimit.New(ratelimit.TokenBucket(1, time.Duration(float64(time.Second)/rate), burst))
	if err != nil {
		panic(err)
	}
	h.limiter = limiter
	return h
}

// pause holds back all requests for d, and returns how long they are now held.
func (h *host) pause(d time.Duration) time.Duration {
	h.pauseMu.Lock()
	defer h.pauseMu.Unlock()
	now := time.Now()
	if until := now.Add(d); until.After(h.pausedUntil) {
		h.pausedUntil = until
	}
	return h.pausedUntil.Sub(now)
}

// waitTurn returns once the rate limit allows a request and no pause is on.
func (h *host) waitTurn(ctx context.Context) error {
	for {
		if h.limiter != nil {
			if err := h.limiter.Wait(ctx, 1); err != nil {
				return err
			}
		}
		left := h.pause(0)
		if left == 0 {
			return ctx.Err()
		}
		if err := sleep(ctx, left); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
