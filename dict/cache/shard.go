package cache

import (
	"sync"
	"time"

	"github.com/marrow/marrow/internal/heap"
	"github.com/marrow/marrow/internal/mapkey"
)

// A shard holds the keys with a certain range of hashes. Its methods need its lock,
// unless they say otherwise.
//
// Each key has a numbered slot for as long as it is cached. The order of eviction
// and the timers refer to slots, so they hold no pointers for the garbage collector
// to follow, and keep no dropped value alive.
//
// Invariants, whenever the lock is free:
//   - Each slot is either vacant, or has an entry that is in the table and in the
//     order of eviction, and whose cost is counted in the budget.
//   - An entry that expires has a timer no later than its deadline.
//   - dropped is empty.
type shard[K comparable, V any] struct {
	// What readers load is kept off the cache lines that writers dirty.
	*settings[K, V]
	table    table[K, V]
	budget   *budget
	expected int // its share of the capacity in entries, or 0 if that is unknown
	_        [cacheLine]byte

	mu      sync.Mutex
	slots   []slot[K, V]
	vacant  []int32
	timers  heap.Min[time.Duration, int32]
	loads   map[K][]*flight[K, V] // oldest first
	dropped []keyValue[K, V]      // what OnEvict has yet to be told

	evictions, expirations uint64

	// The order of eviction is one of these, by the policy.
	fifo    fifo[K, V]
	ranking *ranking
	_       [cacheLine]byte
}

// A slot is the part of a cached value that only writers need.
type slot[K comparable, V any] struct {
	entry  *entry[K, V]  // nil if the slot is vacant
	timer  time.Duration // when the slot's timer is due, or never; outlives the entry
	cost   int
	hash   uint32
	queued stamp // for S3-FIFO: its queue, and when it was pushed by the small queue's clock
}

type keyValue[K comparable, V any] struct {
	key   K
	value V
}

// reset empties the shard, but leaves the budget to the caller.
func (s *shard[K, V]) reset() {
	s.table.buckets.Store(nil)
	s.slots, s.vacant, s.timers = nil, nil, nil
	s.fifo = fifo[K, V]{queues: lists{count: 2}, smallShare: initialSmallShare}
	if s.policy != s3FIFO {
		s.ranking = newRanking(s.policy, s.expected)
	}
}

func (s *shard[K, V]) len() int { return len(s.slots) - len(s.vacant) }

// unlock lets go of the lock, and then tells OnEvict what was dropped under it.
func (s *shard[K, V]) unlock() {
	if len(s.dropped) == 0 {
		s.mu.Unlock()
		return
	}
	s.unlockAndNotify()
}

func (s *shard[K, V]) unlockAndNotify() {
	var few [2]keyValue[K, V]
	dropped := s.dropped
	if len(dropped) <= len(few) { // the usual case, in which the shard keeps its buffer
		dropped = append(few[:0], dropped...)
		clear(s.dropped)
		s.dropped = s.dropped[:0]
	} else {
		s.dropped = nil
	}
	s.mu.Unlock()
	for _, d := range dropped {
		s.hooks.OnEvict(d.key, d.value)
	}
}

// lookup returns the entry of key and counts a use, or returns nil if there is none
// that has not expired. now is 0 unless it read the clock. The caller does not hold
// the lock.
func (s *shard[K, V]) lookup(key K, hash uint32) (e *entry[K, V], now time.Duration) {
	if s.policy != s3FIFO {
		return s.lookupLocked(key, hash), 0
	}
	// The clock is read before the search that counts. The other way round, an entry
	// could be replaced in time, and yet be found and then judged to have expired.
	// Without a TTL, a first search shows whether the clock is needed at all.
	if s.ttl == never {
		e = s.table.find(key, hash)
		if e == nil {
			return nil, 0
		}
		if e.deadline.load() == never {
			e.countUse()
			return e, 0
		}
	}
	now = s.now()
	e = s.table.find(key, hash)
	if e == nil {
		return nil, now
	}
	if now >= e.deadline.load() {
		s.tryExpire(key, hash)
		return nil, now
	}
	e.countUse()
	return e, now
}

// tryExpire frees the entry of key if it has expired, unless that means waiting for
// the lock.
func (s *shard[K, V]) tryExpire(key K, hash uint32) {
	if s.mu.TryLock() {
		s.findLive(key, hash)
		s.unlock()
	}
}

func (s *shard[K, V]) lookupLocked(key K, hash uint32) *entry[K, V] {
	s.mu.Lock()
	e := s.findLive(key, hash)
	if e != nil {
		s.ranking.use(e.slot)
	}
	s.unlock()
	return e
}

// findLive returns the entry of key, or nil. It frees one that has expired.
func (s *shard[K, V]) findLive(key K, hash uint32) *entry[K, V] {
	e := s.table.find(key, hash)
	if e != nil && s.hasCome(e.deadline.load()) {
		s.budget.release(s.expire(e.slot))
		return nil
	}
	return e
}

func (s *shard[K, V]) use(e *entry[K, V]) {
	if s.policy == s3FIFO {
		e.countUse()
	} else {
		s.ranking.use(e.slot)
	}
}

// set carries out a write. It fails only if the cache is full and the shard empty.
func (s *shard[K, V]) set(w *write[K, V]) bool {
	now := w.now
	if now == 0 && len(s.timers) > 0 {
		now = s.now()
	}
	e := s.table.find(w.key, w.hash)
	if e != nil && now >= e.deadline.load() {
		s.budget.release(s.expire(e.slot))
		e = nil
	}
	switch {
	case e == nil && mapkey.IsNaN(w.key):
	case s.hooks.Cost != nil && int64(w.cost) > s.budget.capacity:
		s.reject(e, w)
	case e != nil:
		s.update(e, w, now)
	default:
		s.fifo.ghosts.prefetch(w.hash)
		s.purge(now, 2) // more than is added, so that expired entries do not pile up
		if !s.reserve(w.cost, now) {
			return false
		}
		s.insert(w)
		if s.evictions > 0 {
			s.prefetchVictims()
		}
	}
	return true
}

