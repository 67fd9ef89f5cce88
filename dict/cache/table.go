package cache

import (
	"math/bits"
	"sync/atomic"
)

// A table finds a shard's entries by key. One writer, who holds the shard's lock,
// works beside any number of readers, who hold none.
//
// An entry is in its home bucket, which the low bits of its hash choose, or if that
// was full in the first later one that was not. It never moves, so a reader cannot
// miss it. To grow, the writer fills a new array of buckets and swaps it in; a
// reader that is still in the old one sees the table as it was at the swap.
//
// Invariants:
//   - There are no buckets, or a power of two of them.
//   - A cell that holds an entry has that entry's tag. So the tag is set before
//     the pointer and cleared after it, and storing the pointer is what takes effect.
//   - A bucket's overflow count is the number of entries that passed it on their way
//     from home, or else maxOverflow.
type table[K comparable, V any] struct {
	buckets atomic.Pointer[[]bucket[K, V]]
}

// A bucket fills one cache line. The low seven bytes of control are the tags of the
// cells, 0 where a cell is free, and the top byte is the overflow count. A search
// ends at the first bucket whose count is 0, so deletion needs no tombstones.
type bucket[K comparable, V any] struct {
	control atomic.Uint64
	cells   [bucketCells]atomic.Pointer[entry[K, V]]
}

const (
	bucketCells = 7
	maxLoad     = 4 // entries for each bucket, on average

	tagLowBits  = 0x0001010101010101
	tagHighBits = 0x0080808080808080

	overflowShift = 56
	maxOverflow   = 255 // a count that gets here stays, having lost track
)

// tagOf returns the top seven bits of a hash, in a byte that is never 0.
func tagOf(hash uint32) uint64 { return uint64(hash>>25) | 0x80 }

// matchTag sets the high bit of each byte of control that equals tag, and seldom
// that of another. Equal bytes become 0, and only a 0 borrows when 1 is subtracted.
func matchTag(control, tag uint64) uint64 {
	diff := control ^ tag*tagLowBits
	return (diff - tagLowBits) &^ diff & tagHighBits
}

// firstCell returns the cell of the lowest bit that is set in a match.
func firstCell(match uint64) int { return bits.TrailingZeros64(match) / 8 }

// find returns the entry of key, or nil. It needs no lock.
func (t *table[K, V]) find(key K, hash uint32) *entry[K, V] {
	array := t.buckets.Load()
	if array == nil {
		return nil
	}
	buckets := *array
	for step := range buckets {
		b := &buckets[(int(hash)+step)&(len(buckets)-1)]
		control := b.control.Load()
		for match := matchTag(control, tagOf(hash)); match != 0; match &= match - 1 {
			if e := b.cells[firstCell(match)].Load(); e != nil && e.key == key {
				return e
			}
		}
		if control>>overflowShift == 0 {
			break
		}
	}
	return nil
}

// capacity returns the number of entries at which the table must grow.
func (t *table[K, V]) capacity() int {
	if array := t.buckets.Load(); array != nil {
		return maxLoad * len(*array)
	}
	return 0
}

// rebuild makes the table anew from the entries in slots, with room for more.
func (t *table[K, V]) rebuild(slots []slot[K, V]) {
	buckets := make([]bucket[K, V], 1<<bits.Len(uint(len(slots)/maxLoad)))
	for _, s := range slots {
		if s.entry != nil {
			place(buckets, s.entry, s.hash)
		}
	}
	t.buckets.Store(&buckets)
}

// insert adds an entry whose key is absent. The table is below its capacity.
func (t *table[K, V]) insert(e *entry[K, V], hash uint32) { place(*t.buckets.Load(), e, hash) }

func place[K comparable, V any](buckets []bucket[K, V], e *entry[K, V], hash uint32) {
	for i := int(hash); ; i++ {
		b := &buckets[i&(len(buckets)-1)]
		control := b.control.Load()
		if free := ^control & tagHighBits; free != 0 {
			cell := firstCell(free)
			b.control.Store(control | tagOf(hash)<<(8*cell))
			b.cells[cell].Store(e)
			return
		}
		if control>>overflowShift < maxOverflow {
			b.control.Store(control + 1<<overflowShift)
		}
	}
}

// position returns the cell that holds e, and how many buckets from home that is.
func position[K comparable, V any](buckets []bucket[K, V], e *entry[K, V], hash uint32) (b *bucket[K, V], cell, steps int) {
	for step := range buckets {
		b := &buckets[(int(hash)+step)&(len(buckets)-1)]
		for match := matchTag(b.control.Load(), tagOf(hash)); match != 0; match &= match - 1 {
			if cell := firstCell(match); b.cells[cell].Load() == e {
				return b, cell, step
			}
		}
	}
	panic("cache: an entry is missing from its table")
}

// replace puts next in the place of e, which has the same key.
func (t *table[K, V]) replace(e, next *entry[K, V], hash uint32) {
	b, cell, _ := position(*t.buckets.Load(), e, hash)
	b.cells[cell].Store(next)
}

// remove takes out an entry that is in the table.
func (t *table[K, V]) remove(e *entry[K, V], hash uint32) {
	buckets := *t.buckets.Load()
	b, cell, steps := position(buckets, e, hash)
	b.cells[cell].Store(nil)
	b.control.Store(b.control.Load() &^ (0xff << (8 * cell)))
	for step := range steps {
		passed := &buckets[(int(hash)+step)&(len(buckets)-1)]
		if control := passed.control.Load(); control>>overflowShift < maxOverflow {
			passed.control.Store(control - 1<<overflowShift)
		}
	}
}
