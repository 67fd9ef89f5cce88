package topk

import (
	"math/bits"
	"slices"
	"strings"
)

// A heap is the list of the k leading keys. Its places form a binary min-heap of counts,
// in the very order that Redis keeps, since that decides who is pushed out. An entry
// never moves, so that a hash table can lead from a key to its place.
//
//	buckets   by fingerprint   | . | 2 | . | 0 |
//	                                 v       v
//	entries                    2 "c"         0 "a" -> 1 "b"
//	                              ^v            ^v       ^v
//	places                     | count 4 | count 9 | count 7 |
//
// Invariants:
//   - There are k places and k entries, and each points to the one that points to it.
//   - An entry is in the chain of its fingerprint's bucket exactly if it is not blank.
//   - No two entries have the same key, and a blank one's place has a count of 0.
//
// The heap order is not among them: as in Redis, a place whose count falls does not rise.
type heap struct {
	places  []place // place p has the children 2p+1 and 2p+2
	entries []entry
	buckets []int32 // the first entry of each chain; their number is a power of two
}

type place struct {
	count uint32
	entry int32
}

type entry struct {
	key         string
	fingerprint uint32
	place       int32
	next        int32 // in the bucket's chain
	blank       bool
}

const (
	none = -1 // no entry

	// bytesPerPlace covers a place, an entry and up to eight buckets. It keeps k below
	// 2^30 in a sketch of table.MaxBytes, so int32 holds every index.
	bytesPerPlace = 8 + 32 + 8*4
)

func newHeap(k int) heap {
	h := heap{places: make([]place, k), entries: make([]entry, k), buckets: make([]int32, 4<<bits.Len(uint(k-1)))}
	h.clear()
	return h
}

func (h *heap) clear() {
	for i := range h.places {
		h.places[i] = place{entry: int32(i)}
		h.entries[i] = entry{place: int32(i), blank: true}
	}
	for i := range h.buckets {
		h.buckets[i] = none
	}
}

func (h *heap) clone() heap {
	return heap{slices.Clone(h.places), slices.Clone(h.entries), slices.Clone(h.buckets)}
}

// rootCount returns the count that a key needs to be listed.
func (h *heap) rootCount() uint32 { return h.places[0].count }

func (h *heap) bucket(fingerprint uint32) *int32 {
	return &h.buckets[uint(fingerprint)&uint(len(h.buckets)-1)]
}

// find returns key's entry, or none.
func (h *heap) find(key string, fingerprint uint32) int32 {
	for i := *h.bucket(fingerprint); i != none; i = h.entries[i].next {
		if e := &h.entries[i]; e.fingerprint == fingerprint && e.key == key {
			return i
		}
	}
	return none
}

// put gives key the count. A key that is not listed replaces the root's, which put
// returns unless it was blank.
func (h *heap) put(key string, fingerprint, count uint32) (evicted string, ok bool) {
	i := h.find(key, fingerprint)
	if i == none {
		i = h.places[0].entry
		if e := &h.entries[i]; !e.blank {
			evicted, ok = e.key, true
			h.unlink(i)
		}
		h.fill(i, key, fingerprint)
	}
	h.sink(int(h.entries[i].place), place{count, i})
	return evicted, ok
}

// fill stores a copy of key in an entry that is in no chain, and links it.
func (h *heap) fill(i int32, key string, fingerprint uint32) {
	first := h.bucket(fingerprint)
	h.entries[i] = entry{key: strings.Clone(key), fingerprint: fingerprint, place: h.entries[i].place, next: *first}
	*first = i
}

func (h *heap) unlink(i int32) {
	link := h.bucket(h.entries[i].fingerprint)
	for *link != i {
		link = &h.entries[*link].next
	}
	*link = h.entries[i].next
}

// sink puts moved at place p, or below if a child's count is lower. As in Redis, an
// equal count suffices for the first step, and the left child wins a tie.
func (h *heap) sink(p int, moved place) {
	limit := uint64(moved.count) + 1
	for child := 2*p + 1; child < len(h.places); child = 2*p + 1 {
		if child+1 < len(h.places) && h.places[child+1].count < h.places[child].count {
			child++
		}
		if uint64(h.places[child].count) >= limit {
			break
		}
		h.set(p, h.places[child])
		p = child
		limit = uint64(moved.count)
	}
	h.set(p, moved)
}

// raise moves the blank place p up, past every place with a count.
func (h *heap) raise(p int) {
	moved := h.places[p]
	for ; p > 0 && h.places[(p-1)/2].count > 0; p = (p - 1) / 2 {
		h.set(p, h.places[(p-1)/2])
	}
	h.set(p, moved)
}

func (h *heap) set(p int, to place) {
	h.places[p] = to
	h.entries[to.entry].place = int32(p)
}
