package skiplist

import (
	"iter"

	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// The step from one rank to the next.
const (
	up   = 1
	down = -1
)

// A walker runs the loops of both kinds of map, in one direction.
type walker[K, V any] struct {
	tree    *bptree.Tree[K, V]
	compare func(a, b K) int
	step    int
}

// rankOf turns a position in the walk's direction into a rank.
func (w walker[K, V]) rankOf(position int) int {
	if w.step == up {
		return position
	}
	return w.tree.Len() - 1 - position
}

func (w walker[K, V]) all(yield func(K, V) bool) { w.run(w.rankOf(0), w.tree.Len(), nil, yield) }

// from starts at a key of the given rank, or at its neighbour if it is absent.
func (w walker[K, V]) from(rank int, present bool, yield func(K, V) bool) {
	if w.step == down && !present {
		rank--
	}
	w.run(rank, w.tree.Len(), nil, yield)
}

// slice runs over the positions [from, to) in the walk's direction.
func (w walker[K, V]) slice(from, to int, yield func(K, V) bool) {
	from, to = bptree.Clamp(from, to, w.tree.Len())
	if from == to {
		return
	}
	last, _, _ := w.tree.At(w.rankOf(to - 1))
	w.run(w.rankOf(from), to-from, &last, yield)
}

// run yields up to limit entries from a rank on, and none beyond the key last if
// there is one. It reads a leaf at a time. A write may move any entry, so after one
// it finds its place again by key.
func (w walker[K, V]) run(rank, limit int, last *K, yield func(K, V) bool) {
	t := w.tree
	checkLast := false // until a write, limit alone ends the loop at last
	for 0 <= rank && rank < t.Len() {
		leaf, slot := t.Leaf(rank)
		writes := t.Writes()
		for ; uint(slot) < uint(len(leaf)); slot += w.step { // -1 is a huge uint
			key := leaf[slot].Key
			if checkLast && w.beyond(key, *last) {
				return
			}
			if !yield(key, leaf[slot].Value) {
				return
			}
			limit--
			if limit == 0 {
				return
			}
			if t.Writes() != writes {
				rank = w.rankAfter(key)
				checkLast = last != nil
				break
			}
			rank += w.step
		}
	}
}

// beyond reports whether key comes after last in the walk's direction.
func (w walker[K, V]) beyond(key, last K) bool {
	if w.step == up {
		return w.compare(key, last) > 0
	}
	return w.compare(key, last) < 0
}

// rankAfter finds the walk's place again, whether or not key is still there.
func (w walker[K, V]) rankAfter(key K) int {
	path, found := bptree.FindFunc(w.tree, key, w.compare)
	if w.step == up && found == nil {
		return w.tree.Rank(path)
	}
	return w.tree.Rank(path) + w.step
}

func keys[K, V any](entries iter.Seq2[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		entries(func(key K, _ V) bool { return yield(key) })
	}
}

func values[K, V any](entries iter.Seq2[K, V]) iter.Seq[V] {
	return func(yield func(V) bool) {
		entries(func(_ K, value V) bool { return yield(value) })
	}
}
