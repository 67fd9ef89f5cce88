package cache

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Stats counts what has happened since a cache was made.
type Stats struct {
	Hits, Misses uint64 // of Get and GetOrLoad; waiting for another's load is a miss
	Evictions    uint64 // entries dropped to make room, or for costing more than the capacity
	Expirations  uint64 // expired entries freed so far
}

// Stats returns the counts.
func (c *Cache[K, V]) Stats() Stats {
	var stats Stats
	stats.Hits, stats.Misses = c.lookups.totals()
	for i := range c.shards {
		s := &c.shards[i]
		s.mu.Lock()
		stats.Evictions += s.evictions
		stats.Expirations += s.expirations
		s.mu.Unlock()
	}
	return stats
}

// A lookupCounter counts hits and misses exactly. One counter that every core
// wrote would cost more than the lookups, so it is split into stripes, a power of
// two of them, and each goroutine keeps to one.
type lookupCounter []stripe

type stripe struct {
	hits, misses atomic.Uint64
	_            [cacheLine - 16]byte
}

// newLookupCounter makes enough stripes that running goroutines seldom share one.
func newLookupCounter() lookupCounter {
	const stripesEachCore, maxStripes = 16, 512
	stripes := min(stripesEachCore*runtime.GOMAXPROCS(0), maxStripes)
	return make(lookupCounter, 1<<bits.Len(uint(stripes-1)))
}

func (c lookupCounter) count(hit bool) {
	// Go does not say which goroutine or core is running, but each goroutine has a
	// stack of its own, of 2 KiB or more. The address is only hashed, never followed.
	const goldenRatio = 0x9e3779b97f4a7c15
	stack := uint64(uintptr(unsafe.Pointer(&hit))) >> 11
	s := &c[int(stack*goldenRatio>>48)&(len(c)-1)]
	if hit {
		s.hits.Add(1)
	} else {
		s.misses.Add(1)
	}
}

func (c lookupCounter) totals() (hits, misses uint64) {
	for i := range c {
		hits += c[i].hits.Load()
		misses += c[i].misses.Load()
	}
	return hits, misses
}
