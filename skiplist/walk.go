package skiplist

import (
	"iter"
	"math"

	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// The step from one rank to the next.
const (
	up   = 1
	down = -1
)

// A walker runs the loops of both kinds of map, in one direction.
type walker[K, V any] struct {
	list    *bptree.Tree[K, V]
	compare func(a, b K) int
	step    int
}

// rankOf turns a position in the walk's direction into a rank.
func (w walker[K, V]) rankOf(position int) int {
	if w.step == up {
		return position
	}
	return w.list.Len() - 1 - position
}

func (w walker[K, V]) all(yield func(K, V) bool) { w.run(w.rankOf(0), math.MaxInt, nil, yield) }

// from starts at a key of the given rank, or at its neighbour if it is absent.
func (w walker[K, V]) from(rank int, present bool, yield func(K, V) bool) {
	if w.step == down && !present {
		rank--
	}
	w.run(rank, math.MaxInt, nil, yield)
}

func (w walker[K, V]) slice(from, to int, yield func(K, V) bool) {
	if from, to = bptree.Clamp(from, to, w.list.Len()); from < to {
		last, _, _ := w.list.At(w.rankOf(to - 1))
		w.run(w.rankOf(from), to-from, &last, yield)
	}
}

// run yields up to limit entries from a rank on, and none beyond the key last
// if there is one.
func (w walker[K, V]) run(rank, limit int, last *K, yield func(K, V) bool) {
	l, start := w.list, w.list.Writes()
	for 0 <= rank && rank < l.Len() {
		leaf, slot := l.Leaf(rank)
		writes := l.Writes()
		bounded := last != nil && writes != start // until a write, limit is enough
		for ; uint(slot) < uint(len(leaf)); slot += w.step {
			key := leaf[slot].Key
			if limit--; bounded && w.beyond(key, *last) || !yield(key, leaf[slot].Value) || limit == 0 {
				return
			}
			if l.Writes() != writes {
				rank = w.rankAfter(key)
				break
			}
			rank += w.step
		}
	}
}

func (w walker[K, V]) beyond(key, last K) bool {
	if w.step == up {
		return w.compare(key, last) > 0
	}
	return w.compare(key, last) < 0
}

// rankAfter finds the walk's place again, whether or not key is still there.
func (w walker[K, V]) rankAfter(key K) int {
	spot, found := bptree.FindFunc(w.list, key, w.compare)
	if w.step == up && found == nil {
		return w.list.Rank(spot)
	}
	return w.list.Rank(spot) + w.step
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
