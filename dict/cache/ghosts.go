package cache

import "math/bits"

// ghosts remembers the keys that were evicted lately, by their hashes alone.
//
// Time here is counted in evictions, by a clock for each queue. Each ghost has a stamp
// from which its age follows, so nothing has to remove the old ones: a new ghost
// overwrites the oldest in its bucket. To forget a key early, or to mistake one for
// another, only puts one entry in the wrong queue.
type ghosts struct {
	buckets []ghostBucket // none, or a power of two of them
	clocks  [2]uint32
}

// A ghostBucket fills one cache line.
type ghostBucket [8]ghost

// A ghost has the stamp of the queue that evicted it, by that queue's clock.
type ghost struct {
	hash    uint32 // 0 if there is no ghost here
	evicted stamp
}

// A stamp holds a queue in its lowest bit, and a clock's reading in the other 31.
type stamp uint32

func newStamp(clock uint32, queue int32) stamp { return stamp(clock<<1) | stamp(queue) }

func (s stamp) queue() int32 { return int32(s & 1) }

// age returns how far the clock has gone since the stamp. Both may have wrapped round.
func (s stamp) age(clock uint32) int { return int((clock<<1 - uint32(s&^1)) >> 1) }

func (g *ghosts) bucket(hash uint32) *ghostBucket { return &g.buckets[int(hash)&(len(g.buckets)-1)] }

func (g *ghosts) age(of ghost) int { return of.evicted.age(g.clocks[of.evicted.queue()]) }

// add records a key that queue evicts from a shard of so many entries.
func (g *ghosts) add(hash uint32, queue int32, entries int) {
	// There is room for at least two ghosts an entry. The table grows seldom, and
	// starts afresh when it does.
	if needed := (entries + 3) / 4; len(g.buckets) < needed {
		g.buckets = make([]ghostBucket, 1<<bits.Len(uint(needed-1)))
	}
	bucket := g.bucket(hash)
	// Each ghost's age is packed above its index, so that the oldest is found without
	// a branch. The main queue's ghosts matter for less long, and age 8 times as fast.
	var oldest uint64
	for i, old := range bucket {
		age := uint64(g.age(old)) << (3 * uint(old.evicted.queue()))
		if old.hash == 0 {
			age = 1 << 40
		}
		oldest = max(oldest, age<<3|uint64(i))
	}
	g.clocks[queue]++
	bucket[oldest&7] = ghost{hash, newStamp(g.clocks[queue], queue)}
}

// take forgets the ghost of a key, if it has one. It returns the queue that evicted
// the key, and how many others that queue has evicted since.
func (g *ghosts) take(hash uint32) (queue int32, age int, ok bool) {
	if len(g.buckets) == 0 {
		return 0, 0, false
	}
	bucket := g.bucket(hash)
	for i, old := range bucket {
		if old.hash == hash {
			bucket[i] = ghost{}
			return old.evicted.queue(), g.age(old), true
		}
	}
	return 0, 0, false
}
