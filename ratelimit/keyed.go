package ratelimit

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/internal/keyhash"
	"github.com/marrow/marrow/internal/mapkey"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// A Keyed applies its policies to each key separately. Make one with
// [NewKeyed], and do not copy it.
//
// A key that has refilled and lain unused for a second is forgotten and its
// memory given back, which changes no decision. Calls for any key share that
// work, in a sweep that starts every second to every minute, by how long the
// policies take to refill. With no calls, nothing is swept.
//
// A key of a string type is not kept. It is known by 102 bits of hash under secret
// random seeds, so it takes the same memory whatever its length, and the chance
// that any two of a billion keys are confused is about one in a trillion. Other
// keys are compared with ==, and the strings in them are copied. One that does not
// equal itself (NaN) is refused.
type Keyed[K comparable] struct {
	notStored
	clock
	hashers [2]keyhash.Hasher[K]
	cloner  mapkey.Cloner[K]
	maxKeys int64 // uncapped if there is no cap

	sweepAt   atomic.Uint64 // when the next sweep is due, by the clock
	usesClock atomic.Bool   // whether any key has gone by the clock

	shards [shardCount]shard[K]

	// These change as keys come and go. The shards keep them off the cache lines
	// that every call reads.
	keys     atomic.Int64  // never above maxKeys
	arrivals atomic.Uint64 // rises with each new key, if there is a cap
	sweeper  sweeper
	waiters  waitQueues[K]
}

const uncapped = math.MaxInt64

var errNaN = fmt.Errorf("%w: the key does not equal itself", ErrInvalid)

// NewKeyed returns a limiter that holds at most maxKeys keys, or any number if
// maxKeys is 0. It fails with [ErrInvalid].
//
// At the cap a new key takes the place of one that has refilled, or else of one
// that has spent little: the least share of its limit first, and among equals the
// oldest. That key starts full if it returns. A key keeps its place while it has
// spent over half of any policy's limit, and after a denial until the policy that
// denied it has refilled. So a flood of new keys frees nobody who is being limited.
// Only when every key is of that sort is a new one denied, and its RetryAfter is
// the time until there is a place.
func NewKeyed[K comparable](maxKeys int, policies ...Policy) (*Keyed[K], error) {
	set, err := rule.NewSet(policies, ruleErrors)
	if err != nil {
		return nil, err
	}
	if maxKeys < 0 {
		return nil, fmt.Errorf("%w: cap of %d keys is negative", ErrInvalid, maxKeys)
	}
	l := &Keyed[K]{
		clock:   clock{time.Now()},
		hashers: [2]keyhash.Hasher[K]{keyhash.New[K](), keyhash.New[K]()},
		cloner:  mapkey.NewCloner[K](),
		maxKeys: int64(maxKeys),
		sweeper: sweeper{interval: sweepInterval(set.Rules)},
		waiters: waitQueues[K]{byKey: map[K]*countedQueue{}},
	}
	if maxKeys == 0 {
		l.maxKeys = uncapped
	}
	blank := newLedger(set)
	for i := range l.shards {
		s := &l.shards[i]
		s.ledger = blank
		s.keepsKeys = !l.hashers[0].ReadsStrings()
		s.capped = maxKeys > 0
		s.refillBound.Store(never)
		s.victimBound.Store(never)
	}
	return l, nil
}

// Len returns the number of keys held, with those that await the next sweep.
func (l *Keyed[K]) Len() int { return int(l.keys.Load()) }

// Allow is [Limiter.Allow] for one key.
func (l *Keyed[K]) Allow(key K) bool {
	s, id := l.locate(key)
	now := l.now()
	l.sweepIfDue(now)

	s.mu.Lock()
	account := s.find(key, id)
	if account < 0 {
		if !mapkey.IsNaN(key) {
			account, _ = l.admit(s, key, id, now, fromClock)
		}
		if account < 0 {
			s.mu.Unlock()
			return false
		}
	}
	allowed := s.ledger.trySpend(account, now, 1)
	if allowed {
		l.setSource(s.owner(account), fromClock)
	} else if s.capped {
		s.pin(account, now, 1)
	}
	s.mu.Unlock()
	return allowed
}

// Take is [Limiter.Take] for one key. Take(key, 0) stores nothing.
func (l *Keyed[K]) Take(key K, n int) (Decision, error) {
	s, id := l.locate(key)
	now := l.now()
	l.sweepIfDue(now)
	return l.take(s, key, id, now, fromClock, n)
}

