package cache

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/internal/keyhash"
	"github.com/marrow/marrow/internal/nocopy"
)

// A Cache maps keys to values. It is safe for concurrent use. Make one with [New]
// or [NewWith], and copy it only with [Cache.Clone].
//
// Keys are compared with ==. One that does not equal itself (NaN) is not stored.
// The cache copies the strings in a key, so a key that was cut from a long string
// does not keep all of that alive. Values are stored as they are.
type Cache[K comparable, V any] struct {
	_ nocopy.Marker
	cacheState[K, V]
}

// cacheState is the fields of a Cache, none of which changes after NewWith.
type cacheState[K comparable, V any] struct {
	settings[K, V]
	shards  []shard[K, V] // a power of two of them
	budget  *budget
	lookups lookupCounter
}

// settings are what a cache has in common with its shards and its clones.
type settings[K comparable, V any] struct {
	hasher       keyhash.Hasher[K]
	layout       layout[K, V]
	hooks        Hooks[K, V]
	policy       Policy
	origin       time.Time     // moments are kept as the time since this one
	ttl          time.Duration // never, if entries do not expire
	refreshAfter time.Duration
}

// never is the deadline of an entry that does not expire, and its TTL.
const never time.Duration = math.MaxInt64

func (s *settings[K, V]) now() time.Duration { return time.Since(s.origin) }

// hasCome reports whether it is moment or later. Reading the clock costs as much
// as a lookup, and a moment that never comes is spared that.
func (s *settings[K, V]) hasCome(moment time.Duration) bool {
	return moment != never && s.now() >= moment
}

// after returns moment + span, or never if that overflows. The span is not negative.
func after(moment, span time.Duration) time.Duration { return min(moment, never-span) + span }

// cacheLine is the size that keeps what one core writes away from what others read.
const cacheLine = 64

// A budget is the capacity, which the shards share so that none evicts until the
// whole cache is full. used is the cost of all entries, and never above capacity.
type budget struct {
	_        [cacheLine]byte
	capacity int64
	used     atomic.Int64
	_        [cacheLine]byte
}

// claim adds cost, which may be negative, to what is used, unless it does not fit.
func (b *budget) claim(cost int) bool {
	for cost != 0 {
		used := b.used.Load()
		if int64(cost) > b.capacity-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+int64(cost)) {
			break
		}
	}
	return true
}

func (b *budget) release(cost int) { b.used.Add(-int64(cost)) }

// New returns an empty cache. It fails with [ErrInvalid].
func New[K comparable, V any](c Config) (*Cache[K, V], error) { return NewWith(c, Hooks[K, V]{}) }

// NewWith is [New] with hooks.
func NewWith[K comparable, V any](c Config, h Hooks[K, V]) (*Cache[K, V], error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	return newSharded(c, h, c.shardCount(h.Cost != nil)), nil
}

func newSharded[K comparable, V any](config Config, hooks Hooks[K, V], shards int) *Cache[K, V] {
	c := new(Cache[K, V])
	c.settings = settings[K, V]{
		hasher: keyhash.New[K](), layout: newLayout[K, V](), hooks: hooks, policy: config.Policy,
		origin: time.Now(), ttl: config.TTL, refreshAfter: config.RefreshAfter,
	}
	if config.TTL == 0 {
		c.ttl = never
	}
	c.makeShards(shards, int64(config.Capacity))
	return c
}

func (c *Cache[K, V]) makeShards(count int, capacity int64) {
	c.budget = &budget{capacity: capacity}
	c.lookups = newLookupCounter()
	c.shards = make([]shard[K, V], count)
	for i := range c.shards {
		s := &c.shards[i]
		s.settings, s.budget = &c.settings, c.budget
		if c.hooks.Cost == nil {
			s.expected = int(capacity) / count
		}
		s.reset()
	}
}

// locate returns the shard of key, and the bits of its hash that the shard uses.
func (c *Cache[K, V]) locate(key K) (*shard[K, V], uint32) {
	hash := c.hasher.Sum(key)
	return &c.shards[int(hash>>40)&(len(c.shards)-1)], uint32(hash)
}

