// Package bptree is the deterministic skip list under package skiplist and the
// large form of the sorted set. Only the search depends on how keys compare: it
// gives a [Path], and everything else works from a spot or a rank.
//
// Terms:
//
//   - A lane is one level of the list, in key order. Lane 0 has every entry.
//   - A node is a run of neighbours in a lane, held in one array.
//   - A leaf is a node of lane 0. A node of any higher lane is an index: for each
//     node of the lane below, it has that node's first key and a link to it.
//   - The root is the one node of the top lane.
package bptree

import (
	"slices"
	"unsafe"
)

// An Entry is a key and its value. The value comes first because Go pads a
// struct that ends in an empty field.
type Entry[K, V any] struct {
	Value V
	Key   K
}

// A link leads to a node. It holds the node's length, so that a search knows
// which entries to load before the first of them arrives.
type link struct {
	first unsafe.Pointer // see entries
	len   int
	count int // entries of lane 0 under the node
}

// entries returns the node that a link leads to. X must be the list's value
// type for a leaf, and link for an index. An untyped pointer lets one piece of
// code balance both kinds.
func entries[K, X any](to *link) []Entry[K, X] {
	return unsafe.Slice((*Entry[K, X])(to.first), to.len)
}

// reallocate moves a node to a new array with the given room.
func reallocate[K, X any](to *link, room int) {
	node := make([]Entry[K, X], room)
	copy(node, entries[K, X](to))
	to.first = unsafe.Pointer(&node[0])
}

// open makes a gap of n entries at slot i of a node that has room for them.
func open[K, X any](to *link, i, n int) (gap []Entry[K, X]) {
	to.len += n
	node := entries[K, X](to)
	copy(node[i+n:], node[i:])
	return node[i : i+n]
}

// cut removes n entries from slot i of a node.
func cut[K, X any](to *link, i, n int) {
	to.len = len(slices.Delete(entries[K, X](to), i, i+n))
}

// A Tree is a sequence of entries in key order. The zero Tree is empty.
// Assignment shares the nodes.
type Tree[K, V any] struct {
	root   link
	height int // the number of lanes above lane 0
	room   int // of the root's array; every other node's is width
	writes uint64
}

// A Path is a place in lane 0: the slot taken in each node on the way down,
// with the leaf's in the lowest bits. A write invalidates it.
//
// Path and the small helpers of a search are generic even where they need not be.
// A map's code is compiled in the package that uses it, which does not import
// this one, and from here only generic functions are inlined there.
type Path[K any] uint64

// Ten lanes fit in a Path, and hold more entries than any machine's memory.
const slotBits = 6

func (s Path[K]) slot(lane int) int { return int(s>>(uint(lane)*slotBits&63)) & (1<<slotBits - 1) }

func (s Path[K]) then(slot int) Path[K] { return s<<slotBits | Path[K](slot) }

// Len returns the number of entries.
func (l *Tree[K, V]) Len() int { return l.root.count }

// Rank returns the number of entries before a spot.
func (l *Tree[K, V]) Rank(s Path[K]) int {
	rank, to := s.slot(0), &l.root
	for lane := l.height; lane > 0; lane-- {
		index, slot := entries[K, link](to), s.slot(lane)
		if slot <= len(index)/2 {
			rank += countUnder(index[:slot])
		} else {
			rank += to.count - countUnder(index[slot:])
		}
		to = &index[slot].Value
	}
	return rank
}

func countUnder[K any](index []Entry[K, link]) (count int) {
	for i := range index {
		count += index[i].Value.count
	}
	return count
}

// leafAt returns the spot of a rank, which must be in range, and its leaf.
func (l *Tree[K, V]) leafAt(rank int) (s Path[K], leaf []Entry[K, V]) {
	to := &l.root
	for range l.height {
		index, slot := entries[K, link](to), 0
		if rank <= to.count/2 {
			for ; rank >= index[slot].Value.count; slot++ {
				rank -= index[slot].Value.count
			}
		} else {
			for slot, rank = len(index), rank-to.count; rank < 0; {
				slot--
				rank += index[slot].Value.count
			}
		}
		s, to = s.then(slot), &index[slot].Value
	}
	return s.then(rank), entries[K, V](to)
}

