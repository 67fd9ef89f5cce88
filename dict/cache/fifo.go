package cache

import (
	"math/bits"
	"slices"
)

// A fifo is the order of eviction under the zero Policy. The package's overview
// draws it. Its methods are given the shard's slots.
//
// Invariants:
//   - A linked slot is in the queue that it names, oldest first.
//   - cost holds the total of each queue's slots.
//   - smallShare is from minSmallShare to maxSmallShare.
type fifo[K comparable, V any] struct {
	queues     lists
	cost       [2]int
	smallShare float64 // of the total cost; from there up, the small queue has to evict
	ghosts     ghosts
}

const (
	smallQueue = iota
	mainQueue
)

const (
	maxFIFOUses = 7

	initialSmallShare = 0.1
	minSmallShare     = 0.05
	maxSmallShare     = 0.8
)

// countUse is all that a hit does, and it needs no lock. A popular entry's count is
// at its top and is not written, so cores that read it do not contend. Two uses at
// once may count as one.
func (e *entry[K, V]) countUse() {
	if uses := e.uses.Load(); uses < maxFIFOUses {
		e.uses.Store(uses + 1)
	}
}

// add queues the slot of a new key: in the main queue if the key was evicted not
// long ago, and otherwise in the small one.
func (f *fifo[K, V]) add(slots []slot[K, V], i int32, entries int) {
	f.queues.include(i)
	slots[i].queue = smallQueue
	if queue, age, ok := f.ghosts.take(slots[i].hash); ok && age < entries {
		slots[i].queue = mainQueue
		f.adapt(queue, age, entries)
	}
	f.push(slots, i)
}

// adapt learns from a key that came back after a queue had evicted it, and age
// others since. If those were few, a slightly longer queue would have had a hit, so
// that queue gains one entry's share from the other. The shares come to rest where
// more room would do each queue the same good.
func (f *fifo[K, V]) adapt(queue uint8, age, entries int) {
	if age >= max(entries/10, 2) {
		return
	}
	step := 1 / float64(entries)
	if queue == smallQueue {
		f.smallShare = min(f.smallShare+step, maxSmallShare)
	} else {
		f.smallShare = max(f.smallShare-step, minSmallShare)
	}
}

// push links slot i at the back of the queue that it names.
func (f *fifo[K, V]) push(slots []slot[K, V], i int32) {
	f.queues.pushBack(int32(slots[i].queue), i)
	f.cost[slots[i].queue] += slots[i].cost
}

func (f *fifo[K, V]) remove(slots []slot[K, V], i int32) {
	f.queues.remove(i)
	f.cost[slots[i].queue] -= slots[i].cost
}

// victim returns the slot to evict, and remembers its key as a ghost. There must be
// one. On the way, a used entry at the front of the small queue moves to the main
// one, and one at the front of the main queue goes round again for one of its uses.
func (f *fifo[K, V]) victim(slots []slot[K, V], entries int) int32 {
	// No entry can be passed over more often than this, unless readers raise the
	// counts as fast as they fall. They must not hold up a writer for ever.
	for chances := int64(entries) * (maxFIFOUses + 1); ; chances-- {
		queue := f.queueToEvict()
		i := f.queues.front(int32(queue))
		e := slots[i].entry
		uses := e.uses.Load()
		if uses == 0 || chances == 0 {
			f.ghosts.add(slots[i].hash, queue, entries)
			return i
		}
		if queue == smallQueue {
			e.uses.Store(0)
		} else {
			e.uses.Store(uses - 1)
		}
		f.remove(slots, i)
		slots[i].queue = mainQueue
		f.push(slots, i)
	}
}

// queueToEvict returns a queue that is not empty, since the share is above 0 and
// below 1, and every entry has a cost.
func (f *fifo[K, V]) queueToEvict() uint8 {
	if float64(f.cost[smallQueue]) >= f.smallShare*float64(f.cost[smallQueue]+f.cost[mainQueue]) {
		return smallQueue
	}
	return mainQueue
}

func (f *fifo[K, V]) clone() fifo[K, V] {
	c := *f
	c.queues = f.queues.clone()
	c.ghosts.buckets = slices.Clone(f.ghosts.buckets)
	return c
}

// ghosts remembers the keys that were evicted lately, by their hashes alone. In
// place of a queue, each ghost has a serial number from which its age follows, so
// nothing has to remove the old ones: a new ghost overwrites the oldest in its
// bucket. To forget a key early, or mistake one for another, only misplaces one entry.
type ghosts struct {
	buckets [][8]ghost // none or a power of two of them, a cache line each
	evicted [2]uint32  // by each queue, in steps of 2, wrapping round
}

type ghost struct {
	hash   uint32 // 0 if there is no ghost here
	serial uint32 // its queue's count of evictions, with the queue in the lowest bit
}

func (g *ghosts) bucket(hash uint32) *[8]ghost { return &g.buckets[int(hash)&(len(g.buckets)-1)] }

// age returns how many keys the ghost's queue has evicted after it.
func (g *ghosts) age(old ghost) uint32 { return (g.evicted[old.serial&1] - old.serial&^1) / 2 }

// add records a key that queue evicts from a shard of so many entries.
func (g *ghosts) add(hash uint32, queue uint8, entries int) {
	// Each queue's ghosts count for as many evictions as there are entries. The
	// table grows seldom, and starts afresh when it does.
	if needed := (2*entries + 7) / 8; len(g.buckets) < needed {
		g.buckets = make([][8]ghost, 1<<bits.Len(uint(needed-1)))
	}
	bucket := g.bucket(hash)
	// Pack each ghost's age above its index, so that the greatest is found
	// without a branch.
	var oldest uint64
	for i, old := range bucket {
		age := uint64(g.age(old))
		if old.hash == 0 {
			age = 1 << 32
		}
		oldest = max(oldest, age<<3|uint64(i))
	}
	g.evicted[queue] += 2
	bucket[oldest&7] = ghost{hash, g.evicted[queue] | uint32(queue)}
}

// take forgets the ghost of a key, and returns its queue and its age.
func (g *ghosts) take(hash uint32) (queue uint8, age int, ok bool) {
	if len(g.buckets) == 0 {
		return 0, 0, false
	}
	bucket := g.bucket(hash)
	for i, old := range bucket {
		if old.hash == hash {
			bucket[i] = ghost{}
			return uint8(old.serial & 1), int(g.age(old)), true
		}
	}
	return 0, 0, false
}
