package skiplist

import (
	"iter"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// A MapFunc is a [Map] whose keys are ordered by a function. Make one with
// [NewFunc]: the zero MapFunc has no order, and Set panics on it. Copy one with
// [MapFunc.Clone], not by assignment.
type MapFunc[K, V any] struct {
	_ nocopy.Marker
	mapFuncState[K, V]
}

// mapFuncState is embedded so that the methods in text.go work on a MapFunc that is passed
// by value.
type mapFuncState[K, V any] struct {
	tree    bptree.Tree[K, V]
	compare func(a, b K) int
}

// NewFunc returns an empty map ordered by compare, which gives a negative number
// if a comes before b, a positive one if after, and 0 if they are the same key.
// It must be a strict weak ordering, as for slices.SortFunc, and be safe for
// concurrent readers. A key must not change while it is in the map, nor during a
// loop that began while it was. NewFunc panics if compare is nil.
func NewFunc[K, V any](compare func(a, b K) int) *MapFunc[K, V] {
	if compare == nil {
		panic("skiplist: nil compare function")
	}
	return &MapFunc[K, V]{mapFuncState: mapFuncState[K, V]{compare: compare}}
}

// Len returns the number of entries.
func (m *MapFunc[K, V]) Len() int { return m.tree.Len() }

// Get is like [Map.Get].
func (m *MapFunc[K, V]) Get(key K) (V, bool) {
	_, e := bptree.FindFunc(&m.tree, key, m.compare)
	return valueOf(e)
}

// Set is like [Map.Set].
func (m *MapFunc[K, V]) Set(key K, value V) (prev V, present bool) {
	if m.compare == nil {
		panic("skiplist: a MapFunc must come from NewFunc")
	}
	path, e := bptree.FindFunc(&m.tree, key, m.compare)
	return set(&m.tree, path, e, key, value)
}

// Delete is like [Map.Delete].
func (m *MapFunc[K, V]) Delete(key K) (prev V, present bool) {
	path, e := bptree.FindFunc(&m.tree, key, m.compare)
	return remove(&m.tree, path, e)
}

// Rank is like [Map.Rank].
func (m *MapFunc[K, V]) Rank(key K) (rank int, present bool) {
	path, e := bptree.FindFunc(&m.tree, key, m.compare)
	return m.tree.Rank(path), e != nil
}

// At is like [Map.At].
func (m *MapFunc[K, V]) At(rank int) (K, V, bool) { return m.tree.At(rank) }

// DeleteSlice is like [Map.DeleteSlice].
func (m *MapFunc[K, V]) DeleteSlice(from, to int) int { return m.tree.DeleteSlice(from, to) }

// Clear is like [Map.Clear]. The order stays.
func (m *MapFunc[K, V]) Clear() { m.tree.Clear() }

// Clone is like [Map.Clone].
func (m *MapFunc[K, V]) Clone() *MapFunc[K, V] {
	return &MapFunc[K, V]{mapFuncState: mapFuncState[K, V]{m.tree.Clone(), m.compare}}
}

func (m *MapFunc[K, V]) walker(step int) walker[K, V] { return walker[K, V]{&m.tree, m.compare, step} }

// All is like [Map.All].
func (m *MapFunc[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(up).all(yield) }
}

// Backward is like [Map.Backward].
func (m *MapFunc[K, V]) Backward() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(down).all(yield) }
}

// Keys yields the keys of [MapFunc.All].
func (m *MapFunc[K, V]) Keys() iter.Seq[K] { return keys(m.All()) }

// Values yields the values of [MapFunc.All].
func (m *MapFunc[K, V]) Values() iter.Seq[V] { return values(m.All()) }

// From is like [Map.From].
func (m *MapFunc[K, V]) From(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		rank, present := m.Rank(key)
		m.walker(up).from(rank, present, yield)
	}
}

// BackwardFrom is like [Map.BackwardFrom].
func (m *MapFunc[K, V]) BackwardFrom(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		rank, present := m.Rank(key)
		m.walker(down).from(rank, present, yield)
	}
}

// Slice is like [Map.Slice].
func (m *MapFunc[K, V]) Slice(from, to int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(up).slice(from, to, yield) }
}

// BackwardSlice is like [Map.BackwardSlice].
func (m *MapFunc[K, V]) BackwardSlice(from, to int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(down).slice(from, to, yield) }
}
