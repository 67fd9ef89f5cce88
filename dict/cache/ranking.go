package cache

import (
	"math"
	"slices"
)

// A ranking is the order of eviction under LRU and LFU. LRU has one list, from the
// least recently used slot to the most. LFU has such a list for each count of uses,
// so a use moves a slot up one list, and counts are halved by joining the lists in
// pairs:
//
//	3 uses   d - a                    halved:
//	2 uses   e                        1 use    f - c - b   becomes 0 uses
//	1 use    f - c - b   <- evict f   2 and 3  e - d - a   becomes 1 use
//
// Invariants, for LFU, once the pending uses are applied:
//   - A slot is in the list of its count.
//   - The lists below lowest are empty.
type ranking struct {
	// Uses wait here and are applied together, before anything else touches the
	// lists. That changes no result, but lets their cache misses overlap.
	pendingCount int32
	pending      [31]int32

	lists lists

	// For LFU only.
	counts   []useCount // for each slot
	lowest   int32
	halvings uint32
	uses     int64 // since the last halving
	period   int64 // the uses from one halving to the next
}

// A useCount is brought up to date only when its slot is linked.
type useCount struct {
	uses     uint8
	halvings uint32 // the ranking's at that time
}

const (
	maxLFUUses      = math.MaxUint8
	minPeriod       = 500
	periodEachEntry = 10
)

func newRanking(p Policy, expectedEntries int) *ranking {
	if p == LRU {
		return &ranking{lists: lists{count: 1}}
	}
	period := periodEachEntry * min(int64(expectedEntries), math.MaxInt32)
	return &ranking{lists: lists{count: maxLFUUses + 1}, period: max(minPeriod, period)}
}

func (r *ranking) isLRU() bool { return r.lists.count == 1 }

func (r *ranking) clone() *ranking {
	c := *r
	c.lists, c.counts = r.lists.clone(), slices.Clone(r.counts)
	return &c
}

// add ranks the slot of a new key, which counts as its first use.
func (r *ranking) add(i int32) {
	r.applyPending()
	r.lists.include(i)
	if !r.isLRU() {
		if int(i) == len(r.counts) {
			r.counts = append(r.counts, useCount{})
			r.period = max(r.period, periodEachEntry*int64(len(r.counts)))
		}
		r.counts[i] = useCount{}
	}
	r.pushUsed(i)
}

// remove unlinks slot i, which keeps its count.
func (r *ranking) remove(i int32) {
	r.applyPending()
	r.lists.remove(i)
}

func (r *ranking) use(i int32) {
	r.pending[r.pendingCount] = i
	r.pendingCount++
	if int(r.pendingCount) == len(r.pending) {
		r.applyPending()
	}
}

func (r *ranking) applyPending() {
	for _, i := range r.pending[:r.pendingCount] {
		r.lists.remove(i)
		r.pushUsed(i)
	}
	r.pendingCount = 0
}

// push links a slot that is in no list, as the most recently used of its count.
func (r *ranking) push(i int32) {
	var list int32
	if !r.isLRU() {
		list = int32(r.usesOf(i))
		r.lowest = min(r.lowest, list)
	}
	r.lists.pushBack(list, i)
}

// pushUsed is push that counts a use.
func (r *ranking) pushUsed(i int32) {
	if r.isLRU() {
		r.lists.pushBack(0, i)
		return
	}
	r.counts[i] = useCount{min(r.usesOf(i), maxLFUUses-1) + 1, r.halvings}
	r.push(i)
	r.uses++
	if r.uses == r.period {
		r.halve()
	}
}

func (r *ranking) usesOf(i int32) uint8 {
	count := r.counts[i]
	return count.uses >> (r.halvings - count.halvings)
}

// halve joins lists 2n and 2n+1 as list n.
func (r *ranking) halve() {
	for list := int32(1); list < r.lists.count; list++ {
		r.lists.moveAll(list, list/2)
	}
	r.uses = 0
	r.lowest /= 2
	r.halvings++
}

// victim returns the slot to evict. There must be one.
func (r *ranking) victim() int32 {
	r.applyPending()
	for r.lists.isEmpty(r.lowest) {
		r.lowest++
	}
	return r.lists.front(r.lowest)
}
