package dict

import (
	"github.com/marrow/marrow/internal/keyhash"
	"github.com/marrow/marrow/internal/mapkey"
	"github.com/marrow/marrow/internal/nocopy"
)

// A Map associates keys with values. The zero Map is empty and ready to use.
// Copy one with [Map.Clone], not by assignment.
//
// Keys are compared with ==, so +0 and -0 are one key, and an interface key
// that holds a slice, map or function panics as in a built-in map. A key that
// does not equal itself (NaN, or a value that contains one) could never be
// found or deleted, so [Map.Set] does not store it.
type Map[K comparable, V any] struct {
	_ nocopy.Marker
	mapState[K, V]
}

// mapState is embedded so that the methods in text.go work on a Map that is passed
// by value.
//
// Invariants:
//   - heads has a bucket for each of shape.chains, and each entry is in the chain that
//     shape gives for its hash.
//   - Each bucket of overflow is linked into exactly one chain.
//   - target is a power of two, with at least count slots in that many heads.
//   - Before the first Set and after Clear there are no chains, and target is 0.
type mapState[K comparable, V any] struct {
	hasher   keyhash.Hasher[K]
	shape    shape[K]
	heads    array[K, V] // the first bucket of each chain
	overflow array[K, V] // all later buckets, in no order and without gaps
	target   int         // the number of chains that rehashing is heading for
	count    int
	version  uint64      // rises whenever an entry may have moved or gone
	loops    *loopLog[K] // nil until the first Set
}

// NewFunc returns an empty map that places keys by the given hash, which must
// give equal keys the same result and be safe for concurrent readers. The
// result is mixed again, so it need only differ between keys, in any bits.
//
// Nothing is seeded at random: the same writes give the same order on every
// run, and whoever knows the hash can slow the map with keys that collide.
// NewFunc panics if hash is nil.
func NewFunc[K comparable, V any](hash func(K) uint64) *Map[K, V] {
	if hash == nil {
		panic("dict: nil hash function")
	}
	return &Map[K, V]{mapState: mapState[K, V]{hasher: keyhash.NewFunc(hash)}}
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return m.count }

// Get returns the value of key, and whether there is one.
func (m *Map[K, V]) Get(key K) (V, bool) {
	if m.count > 0 {
		// This is find, written out to spare the call.
		h := m.hasher.Sum(key)
		for b := m.heads.at(m.shape.chainOf(h)); b != nil; b = m.next(b) {
			for hits := b.tags.match(tagOf(h)); hits != 0; hits &= hits - 1 {
				if e := &b.entries[hits.first()]; e.key == key {
					return e.value, true
				}
			}
		}
	}
	var none V
	return none, false
}

// Set stores value under key and returns the value that it replaces. As in a
// built-in map, key itself replaces the equal key that was there.
func (m *Map[K, V]) Set(key K, value V) (prev V, present bool) {
	if m.shape.chains == 0 {
		m.start()
	}
	h := m.hasher.Sum(key)
	chain := m.shape.chainOf(h)
	if b, slot := m.find(chain, tagOf(h), key); b != nil {
		prev = b.entries[slot].value
		b.entries[slot] = entry[K, V]{value, key}
		return prev, true
	}
	if mapkey.IsNaN(key) {
		return prev, false
	}
	m.add(chain, tagOf(h), entry[K, V]{value, key})
	m.count++
	m.version++
	if m.loops.active() {
		m.loops.record(key, m.version)
	}
	if m.count > m.target*slots {
		m.target *= 2
	}
	if m.shape.chains != m.target {
		m.rehash()
	}
	return prev, false
}

// Delete removes key and returns the value that it had.
func (m *Map[K, V]) Delete(key K) (prev V, present bool) {
	if m.count == 0 {
		return prev, false
	}
	h := m.hasher.Sum(key)
	chain := m.shape.chainOf(h)
	b, slot := m.find(chain, tagOf(h), key)
	if b == nil {
		return prev, false
	}
	prev = b.entries[slot].value
	m.remove(chain, b, slot)
	m.count--
	m.version++
	if m.loops.active() {
		m.loops.forget(key)
	}
	if m.count <= (m.target*slots-1)/10 { // a load factor under 0.1
		m.target = chainsFor(2 * m.count)
	}
	if m.shape.chains != m.target {
		m.rehash()
	}
	return prev, true
}

// Clear removes all entries and releases their memory. The hash stays.
func (m *Map[K, V]) Clear() {
	m.mapState = mapState[K, V]{hasher: m.hasher, version: m.version + 1, loops: m.loops}
	if m.loops != nil {
		m.loops.added.Store(nil)
	}
}

// Clone returns an independent map with the same entries and the same hash.
// Keys and values are copied by assignment.
func (m *Map[K, V]) Clone() *Map[K, V] {
	c := &Map[K, V]{mapState: m.mapState}
	c.heads = m.heads.clone()
	c.overflow = m.overflow.clone()
	c.loops = new(loopLog[K])
	return c
}

// start gives a new or cleared map its first chain.
func (m *Map[K, V]) start() {
	if m.hasher.IsZero() {
		m.hasher = keyhash.New[K]()
	}
	if m.loops == nil {
		m.loops = new(loopLog[K])
	}
	m.heads.push()
	m.shape = shapeOf[K](1)
	m.target = 1
}
