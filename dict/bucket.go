package dict

import "math/bits"

// slots is the number of entries in a bucket.
const slots = 7

// The value comes first because Go pads a struct that ends in an empty field,
// as a set's entries would.
type entry[K comparable, V any] struct {
	value V
	key   K
}

// A bucket is two cache lines when keys and values are 8 bytes each. It links
// by index, so that the garbage collector need not read a table whose keys and
// values hold no pointers.
//
// A chain has no gaps: every bucket but the last is full, the last is filled
// from slot 0, and only a head can be empty.
type bucket[K comparable, V any] struct {
	tags    tags[K]
	next    uint32 // 1 + the index in overflow of the next bucket; 0 ends the chain
	chain   uint32 // in an overflow bucket, the chain that it belongs to
	entries [slots]entry[K, V]
}

// tags holds a byte for each slot, lowest first: 0 if the slot is empty, and
// otherwise a 1 bit followed by the top seven bits of the key's hash.
//
// Tags and the other small helpers of a lookup are generic even where they need
// not be. A map's code is compiled in the package that fixes K and V, and unless
// that imports this one directly, only generic functions are inlined there.
type tags[K any] uint64

func tagOf[H ~uint64](hash H) uint8 { return uint8(hash>>57) | 0x80 }

// len returns the number of slots in use.
func (t tags[K]) len() int { return bits.Len64(uint64(t)) / 8 }

// at returns the tag of a slot. The mask tells the compiler that the shift is in range.
func (t tags[K]) at(slot int) uint8 { return uint8(t >> (8 * uint(slot) & 63)) }

func (t *tags[K]) set(slot int, tag uint8) {
	changed := t.at(slot) ^ tag
	*t ^= tags[K](changed) << (8 * uint(slot) & 63)
}

// match sets the top bit of each byte that equals tag. A borrow can also mark
// the slot after a true match, though never an empty one.
func (t tags[K]) match(tag uint8) tags[K] {
	const ones = 0x01010101010101
	diff := t ^ ones*tags[K](tag) // a byte is 0 where the tags are equal
	// Subtracting 1 turns on a top bit that was off only in a byte that was 0.
	return (diff - ones) &^ diff & (ones << 7)
}

// first returns the lowest slot that match has marked.
func (t tags[K]) first() int { return bits.TrailingZeros64(uint64(t)) / 8 }

// next returns the bucket after b, or nil.
func (m *Map[K, V]) next(b *bucket[K, V]) *bucket[K, V] {
	if b.next == 0 {
		return nil
	}
	return m.overflow.at(int(b.next - 1))
}

// find returns the place of key in a chain, or a nil bucket.
func (m *Map[K, V]) find(chain int, tag uint8, key K) (b *bucket[K, V], slot int) {
	for b = m.heads.at(chain); b != nil; b = m.next(b) {
		for hits := b.tags.match(tag); hits != 0; hits &= hits - 1 {
			slot = hits.first()
			if b.entries[slot].key == key {
				return b, slot
			}
		}
	}
	return nil, 0
}

// linkedTo returns the bucket of a chain whose next field is link. For 0 that
// is the last one.
func (m *Map[K, V]) linkedTo(chain int, link uint32) *bucket[K, V] {
	b := m.heads.at(chain)
	for b.next != link {
		b = m.overflow.at(int(b.next - 1))
	}
	return b
}

// add appends an entry to a chain. It may move any overflow bucket.
func (m *Map[K, V]) add(chain int, tag uint8, e entry[K, V]) {
	b := m.linkedTo(chain, 0)
	slot := b.tags.len()
	if slot == slots {
		b.next = uint32(m.overflow.len + 1)
		b = m.overflow.push()
		b.chain = uint32(chain)
		slot = 0
	}
	b.fill(slot, tag, e)
}

// fill puts an entry in an empty slot.
func (b *bucket[K, V]) fill(slot int, tag uint8, e entry[K, V]) {
	b.tags |= tags[K](tag) << (8 * uint(slot) & 63)
	b.entries[slot] = e
}

// remove fills a slot of b with the last entry of its chain. It may move any
// overflow bucket.
func (m *Map[K, V]) remove(chain int, b *bucket[K, V], slot int) {
	var before *bucket[K, V]
	tail := m.heads.at(chain)
	for tail.next != 0 {
		before, tail = tail, m.next(tail)
	}
	last := tail.tags.len() - 1
	b.tags.set(slot, tail.tags.at(last))
	b.entries[slot] = tail.entries[last]
	tail.tags.set(last, 0)
	tail.entries[last] = entry[K, V]{}
	if last == 0 && before != nil {
		m.unlinkAfter(before)
	}
}

// unlinkAfter drops the bucket after b, and moves the last overflow bucket into
// the gap so that the array can shrink.
func (m *Map[K, V]) unlinkAfter(b *bucket[K, V]) {
	link, gap := b.next, m.next(b)
	b.next = gap.next
	if last := uint32(m.overflow.len); link != last {
		moved := m.overflow.at(m.overflow.len - 1)
		m.linkedTo(int(moved.chain), last).next = link
		*gap = *moved
	}
	m.overflow.pop()
}
