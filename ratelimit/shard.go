package ratelimit

import (
	"sync"
	"sync/atomic"

	"github.com/marrow/marrow/ratelimit/internal/keyindex"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

const shardCount = 64

// A shard holds some of a Keyed's keys, under a lock of its own. Each key has an
// account number, which is its position in the ledger and in the slices here.
//
// Invariants:
//   - An account is either vacant, zero and listed in vacant, or in the index.
//   - No account refills before refillBound.
//   - No account is a better victim than victimBound says; see evict.go.
type shard[K comparable] struct {
	mu      sync.Mutex
	index   keyindex.Index
	entries []entry
	ledger  ledger

	keepsKeys bool // false for strings, which their fingerprints stand for
	capped    bool
	keys      []K      // only if keepsKeys
	tenures   []tenure // only if capped
	vacant    []int32

	forgotAt uint64 // the latest refill among the forgotten keys that went by the clock
	queues   *evictionQueues
	barred   *barTable

	// These are written under the lock, and read without it to choose a shard.
	refillBound, victimBound atomic.Uint64
}

// A keyID is what a shard knows of a key's hashes.
type keyID struct {
	fingerprint uint64 // for strings only: a second, independent hash
	hash        uint32
}

// An entry describes the owner of an account. It spells out a keyID, whose padding
// would make it half as large again.
type entry struct {
	fingerprint uint64
	hash        uint32
	owned       bool
	source      timeSource // of the account's last change
}

// find returns the account of key, or -1.
func (s *shard[K]) find(key K, id keyID) int {
	account, next := s.index.Next(id.hash, id.hash)
	for account >= 0 {
		if s.entries[account].fingerprint == id.fingerprint && (!s.keepsKeys || s.keys[account] == key) {
			break
		}
		account, next = s.index.Next(id.hash, next)
	}
	return account
}

// add returns a new account for key.
func (s *shard[K]) add(key K, id keyID, source timeSource) int {
	account := len(s.entries)
	if last := len(s.vacant) - 1; last >= 0 {
		account = int(s.vacant[last])
		s.vacant = s.vacant[:last]
	} else {
		s.grow()
	}
	s.entries[account] = entry{id.fingerprint, id.hash, true, source}
	if s.keepsKeys {
		s.keys[account] = key
	}
	s.index.Add(id.hash, account)
	return account
}

// grow appends a zero account.
func (s *shard[K]) grow() {
	s.entries = append(s.entries, entry{})
	s.ledger.addAccount()
	if s.keepsKeys {
		var zero K
		s.keys = append(s.keys, zero)
	}
	if s.capped {
		s.tenures = append(s.tenures, tenure{})
	}
}

// remove makes an account vacant.
func (s *shard[K]) remove(account int) {
	s.index.Delete(s.entries[account].hash, account)
	s.entries[account] = entry{}
	s.ledger.clear(account)
	if s.keepsKeys {
		var zero K
		s.keys[account] = zero
	}
	if s.capped {
		s.tenures[account] = tenure{}
	}
	s.vacant = append(s.vacant, int32(account))
}

// compact moves the accounts that have an owner to new arrays that fit them.
func (s *shard[K]) compact() {
	entries, keys, tenures, old := s.entries, s.keys, s.tenures, s.ledger
	s.index = keyindex.Index{}
	s.entries, s.keys, s.tenures, s.vacant, s.queues = nil, nil, nil, nil, nil
	s.ledger.cells, s.ledger.rings = nil, nil

	for account, e := range entries {
		if !e.owned {
			continue
		}
		s.index.Add(e.hash, len(s.entries))
		s.entries = append(s.entries, e)
		s.ledger.cells = append(s.ledger.cells, old.cellsOf(account)...)
		s.ledger.rings = append(s.ledger.rings, old.ringsOf(account)...)
		if s.keepsKeys {
			s.keys = append(s.keys, keys[account])
		}
		if s.capped {
			s.tenures = append(s.tenures, tenures[account])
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
		if e := s.entries[account]; e.owned && e.source == fromClock {
			return now
		}
		return 0
	})
	s.queues = nil
	for account := range s.entries {
		s.requeue(account)
	}
}
