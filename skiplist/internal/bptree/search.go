package bptree

import (
	"cmp"
	"strings"
	"unsafe"
)

// Each search takes, in every node on its way down, the floor of the key: the
// last slot whose key is not above it, or else slot 0. So only the comparison in
// the leaf ever looks at the smallest key of the tree. If there is a NaN it is
// that key, which lets the floor use a plain <=.
//
// The three searches differ only in their comparisons, which are written out
// because Go cannot inline one that is passed in.

// Find returns the path of key under [cmp.Compare], and its entry. If there is
// none, the entry is nil and the path is where to insert it.
func Find[K cmp.Ordered, V any](t *Tree[K, V], key K) (p Path[K], e *Entry[K, V]) {
	if t.Len() == 0 {
		return 0, nil
	}
	to := &t.root
	for range t.height {
		index := entries[K, link](to)
		slot := floor(index, key)
		p = p.then(slot)
		to = &index[slot].Value
	}
	leaf := entries[K, V](to)
	slot := floor(leaf, key)
	return result(p.then(slot), &leaf[slot], cmp.Compare(leaf[slot].Key, key))
}

// Append is a short cut for keys that come in order, as times and ids do. If key is
// above all others and the last leaf need not split, it adds the entry without a
// search. It reports whether it did.
func Append[K cmp.Ordered, V any](t *Tree[K, V], key K, value V) bool {
	if t.height == 0 { // a root leaf may have to grow
		return false
	}
	leaf := &t.root
	for range t.height {
		leaf = lastChild[K](leaf)
	}
	above := entries[K, V](leaf)[leaf.len-1].Key < key // false for NaN
	if !above || leaf.len+1 == nodeCap {
		return false
	}
	for to := &t.root; to != leaf; to = lastChild[K](to) {
		to.count++
	}
	leaf.count++
	leaf.len++
	entries[K, V](leaf)[leaf.len-1] = Entry[K, V]{value, key}
	t.writes++
	return true
}

func lastChild[K any](index *link) *link { return &entries[K, link](index)[index.len-1].Value }

// result turns the floor in a leaf into a search's result, given how its key
// compares with the one sought.
func result[K, V any](p Path[K], floor *Entry[K, V], order int) (Path[K], *Entry[K, V]) {
	if order == 0 {
		return p, floor
	}
	// The key belongs behind its floor, unless it is below the whole tree.
	return p + Path[K](bit(order < 0)), nil
}

// floor compares a number with every fourth key, and then with the three behind
// the best of those. That is more comparisons than a binary search makes, but
// none decides a branch, and the node's cache misses all overlap.
func floor[K cmp.Ordered, X any](node []Entry[K, X], key K) (slot int) {
	if unsafe.Sizeof(key) > 8 || len(node) < 4 { // strings are costly to compare
		for end := len(node); end-slot > 1; {
			if mid := (slot + end) >> 1; node[mid].Key <= key {
				slot = mid
			} else {
				end = mid
			}
		}
		return slot
	}
	// Work at one end of the tree makes these two branches easy to predict.
	if last := len(node) - 1; node[last].Key <= key {
		return last
	}
	if key < node[1].Key {
		return 0
	}
	for i := 4; uint(i) < uint(len(node)); i += 4 {
		slot += bit(node[i].Key <= key)
	}
	slot = atMost(4*slot, len(node)-4)
	n := (*[4]Entry[K, X])(node[slot : slot+4])
	return slot + bit(n[1].Key <= key) + bit(n[2].Key <= key) + bit(n[3].Key <= key)
}

// bit is 1 for true and 0 for false, which compiles to no branch.
func bit[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}

// atMost is min for slots. The built-in compiles to a branch when its result
// leads to a load.
func atMost[N ~int](slot, limit N) N {
	excess := slot - limit
	negative := excess >> 31 // all ones or none
	return limit + excess&negative
}

// FindFunc is [Find] under any order.
func FindFunc[K, V any](t *Tree[K, V], key K, compare func(a, b K) int) (p Path[K], e *Entry[K, V]) {
	if t.Len() == 0 {
		return 0, nil
	}
	to := &t.root
	for range t.height {
		index := entries[K, link](to)
		slot := floorFunc(index, key, compare)
		p = p.then(slot)
		to = &index[slot].Value
	}
	leaf := entries[K, V](to)
	prefetchLeaf(leaf) // a binary search would wait for one cache miss after another
	slot := floorFunc(leaf, key, compare)
	return result(p.then(slot), &leaf[slot], compare(leaf[slot].Key, key))
}

// floorFunc is a binary search for the floor.
func floorFunc[K, X any](node []Entry[K, X], key K, compare func(a, b K) int) (slot int) {
	for end := len(node); end-slot > 1; {
		if mid := (slot + end) >> 1; compare(node[mid].Key, key) <= 0 {
			slot = mid
		} else {
			end = mid
		}
	}
	return slot
}

// A Scored is the key of a sorted set. It is declared here so that its search can
// compare scores in line. Its score is never NaN.
type Scored struct {
	Score  float64
	Member string
}

// Compare orders by score, and then by member.
func (a Scored) Compare(b Scored) int {
	if a.Score == b.Score {
		return strings.Compare(a.Member, b.Member)
	}
	return bit(a.Score > b.Score) - bit(a.Score < b.Score)
}

// FindScored is [Find] under [Scored.Compare].
func FindScored(t *Tree[Scored, struct{}], key Scored) (p Path[Scored], e *Entry[Scored, struct{}]) {
	if t.Len() == 0 {
		return 0, nil
	}
	to := &t.root
	for range t.height {
		index := entries[Scored, link](to)
		slot := floorScored(index, key)
		p = p.then(slot)
		to = &index[slot].Value
	}
	leaf := entries[Scored, struct{}](to)
	slot := floorScored(leaf, key)
	return result(p.then(slot), &leaf[slot], leaf[slot].Key.Compare(key))
}

// floorScored searches the scores as floor does, and looks at members only when
// it ends on a tie.
func floorScored[X any](node []Entry[Scored, X], key Scored) (slot int) {
	score := key.Score
	switch last := len(node) - 1; {
	case last < 3:
		return floorFunc(node, key, Scored.Compare)
	case node[last].Key.Score < score:
		return last
	case score < node[1].Key.Score:
		return 0
	}
	for i := 4; uint(i) < uint(len(node)); i += 4 {
		slot += bit(node[i].Key.Score <= score)
	}
	slot = atMost(4*slot, len(node)-4)
	n := (*[4]Entry[Scored, X])(node[slot : slot+4])
	slot += bit(n[1].Key.Score <= score) + bit(n[2].Key.Score <= score) + bit(n[3].Key.Score <= score)
	if node[slot].Key.Score != score {
		return slot
	}
	// The floor is among the keys that tie, or right before them.
	below := slot - 1 // the last slot with a lower score, or 0
	for below > 0 && node[below].Key.Score == score {
		below--
	}
	for end := slot + 1; end-below > 1; {
		if mid := (below + end) >> 1; node[mid].Key.Member <= key.Member {
			below = mid
		} else {
			end = mid
		}
	}
	return below
}
