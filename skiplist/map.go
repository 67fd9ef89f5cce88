package skiplist

import (
	"cmp"
	"iter"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// A Map holds a value for each of its keys, in ascending order of key. The zero
// Map is empty and ready to use. Copy one with [Map.Clone], not by assignment.
//
// Keys compare as in [cmp.Compare]. So +0 and -0 are one key, and NaN is one key
// that comes before all others and can be found and deleted like them.
type Map[K cmp.Ordered, V any] struct {
	_ nocopy.Marker
	mapState[K, V]
}

// mapState is embedded so that the methods in text.go work on a Map that is passed
// by value.
type mapState[K cmp.Ordered, V any] struct {
	tree bptree.Tree[K, V]
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return m.tree.Len() }

// Get returns the value of key, and whether there is one.
func (m *Map[K, V]) Get(key K) (V, bool) {
	_, e := bptree.Find(&m.tree, key)
	return valueOf(e)
}

// Set stores value under key and returns the value that it replaces. An equal
// key that is already there stays.
func (m *Map[K, V]) Set(key K, value V) (prev V, present bool) {
	appended := bptree.Append(&m.tree, key, value)
	if appended {
		return prev, false
	}
	path, e := bptree.Find(&m.tree, key)
	return set(&m.tree, path, e, key, value)
}

// Delete removes key and returns the value that it had.
func (m *Map[K, V]) Delete(key K) (prev V, present bool) {
	path, e := bptree.Find(&m.tree, key)
	return remove(&m.tree, path, e)
}

// Rank returns how many keys are smaller than key, and whether key is there.
func (m *Map[K, V]) Rank(key K) (rank int, present bool) {
	path, e := bptree.Find(&m.tree, key)
	return m.tree.Rank(path), e != nil
}

// At returns the entry of a rank, or false if there is none. The smallest key
// has rank 0, and the largest Len()-1.
func (m *Map[K, V]) At(rank int) (K, V, bool) { return m.tree.At(rank) }

// DeleteSlice removes the entries of ranks [from, to), clamped to the map, and
// returns how many they were. For a range of keys, pass the [Map.Rank] of each
// end.
func (m *Map[K, V]) DeleteSlice(from, to int) int { return m.tree.DeleteSlice(from, to) }

// Clear removes all entries and releases their memory.
func (m *Map[K, V]) Clear() { m.tree.Clear() }

// Clone returns an independent map with the same entries. Keys and values are
// copied by assignment.
func (m *Map[K, V]) Clone() *Map[K, V] {
	return &Map[K, V]{mapState: mapState[K, V]{m.tree.Clone()}}
}

func (m *Map[K, V]) walker(step int) walker[K, V] {
	return walker[K, V]{&m.tree, cmp.Compare[K], step}
}

// All yields the entries in ascending order. If the loop changes the map, it
// goes on with the first key above the one just yielded, and yields no more entries
// than the map had at its start.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(up).all(yield) }
}

// Backward yields the entries in descending order. If the loop changes the map,
// it goes on with the last key below the one just yielded, and ends as [Map.All] does.
func (m *Map[K, V]) Backward() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(down).all(yield) }
}

// Keys yields the keys of [Map.All].
func (m *Map[K, V]) Keys() iter.Seq[K] { return keys(m.All()) }

// Values yields the values of [Map.All].
func (m *Map[K, V]) Values() iter.Seq[V] { return values(m.All()) }

// From is [Map.All] from the first key at or above key.
func (m *Map[K, V]) From(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		rank, present := m.Rank(key)
		m.walker(up).from(rank, present, yield)
	}
}

// BackwardFrom is [Map.Backward] from the last key at or below key.
func (m *Map[K, V]) BackwardFrom(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		rank, present := m.Rank(key)
		m.walker(down).from(rank, present, yield)
	}
}

// Slice is [Map.All] for the ranks [from, to), clamped to the map. A loop that
// changes the map gets no more entries than the range had at its start, and none
// beyond the range's last key.
func (m *Map[K, V]) Slice(from, to int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(up).slice(from, to, yield) }
}

// BackwardSlice is [Map.Slice] in descending order, with positions counted from
// the largest key: (0, 10) gives the ten largest.
func (m *Map[K, V]) BackwardSlice(from, to int) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walker(down).slice(from, to, yield) }
}

// The rest of a read or write is the same whichever search came first.

func valueOf[K, V any](found *bptree.Entry[K, V]) (value V, present bool) {
	if found == nil {
		return value, false
	}
	return found.Value, true
}

func set[K, V any](t *bptree.Tree[K, V], path bptree.Path[K], found *bptree.Entry[K, V], key K, value V) (prev V, present bool) {
	if found == nil {
		t.Insert(path, key, value)
		return prev, false
	}
	prev = found.Value
	found.Value = value
	return prev, true
}

func remove[K, V any](t *bptree.Tree[K, V], path bptree.Path[K], found *bptree.Entry[K, V]) (prev V, present bool) {
	if found == nil {
		return prev, false
	}
	prev = found.Value
	t.Delete(path)
	return prev, true
}
