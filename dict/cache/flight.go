package cache

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/marrow/marrow/internal/mapkey"
)

// A flight is one call of a load function.
//
// Invariants:
//   - It is listed in its shard's loads from its start until it ends, a write
//     overtakes it, or a later flight of its key stores a value.
//   - Only a listed flight may store its value, or gain waiters.
//   - A flight that is not listed and has no waiters has been cancelled.
type flight[K comparable, V any] struct {
	key       K // the cache's own copy
	hash      uint32
	isRefresh bool // then it never has waiters
	began     time.Duration
	cancel    context.CancelFunc
	done      chan struct{} // closed once outcome is set

	// Guarded by the shard's lock.
	waiters   int
	suspectAt time.Duration // from then on it may have hung, and callers start another
	abandoned bool          // it was cancelled for want of waiters
	resolved  bool
	outcome   outcome[V]
}

// An outcome is what the waiters of a flight get.
type outcome[V any] struct {
	value    V
	err      error
	panicked any
}

var errGoexit = errors.New("cache: the load function called runtime.Goexit")

// start lists f and runs load for it. The shard is locked.
func (c *Cache[K, V]) start(ctx context.Context, s *shard[K, V], f *flight[K, V], load loadFunc[K, V]) {
	f.done = make(chan struct{})
	if !mapkey.IsNaN(f.key) {
		s.setLoads(f.key, append(s.loads[f.key], f))
	}
	go c.run(ctx, s, f, load)
}

// run is the goroutine of a flight. The hooks that storing its value calls are
// treated as part of the load: they end before the waiters wake, and if one panics
// the waiters do.
func (c *Cache[K, V]) run(ctx context.Context, s *shard[K, V], f *flight[K, V], load loadFunc[K, V]) {
	result := outcome[V]{err: errGoexit} // unless load returns or panics
	defer func() {
		panicked := recover()
		result.panicked = panicked
		if fault, ok := panicked.(runtime.Error); ok {
			result.panicked = &loadFault{fault, debug.Stack()}
		}
		delivered := s.finish(f, result)
		if panicked != nil && !delivered {
			panic(panicked)
		}
	}()
	result.value, result.err = load(ctx, f.key)
	if result.err == nil {
		c.store(s, f, result.value)
	}
}

// store caches the value of f, if f is still listed. The flights that began before
// it could only bring older values, so their waiters get this one.
func (c *Cache[K, V]) store(s *shard[K, V], f *flight[K, V], value V) {
	w := write[K, V]{key: f.key, hash: f.hash, value: value}
	c.prepare(&w, c.ttl)
	s.mu.Lock()
	for slices.Contains(s.loads[f.key], f) && !s.set(&w) {
		c.evictElsewhere(s, f.hash)
	}
	loads := s.loads[f.key]
	if i := slices.Index(loads, f); i >= 0 {
		for _, older := range loads[:i] {
			older.resolve(outcome[V]{value: value})
		}
		s.setLoads(f.key, slices.Delete(loads, 0, i+1))
	}
	s.unlock()
}

// finish ends f, and reports whether any caller will get result. It takes the lock.
func (s *shard[K, V]) finish(f *flight[K, V], result outcome[V]) (delivered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	loads := s.loads[f.key]
	if i := slices.Index(loads, f); i >= 0 {
		s.setLoads(f.key, slices.Delete(loads, i, i+1))
		s.cancelUnwanted(f.key)
	}
	if f.resolved {
		return false
	}
	f.resolve(result)
	return f.waiters > 0
}

// resolve wakes the waiters of f, which is not yet resolved.
func (f *flight[K, V]) resolve(result outcome[V]) {
	f.outcome, f.resolved = result, true
	f.cancel()
	close(f.done)
}

// leave takes a waiter whose context has ended off f. It refuses if f is resolved,
// because the outcome may be a panic that finish counted on this waiter to raise.
// It takes the lock.
func (s *shard[K, V]) leave(f *flight[K, V], isStarter bool) (left bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.resolved {
		return false
	}
	f.waiters--
	if isStarter || (f.suspectAt == never && s.now()-f.began >= defaultPatience) {
		f.suspectAt = 0
	}
	if slices.Contains(s.loads[f.key], f) {
		s.cancelUnwanted(f.key)
	} else if f.waiters == 0 {
		f.cancel()
	}
	return true
}

// cancelUnwanted cancels the listed loads of key whose callers have all left. While
// callers wait for a later load, it spares the oldest: if loads take longer than
// callers wait, none would ever finish otherwise.
func (s *shard[K, V]) cancelUnwanted(key K) {
	loads := s.loads[key]
	spare := slices.ContainsFunc(loads, func(f *flight[K, V]) bool { return f.waiters > 0 })
	for _, f := range loads {
		switch {
		case f.isRefresh || f.waiters > 0 || f.abandoned:
		case spare && s.now()-f.began < maxUnattended:
			spare = false
		default:
			f.abandoned = true
			f.cancel()
		}
	}
}

// overtakeLoads keeps the loads of key that are under way from being stored or joined.
func (s *shard[K, V]) overtakeLoads(key K) {
	if len(s.loads) == 0 {
		return
	}
	for _, f := range s.loads[key] {
		if f.waiters == 0 {
			f.cancel()
		}
	}
	delete(s.loads, key)
}

// newestLoad returns the listed flight of key that began last, or nil.
func (s *shard[K, V]) newestLoad(key K) *flight[K, V] {
	loads := s.loads[key]
	if len(loads) == 0 {
		return nil
	}
	return loads[len(loads)-1]
}

// setLoads lists the flights of a key, which must be the cache's own copy: a map
// keeps the key of its latest assignment.
func (s *shard[K, V]) setLoads(key K, loads []*flight[K, V]) {
	if len(loads) == 0 {
		delete(s.loads, key)
		return
	}
	if s.loads == nil {
		s.loads = map[K][]*flight[K, V]{}
	}
	s.loads[key] = loads
}

// A loadFault is a runtime.Error, such as a nil dereference, with the stack of
// the load. The callers that panic with it would show only their own.
type loadFault struct {
	cause runtime.Error
	stack []byte
}

func (f *loadFault) RuntimeError() {}
func (f *loadFault) Unwrap() error { return f.cause }
func (f *loadFault) Error() string { return fmt.Sprintf("%v\n\nin the load, %s", f.cause, f.stack) }
