package ratelimit

import (
	"sync"
	"sync/atomic"

	"github.com/marrow/marrow/internal/prefetch"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

const shardCount = 64

// A table is rebuilt at maxLoad, to a size that its keys fill to rebuiltLoad, and
// also once a sweep has left it below minLoad. All are percentages.
const (
	maxLoad     = 80
	rebuiltLoad = 55
	minLoad     = 10
)

// A shard holds some of a Keyed's keys, under a lock of its own. It is a linearly
// probed hash table, and the slot of a key is also its account: its position in the
// ledger and in each slice here. So a request usually finds its key and its counts
// with one cache miss.
//
// A removed key leaves a tombstone, so that accounts keep their numbers until the
// table is rebuilt. The eviction queues rely on that.
//
// Invariants:
//   - No empty slot lies between a key and its home, the slot that its hash gives.
//   - Keys and tombstones fill at most maxLoad of the slots, so every search ends.
//   - An account without a key is zero.
//   - No account refills before refillBound.
//   - No account is a better victim than victimBound says; see evict.go.
type shard[K comparable] struct {
	mu     sync.Mutex
	ledger ledger

	keepsKeys         bool // false for strings, which their fingerprints stand for
	capped            bool
	keys              []K             // only if keepsKeys
	evictionStates    []evictionState // only if capped
	count, tombstones int

	forgotAt uint64 // the latest refill among the forgotten keys that went by the clock
	queues   *evictionQueues
	barred   *barTable

	// These are written under the lock, and read without it to choose a shard.
	refillBound, victimBound atomic.Uint64

	table atomic.Pointer[[]record] // the ledger's records, only to prefetch without the lock
}

// A keyID is what a shard knows of a key's hashes.
type keyID struct {
	fingerprint uint64 // for strings only: a second, independent hash
	hash        uint32
}

// An owner describes the key of an account. It spells out a keyID, whose padding
// would make it half as large again.
type owner struct {
	fingerprint uint64
	hash        uint32
	state       slotState
	source      timeSource // of the account's last change
}

type slotState uint8

const (
	empty slotState = iota
	owned
	tombstone
)

func (s *shard[K]) owner(account int) *owner { return &s.ledger.records[account].owner }

func (s *shard[K]) slots() int { return len(s.ledger.records) }

// home scales a hash to a table, whose size need not be a power of two.
func home(hash uint32, slots int) int { return int(uint64(hash) * uint64(slots) >> 32) }

// prefetch starts loading the slots where a key is likely to be, so that the wait for
// them overlaps with reading the clock and taking the lock. It needs no lock itself.
func (s *shard[K]) prefetch(id keyID) {
	const likelySlots = 4
	if table := s.table.Load(); table != nil {
		rest := (*table)[home(id.hash, len(*table)):]
		prefetch.Slice(rest[:min(len(rest), likelySlots)])
	}
}

// publishTable follows each change of the ledger's array.
func (s *shard[K]) publishTable() {
	const cachedSlots = 256 // a table of fewer is likely in the cache already
	if records := s.ledger.records; len(records) >= cachedSlots {
		s.table.Store(&records)
	} else {
		s.table.Store(nil)
	}
}

func (s *shard[K]) next(slot int) int {
	if slot+1 == s.slots() {
		return 0
	}
	return slot + 1
}

// find returns the account of key, or -1.
func (s *shard[K]) find(key K, id keyID) int {
	if s.count == 0 {
		return -1
	}
	for slot := home(id.hash, s.slots()); s.owner(slot).state != empty; slot = s.next(slot) {
		o := s.owner(slot)
		if o.hash == id.hash && o.fingerprint == id.fingerprint && o.state == owned && (!s.keepsKeys || s.keys[slot] == key) {
			return slot
		}
	}
	return -1
}

// add returns a new account for key.
func (s *shard[K]) add(key K, id keyID, source timeSource) int {
	if int64(s.count+s.tombstones+1)*100 > int64(s.slots())*maxLoad {
		s.rebuild(s.count + 1)
	}
	account := s.place(owner{id.fingerprint, id.hash, owned, source})
	if s.keepsKeys {
		s.keys[account] = key
	}
	return account
}

// place puts o in the first free slot from its home on, and returns that.
func (s *shard[K]) place(o owner) int {
	slot := home(o.hash, s.slots())
	for s.owner(slot).state == owned {
		slot = s.next(slot)
	}
	if s.owner(slot).state == tombstone {
		s.tombstones--
	}
	*s.owner(slot) = o
	s.count++
	return slot
}

// remove forgets the key of an account.
func (s *shard[K]) remove(account int) {
	s.count--
	s.ledger.clear(account)
	if s.owner(s.next(account)).state != empty { // a search may have to go on past this slot
		s.owner(account).state = tombstone
		s.tombstones++
	}
	if s.keepsKeys {
		var zero K
		s.keys[account] = zero
	}
	if s.capped {
		s.evictionStates[account] = evictionState{}
	}
}

// shrink gives memory back if most of the table is unused.
func (s *shard[K]) shrink() {
	if int64(s.count)*100 < int64(s.slots())*minLoad {
		s.rebuild(s.count)
	}
}

// rebuild moves the keys to a table that suits the given number of them.
func (s *shard[K]) rebuild(count int) {
	keys, evictionStates, old := s.keys, s.evictionStates, s.ledger
	size := int((int64(count)*100 + rebuiltLoad - 1) / rebuiltLoad)
	s.ledger.allocate(size)
	s.publishTable()
	if s.keepsKeys {
		s.keys = make([]K, size)
	}
	if s.capped {
		s.evictionStates = make([]evictionState, size)
	}
	s.count, s.tombstones, s.queues = 0, 0, nil

	for from := range old.records {
		o := old.records[from].owner
		if o.state != owned {
			continue
		}
		to := s.place(o)
		s.ledger.copyFrom(to, &old, from)
		if s.keepsKeys {
			s.keys[to] = keys[from]
		}
		if s.capped {
			s.evictionStates[to] = evictionStates[from]
		}
	}
}

// clearBounds lowers the bounds to what is true of any account.
func (s *shard[K]) clearBounds() {
	if s.refillBound.Load() != 0 || s.victimBound.Load() != 0 { // a load is far cheaper than a store
		s.refillBound.Store(0)
		s.victimBound.Store(0)
	}
}

// setRules changes the rules when the clock shows now.
func (s *shard[K]) setRules(set rule.Set, now uint64) {
	s.ledger = s.ledger.carryOver(set, func(account int) uint64 {
		if o := s.owner(account); o.state == owned && o.source == fromClock {
			return now
		}
		return 0
	})
	s.publishTable()
	s.queues = nil
	for account := range s.slots() {
		s.requeue(account)
	}
}
