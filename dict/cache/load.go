package cache

import (
	"context"
	"time"
)

const (
	// defaultPatience stands in for the deadline of a caller that has none, when
	// judging whether the load that it started has hung.
	defaultPatience = 10 * time.Second

	// maxUnattended is how long a load may run that no caller is waiting for.
	maxUnattended = 5 * time.Minute
)

type loadFunc[K comparable, V any] = func(context.Context, K) (V, error)

// GetOrLoad returns the value of key. If there is none it calls load, and stores
// the result for the configured TTL. Callers that miss the same key meanwhile
// share that one call. If it returns an error, each of them gets the error, and
// nothing is stored.
//
// A Set, Delete or Clear during the load overtakes it: the callers that were
// waiting get its value, but it is not stored and no later caller sees it. So
// after "write the database, then Delete", the old row cannot come back.
//
// A caller whose ctx ends returns that error at once, and the others wait on.
// For that, load runs in a goroutine of its own. Its context has the values of
// the first caller's, but not its deadline, and is cancelled once nobody waits for
// the key. A load that succeeds all the same is stored, unless it was overtaken. It
// may use the cache, but must not call GetOrLoad for its own key.
//
// A load that hangs does not block its key. Once the context of the caller that
// started it has ended, new callers start a fresh one. (If that caller has no
// deadline, they also do once another gives up on a load that has run for 10 s.)
// When the fresh load succeeds, it cancels the older ones and answers their callers.
// Until then the oldest goes on, for up to five minutes, in case it is merely slow.
//
// With [Config.RefreshAfter], an entry of that age or more is returned at once, and
// load runs behind the caller. Its value is stored for the configured TTL, and
// writes overtake it like any other load. If it fails, the error is dropped, the
// entry lives on until its deadline, and the next try is due at most RefreshAfter
// later. A refresh outlives the caller's context, and is cancelled after five
// minutes or RefreshAfter, whichever is longer. No other begins beside it until both
// RefreshAfter and the caller's deadline (or 10 s) have passed.
//
// If load panics, each waiting caller panics with that value. If none is waiting,
// as in a refresh, the panic ends the program, as it would in any other goroutine.
func (c *Cache[K, V]) GetOrLoad(ctx context.Context, key K, load func(context.Context, K) (V, error)) (V, error) {
	s, hash := c.locate(key)
	e, now := s.lookup(key, hash)
	if e == nil {
		return c.loadMissing(ctx, s, key, hash, load)
	}
	c.lookups.count(true)
	value := c.layout.value(e)
	if c.refreshAfter > 0 {
		if now == 0 {
			now = c.now()
		}
		// Of the callers that find it due, the one that postpones it starts the refresh.
		due := e.refreshAt.load()
		if now >= due && e.refreshAt.compareAndSwap(due, after(now, c.refreshAfter)) {
			c.refresh(ctx, s, e, hash, load)
		}
	}
	return value, nil
}

func (c *Cache[K, V]) loadMissing(ctx context.Context, s *shard[K, V], key K, hash uint32, load loadFunc[K, V]) (value V, err error) {
	if err := ctx.Err(); err != nil {
		c.lookups.count(false)
		return value, err
	}
	deadline := c.deadlineOf(ctx)

	// A load may have ended since the lookup. This search frees nothing, so that no
	// hook runs, and perhaps panics, while this caller is on record as waiting.
	s.mu.Lock()
	now := c.now()
	if e := s.table.find(key, hash); e != nil && now < e.deadline.load() {
		s.use(e)
		s.mu.Unlock()
		c.lookups.count(true)
		return c.layout.value(e), nil
	}
	f := s.newestLoad(key)
	isStarter := f == nil || f.isRefresh || now >= f.suspectAt
	if isStarter {
		loadCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		f = &flight[K, V]{key: c.layout.cloner.Clone(key), hash: hash, cancel: cancel, began: now, suspectAt: deadline}
		c.start(loadCtx, s, f, load)
	}
	f.waiters++
	s.mu.Unlock()
	c.lookups.count(false)

	select {
	case <-f.done:
	case <-ctx.Done():
		if s.leave(f, isStarter) {
			return value, ctx.Err()
		}
	}
	if f.outcome.panicked != nil {
		panic(f.outcome.panicked)
	}
	return f.outcome.value, f.outcome.err
}

// refresh starts to reload e, unless it is gone or a load of its key is under way
// that is not yet suspected of hanging.
func (c *Cache[K, V]) refresh(ctx context.Context, s *shard[K, V], e *entry[K, V], hash uint32, load loadFunc[K, V]) {
	deadline := c.deadlineOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	now := c.now()
	if s.table.find(e.key, hash) != e {
		return
	}
	if f := s.newestLoad(e.key); f != nil && now < f.suspectAt {
		return
	}
	patience := defaultPatience
	if deadline != never {
		patience = deadline - now
	}
	patience = max(patience, c.refreshAfter)
	for range s.loads[e.key] {
		patience = after(patience, patience) // back off, so that hung loads do not pile up
	}
	limit := max(maxUnattended, c.refreshAfter)
	loadCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	f := &flight[K, V]{
		key: c.layout.key(e), hash: hash, cancel: cancel, isRefresh: true,
		began: now, suspectAt: after(now, min(patience, limit)),
	}
	c.start(loadCtx, s, f, load)
}

// deadlineOf returns the deadline of ctx on the cache's clock, or never.
func (c *Cache[K, V]) deadlineOf(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return never
	}
	return max(deadline.Sub(c.origin), 0)
}
