// Package limit counts attempts: in Redis if there is one, so that all instances
// share the count, and in this process when there is none or it is down.
package limit

import (
	"context"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/redisclient"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

// A Limiter applies its policies to each key separately.
type Limiter struct {
	local   *ratelimit.Keyed[string]
	shared  *redislimit.Limiter // nil without Redis
	timeout time.Duration       // for shared
}

// A Place is where limiters keep their counts. The zero Place is this process.
type Place struct {
	Redis  *redisclient.Client
	Prefix string
}

// New returns a limiter that shares its counts with those of the same name and place.
func (p Place) New(name string, policies ...ratelimit.Policy) (*Limiter, error) {
	local, err := ratelimit.NewKeyed[string](0, policies...)
	if err != nil {
		return nil, err
	}
	l := &Limiter{local: local}
	if p.Redis != nil {
		l.timeout = p.Redis.Timeout
		l.shared, err = redislimit.New(p.Redis.Send, p.Prefix+name, policies...)
	}
	return l, err
}

// Check fails if the limiters of this place cannot count in its Redis.
func (p Place) Check(ctx context.Context) error {
	if p.Redis == nil {
		return nil
	}
	l, err := p.New("check", Per(time.Second, 1000))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	_, err = l.shared.Take(ctx, "", 1)
	return err
}

// Per allows n attempts at once, and n more in each period.
func Per(period time.Duration, n int) ratelimit.Policy { return ratelimit.TokenBucket(n, period, n) }

// Admit spends one attempt, or fails with [fault.Limited].
func (l *Limiter) Admit(ctx context.Context, key string) error {
	var decision ratelimit.Decision
	var err error
	counted := l.inRedis(ctx, func(ctx context.Context) error {
		decision, err = l.shared.Take(ctx, key, 1)
		return err
	})
	if !counted {
		decision, err = l.local.Take(key, 1)
	}
	if err != nil || decision.Allowed {
		return err
	}
	return &fault.Error{Kind: fault.Limited, Cause: "too many attempts; try again later", RetryAfter: decision.RetryAfter}
}

// Refund gives one attempt back.
func (l *Limiter) Refund(ctx context.Context, key string) {
	if !l.inRedis(ctx, func(ctx context.Context) error { return l.shared.Adjust(ctx, key, -1) }) {
		_ = l.local.Adjust(key, -1) // giving back to a string cannot fail
	}
}

// Reset forgets all the attempts of a key.
func (l *Limiter) Reset(ctx context.Context, key string) {
	l.inRedis(ctx, func(ctx context.Context) error { return l.shared.Reset(ctx, key) })
	l.local.Reset(key)
}

// inRedis reports whether there is a Redis and call succeeded there. The cache's
// sweep logs an outage.
func (l *Limiter) inRedis(ctx context.Context, call func(context.Context) error) bool {
	if l.shared == nil {
		return false
	}
	// A client that hangs up must not move its attempt to the local count.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.timeout)
	defer cancel()
	return call(ctx) == nil
}
