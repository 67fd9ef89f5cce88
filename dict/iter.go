package dict

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// All yields the entries in no particular order. The loop may change the map:
//
//  1. An entry that stays in the map throughout is yielded exactly once, with
//     the value that it has at that moment.
//  2. An entry that is deleted before it is reached is not yielded.
//  3. A key that the map lacked at the start of the loop is not yielded.
//
// So a loop yields no more entries than the map had at its start.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.count == 0 {
			return
		}
		loops, start := m.loops, m.version
		loops.begin()
		defer loops.end()
		isNew := func(l location[K, V]) bool { return loops.addedAfter(l.key, start) }

		// The chains at the start divide the hashes into classes for the whole
		// loop, however the table changes. The first class varies with each
		// write, or taking one entry at a time out of the map would walk an
		// ever longer run of empty chains.
		classes := m.shape
		class := classes.chainOf(m.hasher.Scramble(m.version))
		var buf [3 * slots]location[K, V]
		for range classes.chains {
			found := m.gather(buf[:0], class, classes.maskOf(class))
			if m.version != start {
				found = slices.DeleteFunc(found, isNew)
			}
			more := m.yieldEach(found, yield)
			if !more || m.count == 0 {
				return
			}
			class++
			if class == classes.chains {
				class = 0
			}
		}
	}
}

// Keys yields the keys, with the promises of [Map.All].
func (m *Map[K, V]) Keys() iter.Seq[K] {
	return func(yield func(K) bool) {
		m.All()(func(key K, _ V) bool { return yield(key) })
	}
}

// Values yields the values, with the promises of [Map.All].
func (m *Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		m.All()(func(_ K, value V) bool { return yield(value) })
	}
}

// Scan visits a part of the map and returns the cursor at which to go on, as
// Redis's SCAN does. A scan starts with cursor 0 and is over when 0 comes back.
// The map may change between calls, and visit may change it too.
//
// An entry that stays in the map for the whole scan is visited at least once,
// and more often only if the table shrinks meanwhile. An entry is visited only
// while it is in the map.
//
// Scan visits whole chains, at least one, until it has seen count entries or
// ten times as many chains. So it may visit a few more than count, or none
// although the scan is not over. A call also ends once it has seen more entries than
// the map had before it, however many visit adds. Scan panics if visit is nil.
func (m *Map[K, V]) Scan(cursor uint64, count int, visit func(K, V)) (next uint64) {
	if visit == nil {
		panic("dict: nil visit function")
	}
	var buf [3 * slots]location[K, V]
	seen, lenAtStart := 0, m.count
	for chains := 1; m.count > 0; chains++ {
		chain := m.shape.chainOf(cursor)
		mask := m.shape.maskOf(chain)
		found := m.gather(buf[:0], chain, mask)
		m.yieldEach(found, func(key K, value V) bool {
			visit(key, value)
			return true
		})
		// Counting with the bits reversed keeps the two halves of a split chain
		// next to each other, so what lies behind the cursor stays behind it.
		// Setting the bits above the mask first carries the 1 across them.
		cursor = bits.Reverse64(bits.Reverse64(cursor|^mask) + 1)
		seen += len(found)
		if cursor == 0 || seen >= count || seen > lenAtStart || chains/10 >= count {
			return cursor
		}
	}
	return 0
}

// Random returns an entry, each with exactly the same chance, or false if the
// map is empty. It draws from math/rand/v2's global generator.
func (m *Map[K, V]) Random() (K, V, bool) {
	// Drawing among all slots until one is in use favours no chain, and the
	// least load factor bounds the expected number of draws.
	for m.count > 0 {
		n := rand.IntN((m.heads.len + m.overflow.len) * slots)
		buckets, i, slot := &m.heads, n/slots, n%slots
		if i >= m.heads.len {
			buckets, i = &m.overflow, i-m.heads.len
		}
		if b := buckets.at(i); b.tags.at(slot) != 0 {
			return b.entries[slot].key, b.entries[slot].value, true
		}
	}
	var none entry[K, V]
	return none.key, none.value, false
}

// A location is a key and where it was. The place holds for as long as the
// map's version stays the same.
type location[K comparable, V any] struct {
	key   K
	place *entry[K, V]
}

// gather appends the entries whose hashes have the low bits class under mask.
func (m *Map[K, V]) gather(found []location[K, V], class int, mask uint64) []location[K, V] {
	// Since mask was taken, the class may have been split over several chains,
	// or joined with others in one.
	first := m.shape.chainOf(uint64(class))
	joined := m.shape.maskOf(first) < mask
	for chain := first; chain < m.shape.chains; chain += int(mask) + 1 {
		for b := m.heads.at(chain); b != nil; b = m.next(b) {
			for slot := range b.tags.len() {
				e := &b.entries[slot]
				if !joined || m.hasher.Sum(e.key)&mask == uint64(class) {
					found = append(found, location[K, V]{e.key, e})
				}
			}
		}
	}
	return found
}

// yieldEach yields those entries just gathered that are still there when their
// turn comes, and reports whether the loop goes on.
func (m *Map[K, V]) yieldEach(found []location[K, V], yield func(K, V) bool) bool {
	version := m.version
	for i := range found {
		e := found[i].place
		if m.version != version {
			e = m.lookup(found[i].key)
		}
		if e != nil && !yield(e.key, e.value) {
			return false
		}
	}
	return true
}

// lookup returns the entry of key, or nil.
func (m *Map[K, V]) lookup(key K) *entry[K, V] {
	if m.count == 0 {
		return nil
	}
	h := m.hasher.Sum(key)
	if b, slot := m.find(m.shape.chainOf(h), tagOf(h), key); b != nil {
		return &b.entries[slot]
	}
	return nil
}
