// Package bptree is a counted B+ tree: the ordered map under package skiplist, and
// the order of a large sorted set.
//
// All entries are in the leaves, which are level 0. A node of any higher level is
// an index: for each of its children, it has the child's first key, a link to it
// and the count of entries under it. Summing counts on the way down gives a rank.
//
//	level 1   [a:3      f:2    k:3]
//	           |        |      |
//	level 0   [a c d]  [f h]  [k m n]
//
// Only the search depends on how keys compare. It gives a [Path], and everything
// else works from a path or a rank. search.go has the searches, and balance.go
// splits and joins nodes.
package bptree

import (
	"slices"
	"unsafe"

	"github.com/marrow/marrow/internal/prefetch"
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
	count int // entries in the leaves under the node
}

// entries returns the node that a link leads to. X must be the tree's value
// type for a leaf, and link for an index. An untyped pointer lets one piece of
// code balance both kinds.
func entries[K, X any](to *link) []Entry[K, X] {
	return unsafe.Slice((*Entry[K, X])(to.first), to.len)
}

// reallocate moves a node to a new array with the given capacity.
func reallocate[K, X any](to *link, capacity int) {
	node := make([]Entry[K, X], capacity)
	copy(node, entries[K, X](to))
	to.first = unsafe.Pointer(&node[0])
}

// openGap makes a gap of n entries at slot i of a node that has capacity for them.
func openGap[K, X any](to *link, i, n int) (gap []Entry[K, X]) {
	to.len += n
	node := entries[K, X](to)
	copy(node[i+n:], node[i:])
	return node[i : i+n]
}

// deleteEntries removes n entries from slot i of a node.
func deleteEntries[K, X any](to *link, i, n int) {
	to.len = len(slices.Delete(entries[K, X](to), i, i+n))
}

// A Tree is a sequence of entries in key order. The zero Tree is empty.
// Assignment shares the nodes.
//
// Invariants, between writes:
//   - Every leaf is height levels below the root.
//   - Each key in an index is the first key of its child, and each link's count is
//     the number of entries in the leaves under it.
//   - No node is full. Each but the root has at least minLen entries, or half of
//     joinTotal[2] if it has only one sibling. A root that is an index has two
//     or more.
//   - The unused slots of a node are zero, so they keep nothing alive.
type Tree[K, V any] struct {
	root    link
	height  int
	rootCap int // the capacity of the root; that of every other node is nodeCap
	writes  uint64
}

// A Path is a place in a leaf: the slot taken in each node on the way down,
// with the leaf's in the lowest bits. A write invalidates it.
//
// Path and the small helpers of a search are generic even where they need not be.
// A map's code is compiled in the package that uses it, which does not import
// this one, and from here only generic functions are inlined there.
type Path[K any] uint64

// Ten levels fit in a Path, and hold more entries than any machine's memory.
const slotBits = 6

// slot returns the slot taken at a level. The mask tells the compiler that the
// shift is in range.
func (p Path[K]) slot(level int) int { return int(p>>(uint(level)*slotBits&63)) & (1<<slotBits - 1) }

// then extends a path by a slot in the next level down.
func (p Path[K]) then(slot int) Path[K] { return p<<slotBits | Path[K](slot) }

// Len returns the number of entries.
func (t *Tree[K, V]) Len() int { return t.root.count }

// Rank returns the number of entries before a path.
func (t *Tree[K, V]) Rank(p Path[K]) int {
	rank, to := p.slot(0), &t.root
	for level := t.height; level > 0; level-- {
		index, slot := entries[K, link](to), p.slot(level)
		if slot <= len(index)/2 { // sum the shorter side
			rank += countUnder(index[:slot])
		} else {
			rank += to.count - countUnder(index[slot:])
		}
		to = &index[slot].Value
	}
	return rank
}

// countUnder returns the number of entries under a part of an index.
func countUnder[K any](index []Entry[K, link]) (count int) {
	for i := range index {
		count += index[i].Value.count
	}
	return count
}