// Leaf returns the leaf that holds a rank, which must be in range, and the
// rank's slot. They are valid for as long as [Tree.Writes] stays the same.
func (l *Tree[K, V]) Leaf(rank int) (leaf []Entry[K, V], slot int) {
	s, leaf := l.leafAt(rank)
	touch(leaf)
	return leaf, s.slot(0)
}

// Writes returns a number that changes whenever an entry may have moved.
func (l *Tree[K, V]) Writes() uint64 { return l.writes }

// At returns the entry of a rank, or false if there is none.
func (l *Tree[K, V]) At(rank int) (key K, value V, ok bool) {
	if rank < 0 || rank >= l.Len() {
		return key, value, false
	}
	s, leaf := l.leafAt(rank)
	e := &leaf[s.slot(0)]
	return e.Key, e.Value, true
}

// Insert adds an entry at the spot where a search has missed its key.
func (l *Tree[K, V]) Insert(s Path[K], key K, value V) {
	if l.root.len == l.room {
		l.growRoot()
	}
	leaf := l.recount(s, 1)
	open[K, V](leaf, s.slot(0), 1)[0] = Entry[K, V]{value, key}
	if leaf.len == width {
		l.repair(s)
	} else if s.slot(0) == 0 {
		l.rekey(s, key)
	}
}

// Delete removes the entry at the spot where a search has found it.
func (l *Tree[K, V]) Delete(s Path[K]) { l.deleteRun(s, 1) }

// DeleteSlice removes the ranks [from, to), clamped to the list, and returns
// how many they were.
func (l *Tree[K, V]) DeleteSlice(from, to int) int {
	from, to = Clamp(from, to, l.Len())
	if to-from == l.Len() {
		l.Clear()
		return to - from
	}
	for left := to - from; left > 0; {
		s, leaf := l.leafAt(from)
		n := min(left, len(leaf)-s.slot(0))
		l.deleteRun(s, n)
		left -= n
	}
	return to - from
}

// Clamp narrows [from, to) to [0, n). An empty result has from equal to to.
func Clamp(from, to, n int) (int, int) {
	from = min(max(from, 0), n)
	return from, min(max(to, from), n)
}

// deleteRun removes n entries of one leaf.
func (l *Tree[K, V]) deleteRun(s Path[K], n int) {
	leaf := l.recount(s, -n)
	cut[K, V](leaf, s.slot(0), n)
	if leaf.len < minLen {
		l.repair(s)
	} else if s.slot(0) == 0 {
		l.rekey(s, entries[K, V](leaf)[0].Key)
	}
}

// recount adds n to each count above a spot, and returns the link to its leaf.
func (l *Tree[K, V]) recount(s Path[K], n int) *link {
	l.writes++
	to := &l.root
	for lane := l.height; lane > 0; lane-- {
		to.count += n
		to = &entries[K, link](to)[s.slot(lane)].Value
	}
	to.count += n
	return to
}

// Clear removes all entries.
func (l *Tree[K, V]) Clear() { *l = Tree[K, V]{writes: l.writes + 1} }

// Clone returns an independent copy.
func (l *Tree[K, V]) Clone() Tree[K, V] {
	c := *l
	if c.Len() > 0 {
		cloneUnder[K, V](&c.root, c.height, c.room)
	}
	return c
}

func cloneUnder[K, V any](to *link, lane, room int) {
	if lane == 0 {
		reallocate[K, V](to, room)
		return
	}
	reallocate[K, link](to, room)
	index := entries[K, link](to)
	for i := range index {
		cloneUnder[K, V](&index[i].Value, lane-1, width)
	}
}
