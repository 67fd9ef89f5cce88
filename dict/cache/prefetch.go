package cache

import "github.com/marrow/marrow/internal/prefetch"

// A write to a large cache spends most of its time waiting for memory, for one place
// after another. These hints let the waits overlap. They change no result.

// prefetchVictims asks for what the shard's next evictions will touch: by the time
// that they come, it has arrived. Each slot is asked for one eviction before the
// addresses in it are needed.
func (s *shard[K, V]) prefetchVictims() {
	const lookahead = 2
	order, list := &s.fifo.queues, s.fifo.queueToEvict()
	if s.policy != s3FIFO {
		order, list = &s.ranking.lists, s.ranking.lowest
	}
	node := order.nodes[list].next
	for step := 0; node != list; step++ {
		slot := &s.slots[node-order.count]
		if step == lookahead {
			prefetch.Value(slot)
			prefetch.Value(&order.nodes[node])
			return
		}
		prefetch.Value(slot.entry)
		s.table.prefetch(slot.hash)
		s.fifo.ghosts.prefetch(slot.hash)
		node = order.nodes[node].next
	}
}

// prefetch asks for the home bucket of hash.
func (t *table[K, V]) prefetch(hash uint32) {
	if array := t.buckets.Load(); array != nil {
		prefetch.Value(&(*array)[int(hash)&(len(*array)-1)])
	}
}

func (g *ghosts) prefetch(hash uint32) {
	if len(g.buckets) > 0 {
		prefetch.Value(g.bucket(hash))
	}
}