// leafAt returns the path of a rank, which must be in range, and its leaf.
func (t *Tree[K, V]) leafAt(rank int) (p Path[K], leaf []Entry[K, V]) {
	to := &t.root
	for range t.height {
		// Find the child that holds the rank, from the nearer end of the index, and
		// make the rank relative to that child.
		index, slot := entries[K, link](to), 0
		if rank <= to.count/2 {
			for rank >= index[slot].Value.count {
				rank -= index[slot].Value.count
				slot++
			}
		} else {
			slot = len(index)
			rank -= to.count
			for rank < 0 {
				slot--
				rank += index[slot].Value.count
			}
		}
		p = p.then(slot)
		to = &index[slot].Value
	}
	return p.then(rank), entries[K, V](to)
}

// Leaf returns the leaf that holds a rank, which must be in range, and the
// rank's slot. They are valid for as long as [Tree.Writes] stays the same.
func (t *Tree[K, V]) Leaf(rank int) (leaf []Entry[K, V], slot int) {
	p, leaf := t.leafAt(rank)
	prefetchLeaf(leaf)
	return leaf, p.slot(0)
}

// prefetchLeaf asks for all of a leaf at once, so that its cache misses overlap. With
// entries larger than a cache line, most of that would never be read.
func prefetchLeaf[K, V any](leaf []Entry[K, V]) {
	if unsafe.Sizeof(leaf[0]) <= 64 {
		prefetch.Slice(leaf)
	}
}

// Writes returns a number that changes whenever an entry may have moved.
func (t *Tree[K, V]) Writes() uint64 { return t.writes }

// At returns the entry of a rank, or false if there is none.
func (t *Tree[K, V]) At(rank int) (key K, value V, ok bool) {
	if rank < 0 || rank >= t.Len() {
		return key, value, false
	}
	p, leaf := t.leafAt(rank)
	e := &leaf[p.slot(0)]
	return e.Key, e.Value, true
}

// Insert adds an entry at the path where a search has missed its key.
func (t *Tree[K, V]) Insert(p Path[K], key K, value V) {
	if t.root.len == t.rootCap {
		t.growRoot()
	}
	leaf := t.addToCounts(p, 1)
	gap := openGap[K, V](leaf, p.slot(0), 1)
	gap[0] = Entry[K, V]{value, key}
	if leaf.len == nodeCap {
		t.rebalance(p)
	} else if p.slot(0) == 0 {
		t.updateFirstKey(p, key)
	}
}

// Delete removes the entry at the path where a search has found it.
func (t *Tree[K, V]) Delete(p Path[K]) { t.deleteRun(p, 1) }

// DeleteSlice removes the ranks [from, to), clamped to the tree, and returns
// how many they were.
func (t *Tree[K, V]) DeleteSlice(from, to int) int {
	from, to = Clamp(from, to, t.Len())
	if to-from == t.Len() {
		t.Clear()
		return to - from
	}
	for left := to - from; left > 0; {
		p, leaf := t.leafAt(from)
		n := min(left, len(leaf)-p.slot(0))
		t.deleteRun(p, n)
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
func (t *Tree[K, V]) deleteRun(p Path[K], n int) {
	leaf := t.addToCounts(p, -n)
	deleteEntries[K, V](leaf, p.slot(0), n)
	if leaf.len < minLen {
		t.rebalance(p)
	} else if p.slot(0) == 0 {
		t.updateFirstKey(p, entries[K, V](leaf)[0].Key)
	}
}

// addToCounts adds n to each count above a path, and returns the link to its leaf.
func (t *Tree[K, V]) addToCounts(p Path[K], n int) *link {
	t.writes++
	to := &t.root
	for level := t.height; level > 0; level-- {
		to.count += n
		to = &entries[K, link](to)[p.slot(level)].Value
	}
	to.count += n
	return to
}

// Clear removes all entries.
func (t *Tree[K, V]) Clear() { *t = Tree[K, V]{writes: t.writes + 1} }

// Clone returns an independent copy.
func (t *Tree[K, V]) Clone() Tree[K, V] {
	c := *t
	if c.Len() > 0 {
		cloneUnder[K, V](&c.root, c.height, c.rootCap)
	}
	return c
}

// cloneUnder points a link at a copy of its node and of all below it.
func cloneUnder[K, V any](to *link, level, capacity int) {
	if level == 0 {
		reallocate[K, V](to, capacity)
		return
	}
	reallocate[K, link](to, capacity)
	index := entries[K, link](to)
	for i := range index {
		cloneUnder[K, V](&index[i].Value, level-1, nodeCap)
	}
}
