package ratelimit

import (
	"math"

	"github.com/marrow/marrow/internal/heap"
)

// At the cap, a new key needs a victim. A shard that has been asked for one keeps
// its accounts in two heaps:
//
//   - byRefill, by the instant when they have refilled. Such a victim costs nothing.
//   - byPriority. An account that may be evicted now is there by its rank: the share
//     that it has spent, and then its age. Any other is there by the instant from
//     which it may be. Ranks are below all instants, so in both heaps a head at or
//     below the present is a victim, and one above it says how long to wait.
//
// The heaps are lazy, so that spending never has to touch them. Spending only moves
// an account back, so an item may be too near the head, and is put right when it
// gets there. Whatever moves an account forward pushes another item for it. Items of
// removed keys are dropped at the head, and the heaps are built anew when
// duplicates have doubled their size.
type evictionQueues struct {
	byRefill, byPriority heap.Min[uint64, int32]
}

// An evictionState is what decides whether an account may be evicted, beside its spending.
type evictionState struct {
	arrival     uint64 // the limiter's count of new keys when this one came
	pinnedUntil uint64 // when the rules that have denied it will have refilled
}

// A rank is the leading 21 bits of the share as a float32, followed by the low
// bits of the arrival. So it is below firstInstant.
const (
	shareShift  = 9
	arrivalBits = 38
)

// evict forgets one key and returns 0, or else returns the time until it could.
func (l *Keyed[K]) evict(now uint64, source timeSource) (wait uint64) {
	for l.isFull() {
		judgedAt, usesClock := now, l.usesClock.Load()
		if source != fromClock && usesClock {
			judgedAt = min(now, l.now()) // no caller can make it later for the clock's keys
		}
		arrivals := l.arrivals.Load()
		s, bound := l.mostPromisingShard(judgedAt)
		if bound > judgedAt {
			if l.isFull() && l.arrivals.Load() == arrivals {
				return bound - judgedAt
			}
			continue // keys came or went while the shards were read
		}
		s.mu.Lock()
		s.updateBounds(judgedAt)
		// The bound may have been too low, so the shard must still be the best. And
		// one of its keys may meanwhile have become the first to go by the clock.
		if s.bound(judgedAt) <= bound && l.isFull() && l.usesClock.Load() == usesClock {
			s.evictHead(judgedAt)
			l.keys.Add(-1)
			s.updateBounds(judgedAt) // last, or others might see neither a victim nor a place
			s.mu.Unlock()
			return 0
		}
		s.mu.Unlock()
	}
	return 0
}

func (l *Keyed[K]) mostPromisingShard(now uint64) (*shard[K], uint64) {
	best, lowest := &l.shards[0], uint64(never)
	for i := range l.shards {
		if bound := l.shards[i].bound(now); bound < lowest {
			best, lowest = &l.shards[i], bound
		}
	}
	return best, lowest
}

// bound returns a priority that no account of the shard is below, taking that of a
// refilled account as 0. It needs no lock.
func (s *shard[K]) bound(now uint64) uint64 {
	refill := s.refillBound.Load()
	if refill <= now {
		return 0
	}
	return min(refill, s.victimBound.Load())
}

// updateBounds brings a true item to the head of each heap, and makes the bounds exact.
func (s *shard[K]) updateBounds(now uint64) {
	if s.queues == nil {
		s.queues = &evictionQueues{}
		for account := range s.slots() {
			o := s.owner(account)
			if o.state == owned {
				s.queues.byRefill.Push(s.ledger.refilledAt(account), int32(account))
				s.queues.byPriority.Push(s.priority(account, now), int32(account))
			}
		}
	}
	s.refillBound.Store(s.correctHead(&s.queues.byRefill, s.ledger.refilledAt))
	s.victimBound.Store(s.correctHead(&s.queues.byPriority, func(account int) uint64 { return s.priority(account, now) }))
}

// correctHead works on h until its head has the priority that it should have, and
// returns that.
func (s *shard[K]) correctHead(h *heap.Min[uint64, int32], priorityOf func(account int) uint64) uint64 {
	for len(*h) > 0 {
		head := (*h)[0]
		if s.owner(int(head.Value)).state != owned {
			h.Pop()
			continue
		}
		priority := priorityOf(int(head.Value))
		if priority == head.Priority {
			return priority
		}
		h.ReplaceMin(priority, head.Value)
	}
	return never
}

// evictHead removes the victim that updateBounds has just found.
func (s *shard[K]) evictHead(now uint64) {
	queue := &s.queues.byPriority
	if s.refillBound.Load() <= now {
		queue = &s.queues.byRefill
	}
	account := int(queue.Pop().Value)
	safeFrom := min(s.evictableAt(account), s.ledger.refilledAt(account))
	if o := s.owner(account); o.source == fromClock {
		s.forgotAt = max(s.forgotAt, safeFrom)
	} else {
		s.bar(o.hash, safeFrom)
	}
	s.remove(account)
}

// requeue makes up for a change that may have moved the account forward.
func (s *shard[K]) requeue(account int) {
	s.clearBounds()
	if s.capped {
		t := &s.evictionStates[account]
		t.pinnedUntil = min(t.pinnedUntil, s.ledger.refilledAt(account))
	}
	if s.queues == nil {
		return
	}
	if max(len(s.queues.byRefill), len(s.queues.byPriority)) > 2*s.count {
		s.queues = nil
		return
	}
	s.queues.byRefill.Push(0, int32(account))
	s.queues.byPriority.Push(0, int32(account))
}

// priority returns the account's place in byPriority.
func (s *shard[K]) priority(account int, now uint64) uint64 {
	if at := s.evictableAt(account); at > now {
		return at
	}
	now = max(now, s.ledger.changedAt(account))
	var share float32
	for j := range s.ledger.Rules {
		status := s.ledger.status(account, j, now, 0)
		share = max(share, float32(status.Limit-status.Left)/float32(status.Limit))
	}
	// The bits of positive floats are in the same order as their values.
	return uint64(math.Float32bits(share)>>shareShift)<<arrivalBits | s.evictionStates[account].arrival%(1<<arrivalBits)
}

// evictableAt returns the instant from which the account is not pinned and has
// spent at most half of each limit.
func (s *shard[K]) evictableAt(account int) uint64 {
	return max(s.evictionStates[account].pinnedUntil, s.ledger.halfRefilledAt(account))
}

// pin keeps an account that was denied a cost of n until the rules that denied it
// have refilled. Its share alone would not, if n is large or the limit is small.
func (s *shard[K]) pin(account int, now, n uint64) {
	t := &s.evictionStates[account]
	for j := range s.ledger.Rules {
		if s.ledger.drainedAt(account, j, s.ledger.Rules[j].Limit-n) > now {
			t.pinnedUntil = max(t.pinnedUntil, s.ledger.drainedAt(account, j, 0))
		}
	}
}

// A barTable guards against a wrong time at the cap. Keys that TakeAt has dated can
// be evicted only on the word of the new key's time, which may be far ahead. So the
// table keeps, by hash, the instant from which the victim could rightly be evicted,
// and a key that comes back with an earlier time finds no place. While times only
// go forward it bars nobody.
type barTable [64]uint64

func (s *shard[K]) bar(hash uint32, until uint64) {
	if s.barred == nil {
		s.barred = new(barTable)
	}
	slot := &s.barred[hash%uint32(len(s.barred))]
	*slot = max(*slot, until)
}

func (s *shard[K]) barredUntil(id keyID) uint64 {
	if s.barred == nil {
		return 0
	}
	return s.barred[id.hash%uint32(len(s.barred))]
}
