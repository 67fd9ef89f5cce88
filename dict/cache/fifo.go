package cache

import "slices"

// A fifo is the order of eviction under the zero Policy. The package's overview
// draws it. Its methods are given the shard's slots, and how many entries they hold.
//
// Invariants:
//   - A linked slot is in the queue that its stamp names, oldest first.
//   - cost holds the total of each queue's slots.
//   - smallShare is from minSmallShare to maxSmallShare.
type fifo[K comparable, V any] struct {
	queues     lists
	cost       [2]int
	smallShare float64 // of the total cost; from there up, the small queue has to evict
	ghosts     ghosts
}

// The two queues, as indexes.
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

// add queues the slot of a new key. That is in the small queue, unless the small
// queue evicted the key too early. A key that the main queue evicted has had its
// chance there, and starts over.
func (f *fifo[K, V]) add(slots []slot[K, V], i int32, entries int) {
	f.queues.include(i)
	queue := int32(smallQueue)
	if evictedBy, age, ok := f.ghosts.take(slots[i].hash); ok {
		nearMiss := age < max(entries/10, 2)
		if nearMiss {
			f.lengthen(evictedBy, entries)
		}
		if evictedBy == smallQueue && (nearMiss || f.wouldHitInMain(slots, age)) {
			queue = mainQueue
		}
	}
	f.push(slots, i, queue)
}

// lengthen gives a queue one entry's share from the other, because a key that it had
// just evicted came back: a slightly longer queue would have had a hit. The shares
// come to rest where more room would do each queue the same good.
func (f *fifo[K, V]) lengthen(queue int32, entries int) {
	step := 1 / float64(entries)
	if queue == smallQueue {
		f.smallShare = min(f.smallShare+step, maxSmallShare)
	} else {
		f.smallShare = max(f.smallShare-step, minSmallShare)
	}
}

// wouldHitInMain reports whether a key that comes back at this age would be used
// again well before it reached the front of the main queue. The slot that is there
// shows how long that takes. So a main queue that turns over fast admits few, and keys
// that come round in a loop too long for the cache do not keep pushing each other out.
func (f *fifo[K, V]) wouldHitInMain(slots []slot[K, V], age int) bool {
	if f.queues.isEmpty(mainQueue) {
		return true
	}
	front := slots[f.queues.front(mainQueue)].queued
	return age < front.age(f.ghosts.clocks[smallQueue])/2
}

// push links slot i at the back of a queue.
func (f *fifo[K, V]) push(slots []slot[K, V], i, queue int32) {
	slots[i].queued = newStamp(f.ghosts.clocks[smallQueue], queue)
	f.queues.pushBack(queue, i)
	f.cost[queue] += slots[i].cost
}

func (f *fifo[K, V]) remove(slots []slot[K, V], i int32) {
	f.queues.remove(i)
	f.cost[slots[i].queued.queue()] -= slots[i].cost
}

// victim returns the slot to evict, and remembers its key as a ghost. There must be
// one. On the way, a used entry at the front of the small queue moves to the main
// one, and one at the front of the main queue goes round again for one of its uses.
func (f *fifo[K, V]) victim(slots []slot[K, V], entries int) int32 {
	// No entry can be passed over more often than this, unless readers raise the
	// counts as fast as they fall. They must not hold up a writer for ever.
	for chances := int64(entries) * (maxFIFOUses + 1); ; chances-- {
		queue := f.queueToEvict()
		i := f.queues.front(queue)
		e := slots[i].entry
		uses := e.uses.Load()
		if uses < f.usesToStay(queue, entries) || chances == 0 {
			f.ghosts.add(slots[i].hash, queue, entries)
			return i
		}
		if queue == smallQueue {
			e.uses.Store(0)
		} else {
			e.uses.Store(uses - 1)
		}
		f.remove(slots, i)
		f.push(slots, i, mainQueue)
	}
}

// usesToStay returns how many uses save the entry at the front of a queue. In a cache
// of few entries, the small queue is so short that one use is often just the echo of
// the first request, such as a double click. There it takes two, unless the main queue
// is well short of its share, so that nothing need leave it.
func (f *fifo[K, V]) usesToStay(queue int32, entries int) uint32 {
	const fewEntries, slack = 512, 0.05
	if queue == smallQueue && entries <= fewEntries && !f.smallHolds(f.smallShare+slack) {
		return 2
	}
	return 1
}

// smallHolds reports whether the small queue has at least this share of the cost.
func (f *fifo[K, V]) smallHolds(share float64) bool {
	return float64(f.cost[smallQueue]) >= share*float64(f.cost[smallQueue]+f.cost[mainQueue])
}

// queueToEvict returns a queue that is not empty, since the share is above 0 and
// below 1, and every entry has a cost.
func (f *fifo[K, V]) queueToEvict() int32 {
	if f.smallHolds(f.smallShare) {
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
