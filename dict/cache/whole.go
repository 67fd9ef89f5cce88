package cache

import (
	"fmt"
	"iter"
	"log/slog"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/textform"
)

// Len frees the entries that have expired, and returns the number of the rest.
// It is never above the capacity.
func (c *Cache[K, V]) Len() int {
	now := c.now()
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		s.purge(now, math.MaxInt)
		s.unlock()
	}
	return c.held()
}

// held returns the number of entries, with those that have expired but are not yet freed.
func (c *cacheState[K, V]) held() int {
	if c.hooks.Cost == nil {
		// Counting shard after shard could count room twice as it passes between them.
		return int(c.budget.used.Load())
	}
	only := &c.shards[0]
	only.mu.Lock()
	defer only.mu.Unlock()
	return only.len()
}

// All yields the entries that have not expired, in no set order, without using
// them. It holds no lock while the loop's body runs, so that may call any method.
// It yields only keys that were there when the loop began, and none twice. One that
// is set or deleted during the loop may come with its old value or its new one.
func (c *Cache[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		entries := make([]*entry[K, V], 0, c.held())
		for i := range c.shards {
			entries = c.shards[i].appendEntries(entries)
		}
		for _, e := range entries {
			if c.hasCome(e.deadline.load()) {
				continue
			}
			if !yield(c.layout.key(e), c.layout.value(e)) {
				return
			}
		}
	}
}

// appendEntries takes the lock itself.
func (s *shard[K, V]) appendEntries(entries []*entry[K, V]) []*entry[K, V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, slot := range s.slots {
		if slot.entry != nil {
			entries = append(entries, slot.entry)
		}
	}
	return entries
}

// Clear removes all entries and releases their memory. It acts like a Delete of each
// key in turn, so it keeps the loads and refreshes under way from storing their
// values. The counts stay.
func (c *Cache[K, V]) Clear() {
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		cost := 0
		for _, slot := range s.slots {
			if slot.entry != nil {
				cost += slot.cost
			}
		}
		s.reset()
		c.budget.release(cost)
		for key := range s.loads {
			s.overtakeLoads(key)
		}
		s.loads = nil
		s.mu.Unlock()
	}
}

// Clone returns an independent cache with the same hooks, entries, deadlines, order
// of eviction and counts. Values are copied by assignment. Loads that are under way
// store their values in the original alone.
func (c *Cache[K, V]) Clone() *Cache[K, V] {
	clone := new(Cache[K, V])
	clone.settings = c.settings
	clone.makeShards(len(c.shards), c.budget.capacity)
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		defer s.mu.Unlock() // all at once, or room passing between shards could overfill the clone
		clone.shards[i].copyFrom(s)
	}
	clone.budget.used.Store(c.budget.used.Load())
	hits, misses := c.lookups.totals()
	clone.lookups[0].hits.Store(hits)
	clone.lookups[0].misses.Store(misses)
	return clone
}

// copyFrom fills an empty shard that nothing else can see yet.
func (s *shard[K, V]) copyFrom(from *shard[K, V]) {
	s.slots, s.vacant, s.timers = slices.Clone(from.slots), slices.Clone(from.vacant), slices.Clone(from.timers)
	s.evictions, s.expirations = from.evictions, from.expirations
	s.fifo = from.fifo.clone()
	if s.policy != s3FIFO {
		s.ranking = from.ranking.clone()
	}
	for i, slot := range s.slots {
		if slot.entry == nil {
			continue
		}
		e := s.layout.successor(slot.entry)
		e.value = s.layout.value(slot.entry)
		e.deadline.store(slot.entry.deadline.load())
		e.refreshAt.store(slot.entry.refreshAt.load())
		s.slots[i].entry = e
	}
	s.table.rebuild(s.slots)
}

// String returns a short summary, with no keys or values in it.
func (c cacheState[K, V]) String() string {
	if c.budget == nil {
		return "cache.Cache{}"
	}
	if c.hooks.Cost != nil {
		return fmt.Sprintf("cache.Cache{%d entries, cost %d of %d}", c.held(), c.budget.used.Load(), c.budget.capacity)
	}
	return fmt.Sprintf("cache.Cache{%d of %d entries}", c.held(), c.budget.capacity)
}

// LogValue gives log/slog the summary of String.
func (c cacheState[K, V]) LogValue() slog.Value { return slog.StringValue(c.String()) }

// MarshalText fails with [errors.ErrUnsupported], so that an encoder such as
// encoding/json does not write an empty object in place of the entries.
func (cacheState[K, V]) MarshalText() ([]byte, error) { return nil, errNoStoredForm }

// UnmarshalText fails with [errors.ErrUnsupported].
func (*Cache[K, V]) UnmarshalText([]byte) error { return errNoStoredForm }

var errNoStoredForm = textform.Refuse("cache", "Cache", "save it with All and TTL, and load it with SetWithTTL")