// TakeAt is [Limiter.TakeAt] for one key. A time that is out of line, even by
// years, frees no other key. At the cap it can win the new key the place of another
// that TakeAt has dated, which is then denied until it could have been evicted.
//
// A key whose times are within a second of the present is swept by the clock. One
// that is replayed from further off is swept once 1,024 or more new keys in a row
// have all arrived after it refilled. So a replay on one timeline runs in bounded
// memory, however fast or slowly it goes. In case all those times were wrong, the
// last several hundred keys that had spent over half of a limit are kept.
func (l *Keyed[K]) TakeAt(key K, now time.Time, n int) (Decision, error) {
	s, id := l.locate(key)
	given, present := l.instant(now), l.now()
	source := sourceOf(given, present)
	if source == nearPresent {
		l.sweepIfDue(present)
	}
	return l.take(s, key, id, given, source, n)
}

func (l *Keyed[K]) take(s *shard[K], key K, id keyID, now uint64, source timeSource, n int) (Decision, error) {
	if mapkey.IsNaN(key) {
		return Decision{}, errNaN
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ledger.CheckCost(n, ruleErrors); err != nil {
		return Decision{}, err
	}

	account := s.find(key, id)
	if account < 0 {
		if n == 0 {
			return Decision{Allowed: true, Limit: s.ledger.MaxCost, Remaining: s.ledger.MaxCost}, nil
		}
		var wait uint64
		account, wait = l.admit(s, key, id, now, source)
		// admit may have let go of the lock, and the policies may have changed.
		if err := s.ledger.CheckCost(n, ruleErrors); err != nil {
			return Decision{}, err
		}
		if account < 0 {
			noPlace := rule.Status{Limit: uint64(s.ledger.MaxCost), Wait: wait, Reset: wait}
			return Decision(noPlace.Decision(0)), nil
		}
	}

	d := s.ledger.take(account, now, uint64(n))
	if d.Allowed && n > 0 {
		l.setSource(s.owner(account), source)
	} else if !d.Allowed && s.capped {
		s.pin(account, now, uint64(n))
	}
	return d, nil
}

// Wait is [Limiter.Wait] for one key. Waiters for other keys do not delay it.
func (l *Keyed[K]) Wait(ctx context.Context, key K, n int) error {
	if mapkey.IsNaN(key) {
		return errNaN
	}
	s, _ := l.locate(key)
	s.mu.Lock()
	set := s.ledger.Set
	s.mu.Unlock()
	if err := set.CheckCost(n, ruleErrors); err != nil {
		return err
	}

	queue := l.waiters.join(key)
	defer l.waiters.leave(key)
	return queue.wait(ctx, n, func(n int) (Decision, error) { return l.Take(key, n) })
}

// Adjust is [Limiter.Adjust] for one key. It fails with [ErrInvalid] for a NaN key,
// and with [ErrTooLarge] if n is positive and the cap leaves no place for a new key.
func (l *Keyed[K]) Adjust(key K, n int) error {
	if mapkey.IsNaN(key) {
		return errNaN
	}
	if n == 0 {
		return nil
	}
	s, id := l.locate(key)
	now := l.now()
	l.sweepIfDue(now)
	s.mu.Lock()
	defer s.mu.Unlock()

	account := s.find(key, id)
	if account < 0 {
		if n < 0 {
			return nil
		}
		account, _ = l.admit(s, key, id, now, fromClock)
		if account < 0 {
			return fmt.Errorf("%w: all %d places are held by keys that are being limited", ErrTooLarge, l.maxKeys)
		}
	}
	l.setSource(s.owner(account), fromClock)
	if n > 0 {
		s.ledger.spend(account, now, rule.Magnitude(n))
		return nil
	}
	s.ledger.refund(account, now, rule.Magnitude(n))
	s.requeue(account)
	l.wakeWaiters(key, l.isFull())
	return nil
}

// Reset is [Limiter.Reset] for one key, which it forgets.
func (l *Keyed[K]) Reset(key K) {
	s, id := l.locate(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if account := s.find(key, id); account >= 0 {
		wasFull := l.isFull()
		s.remove(account)
		l.keys.Add(-1)
		l.wakeWaiters(key, wasFull)
	}
}

// wakeWaiters follows a gift to key. At the cap that may also have made a place,
// for which any waiter may be waiting.
func (l *Keyed[K]) wakeWaiters(key K, wasFull bool) {
	if wasFull {
		l.waiters.wakeAll()
	} else {
		l.waiters.wake(key)
	}
}

// Peek is [Limiter.Peek] for one key, and stores nothing. It describes the policies
// alone, whether or not the cap has a place for the key. A NaN key has nothing left.
func (l *Keyed[K]) Peek(key K) []Decision {
	s, id := l.locate(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if account := s.find(key, id); account >= 0 {
		return s.ledger.peek(account, l.now())
	}
	decisions := make([]Decision, len(s.ledger.Rules))
	for j, r := range s.ledger.Rules {
		decisions[j].Limit = int(r.Limit)
		if !mapkey.IsNaN(key) {
			decisions[j].Allowed = true
			decisions[j].Remaining = int(r.Limit)
		}
	}
	return decisions
}

// SetPolicies is [Limiter.SetPolicies] for all keys at one moment. It takes time
// in proportion to their number, and other calls wait for it.
func (l *Keyed[K]) SetPolicies(policies ...Policy) error {
	set, err := rule.NewSet(policies, ruleErrors)
	if err != nil {
		return err
	}
	l.sweeper.mu.Lock()
	defer l.sweeper.mu.Unlock()
	for i := range l.shards {
		l.shards[i].mu.Lock()
	}
	now := l.now()
	for i := range l.shards {
		l.shards[i].setRules(set, now)
		l.shards[i].mu.Unlock()
	}
	l.sweeper.interval = sweepInterval(set.Rules)
	l.sweepAt.Store(min(l.sweepAt.Load(), after(now, l.sweeper.interval)))
	l.waiters.wakeAll()
	return nil
}

// locate hashes key. Call it before reading the clock, which then costs nothing.
func (l *Keyed[K]) locate(key K) (*shard[K], keyID) {
	hash := l.hashers[0].Sum(key)
	id := keyID{hash: uint32(hash)}
	if l.hashers[1].ReadsStrings() {
		id.fingerprint = l.hashers[1].Sum(key)
	}
	s := &l.shards[(hash>>32)%shardCount]
	s.prefetch(id)
	return s, id
}

func (l *Keyed[K]) isFull() bool { return l.keys.Load() >= l.maxKeys }

// admit returns an account for a key that the locked shard s does not hold. If the
// cap leaves no place, it returns -1 and the time until there is one.
//
// It may release the lock and take it again, since no call waits for a second
// shard while it holds one. Another call may then add the key first.
func (l *Keyed[K]) admit(s *shard[K], key K, id keyID, now uint64, source timeSource) (account int, wait uint64) {
	if source == replayed {
		s.mu.Unlock()
		l.sweepReplayed(now)
		s.mu.Lock()
		if account := s.find(key, id); account >= 0 {
			return account, 0
		}
	}
	for {
		if until := s.barredUntil(id); now < until {
			return -1, until - now
		}
		if l.reservePlace(s) {
			return l.add(s, key, id, source), 0
		}
		if wait > 0 {
			return -1, wait
		}
		arrivals := l.arrivals.Load()
		s.mu.Unlock()
		wait = l.evict(now, source)
		s.mu.Lock()
		if account := s.find(key, id); account >= 0 {
			return account, 0
		}
		// This very key may have come and gone meanwhile, and been one of those that
		// left no place. So that verdict stands only if no key has come.
		if l.arrivals.Load() != arrivals {
			wait = 0
		}
	}
}

// reservePlace counts one more key for the locked shard s, unless the cap forbids it.
func (l *Keyed[K]) reservePlace(s *shard[K]) bool {
	for {
		n := l.keys.Load()
		if n >= l.maxKeys {
			return false
		}
		// The bounds go first. Whoever sees the new count then also sees that this
		// shard needs a look, and waits for its lock.
		s.clearBounds()
		if s.capped {
			l.arrivals.Add(1)
		}
		if l.keys.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// add gives key the place that was reserved for it.
func (l *Keyed[K]) add(s *shard[K], key K, id keyID, source timeSource) int {
	if s.keepsKeys {
		key = l.cloner.Clone(key)
	}
	account := s.add(key, id, source)
	if source == fromClock {
		// The caller read the clock before it had the lock. If this very key was
		// forgotten in between, it must not start again at that older time.
		s.ledger.records[account].changedAt = s.forgotAt
	}
	if s.capped {
		s.evictionStates[account].arrival = l.arrivals.Load()
		s.requeue(account)
	}
	l.setSource(s.owner(account), source)
	return account
}

// setSource records where the time of an account's latest change came from.
func (l *Keyed[K]) setSource(o *owner, source timeSource) {
	o.source = source
	if source == fromClock && !l.usesClock.Load() { // a load is far cheaper than a store
		l.usesClock.Store(true)
	}
}