// Get returns the value of key, and whether there is one that has not expired.
// It neither extends the entry's life nor starts a refresh.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	s, hash := c.locate(key)
	e, _ := s.lookup(key, hash)
	c.lookups.count(e != nil)
	if e == nil {
		return value, false
	}
	return c.layout.value(e), true
}

// TTL returns how long the entry of key has yet to live, and whether there is
// one. That is math.MaxInt64 if it never expires, so [Cache.SetWithTTL] takes any
// result back. Asking is not a use of the entry, and counts as no hit or miss.
func (c *Cache[K, V]) TTL(key K) (time.Duration, bool) {
	s, hash := c.locate(key)
	s.mu.Lock() // or a Set could be seen halfway, with its value but not its deadline
	defer s.mu.Unlock()
	e := s.table.find(key, hash)
	if e == nil {
		return 0, false
	}
	deadline := e.deadline.load()
	if deadline == never {
		return never, true
	}
	left := max(deadline-c.now(), 0)
	return left, left > 0
}

// Set stores value under key for the configured TTL.
func (c *Cache[K, V]) Set(key K, value V) { c.SetWithTTL(key, value, c.ttl) }

// SetWithTTL stores value under key for ttl. If that is zero or negative, as
// time.Until gives for a moment that has come, it deletes key instead. With
// math.MaxInt64 the entry never expires.
func (c *Cache[K, V]) SetWithTTL(key K, value V, ttl time.Duration) {
	if ttl <= 0 {
		c.Delete(key)
		return
	}
	s, hash := c.locate(key)
	w := write[K, V]{key: key, hash: hash, value: value}
	c.prepare(&w, ttl)
	s.mu.Lock()
	for !s.set(&w) {
		c.evictElsewhere(s, hash)
	}
	s.overtakeLoads(key)
	s.unlock()
}

// SetIfAbsent is [Cache.Set] unless key has a value that has not expired. Then it
// returns that value, and uses the entry without extending its life.
func (c *Cache[K, V]) SetIfAbsent(key K, value V) (prev V, present bool) {
	s, hash := c.locate(key)
	w := write[K, V]{key: key, hash: hash, value: value}
	c.prepare(&w, c.ttl)
	s.mu.Lock()
	for {
		if e := s.findLive(key, hash); e != nil {
			s.use(e)
			prev, present = c.layout.value(e), true
			break
		}
		if s.set(&w) {
			s.overtakeLoads(key)
			break
		}
		c.evictElsewhere(s, hash)
	}
	s.unlock()
	return prev, present
}

// Delete removes key, and reports whether it had a value that had not expired.
func (c *Cache[K, V]) Delete(key K) bool {
	s, hash := c.locate(key)
	s.mu.Lock()
	defer s.unlock()
	s.overtakeLoads(key)
	e := s.findLive(key, hash)
	if e == nil {
		return false
	}
	c.budget.release(s.remove(e.slot))
	return true
}

// A write is what is needed to store a value. It is worked out before the lock is
// taken, since that may call a hook and read the clock.
type write[K comparable, V any] struct {
	key   K
	value V
	hash  uint32
	cost  int

	now      time.Duration // 0 if there was no need to read the clock
	deadline time.Duration
}

// prepare fills in the cost and the times of w.
func (c *Cache[K, V]) prepare(w *write[K, V], ttl time.Duration) {
	w.cost = 1
	if c.hooks.Cost != nil {
		w.cost = max(c.hooks.Cost(w.key, w.value), 1)
	}
	if ttl != never || c.refreshAfter > 0 {
		w.now = c.now()
	}
	w.deadline = after(w.now, ttl)
}

// evictElsewhere evicts from some other shard, on behalf of an empty one in a full
// cache. It lets go of the empty shard's lock meanwhile: no call waits for one lock
// while it holds another, except Clone, which takes them in order.
func (c *Cache[K, V]) evictElsewhere(empty *shard[K, V], hash uint32) {
	empty.unlock()
	for i := 0; i < len(c.shards) && c.budget.used.Load() == c.budget.capacity; i++ {
		s := &c.shards[(int(hash>>8)+i)&(len(c.shards)-1)]
		s.mu.Lock()
		freed := s.evict(c.now())
		c.budget.release(freed)
		s.unlock()
		if freed > 0 {
			break
		}
	}
	empty.mu.Lock()
}