// reject evicts a value that could never fit. The key's older value, if e is not
// nil, must not outlive it.
func (s *shard[K, V]) reject(e *entry[K, V], w *write[K, V]) {
	if e != nil {
		s.budget.release(s.remove(e.slot))
	}
	s.evictions++
	if s.hooks.OnEvict != nil {
		s.dropped = append(s.dropped, keyValue[K, V]{w.key, w.value})
	}
}

// insert adds a key whose cost has been reserved.
func (s *shard[K, V]) insert(w *write[K, V]) {
	if len(s.vacant) == 0 {
		s.addSlot()
	}
	last := len(s.vacant) - 1
	i := s.vacant[last]
	s.vacant = s.vacant[:last]

	e := s.layout.newEntry(w.key)
	e.value, e.slot = w.value, i
	s.setTimes(e, w)
	s.slots[i] = slot[K, V]{entry: e, timer: s.slots[i].timer, cost: w.cost, hash: w.hash}
	if s.policy == s3FIFO {
		s.fifo.add(s.slots, i, s.len())
	} else {
		s.ranking.add(i)
	}
	s.schedule(i, w.deadline)
	s.table.insert(e, w.hash)
}

func (s *shard[K, V]) addSlot() {
	if len(s.slots) == s.table.capacity() {
		s.table.rebuild(s.slots)
	}
	s.vacant = append(s.vacant, int32(len(s.slots)))
	s.slots = append(s.slots, slot[K, V]{timer: never})
}

// update gives a new value to an entry that has not expired.
func (s *shard[K, V]) update(e *entry[K, V], w *write[K, V], now time.Duration) {
	s.use(e)
	if s.hooks.Cost != nil {
		s.changeCost(e.slot, w.cost, now)
	}
	if w.deadline < e.deadline.load() { // or the timer that it has will do
		s.schedule(e.slot, w.deadline)
	}
	// The value goes first, so that no reader takes the old one for renewed.
	if s.layout.overwrite(e, w.value) {
		s.setTimes(e, w)
		return
	}
	next := s.layout.successor(e)
	next.value = w.value
	s.setTimes(next, w)
	s.slots[e.slot].entry = next
	s.table.replace(e, next, w.hash)
}

func (s *shard[K, V]) setTimes(e *entry[K, V], w *write[K, V]) {
	if e.deadline.load() != w.deadline { // without a TTL it stays, and a load is far cheaper than a store
		e.deadline.store(w.deadline)
	}
	if s.refreshAfter > 0 {
		e.refreshAt.store(after(w.now, s.refreshAfter))
	}
}

// changeCost reserves the difference for slot i, which leaves the order meanwhile so
// that it is not evicted to make room for itself. That cannot fail: a cache with
// costs has one shard, and the cost is at most the capacity.
func (s *shard[K, V]) changeCost(i int32, cost int, now time.Duration) {
	if cost == s.slots[i].cost {
		return
	}
	s.unlink(i)
	s.reserve(cost-s.slots[i].cost, now)
	s.slots[i].cost = cost
	if s.policy == s3FIFO {
		s.fifo.push(s.slots, i, s.slots[i].queued.queue())
	} else {
		s.ranking.push(i)
	}
}

// reserve takes cost from the budget, and evicts until it can. What the victims cost
// passes straight to the caller, so a full cache does not write to the budget that
// all cores share. It fails only if there is nothing to evict.
func (s *shard[K, V]) reserve(cost int, now time.Duration) bool {
	for !s.budget.claim(cost) {
		freed := s.evict(now)
		if freed == 0 {
			return false
		}
		cost -= freed
	}
	return true
}

// evict drops an expired entry, or else the policy's choice. Like expire and remove,
// it returns the entry's cost, for the caller to release or to use. That is 0 if the
// shard is empty.
func (s *shard[K, V]) evict(now time.Duration) (cost int) {
	for s.timerIsDue(now) {
		if i, expired := s.fireTimer(now); expired {
			return s.expire(i)
		}
	}
	if s.len() == 0 {
		return 0
	}
	s.evictions++
	if s.policy == s3FIFO {
		return s.drop(s.fifo.victim(s.slots, s.len()))
	}
	return s.drop(s.ranking.victim())
}

func (s *shard[K, V]) expire(i int32) (cost int) {
	s.expirations++
	return s.drop(i)
}

// drop is remove for an entry of which OnEvict must be told.
func (s *shard[K, V]) drop(i int32) (cost int) {
	if s.hooks.OnEvict != nil {
		e := s.slots[i].entry
		s.dropped = append(s.dropped, keyValue[K, V]{s.layout.key(e), s.layout.value(e)})
	}
	return s.remove(i)
}

func (s *shard[K, V]) remove(i int32) (cost int) {
	slot := &s.slots[i]
	s.unlink(i)
	s.table.remove(slot.entry, slot.hash)
	slot.entry = nil
	s.vacant = append(s.vacant, i)
	return slot.cost
}

// unlink takes slot i out of the order of eviction.
func (s *shard[K, V]) unlink(i int32) {
	if s.policy == s3FIFO {
		s.fifo.remove(s.slots, i)
	} else {
		s.ranking.remove(i)
	}
}
