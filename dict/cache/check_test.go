package cache

import (
	"errors"

	"github.com/marrow/marrow/internal/heap"
)

// check recomputes what the cache keeps track of, and names the faults. No other
// call may be under way.
func (c *Cache[K, V]) check() error {
	var cost int64
	for i := range c.shards {
		s := &c.shards[i]
		if err := errors.Join(s.checkSlots(), s.checkTable(), s.checkTimers(), s.checkOrder()); err != nil {
			return err
		}
		for _, slot := range s.slots {
			if slot.entry != nil {
				cost += int64(slot.cost)
			}
		}
	}
	if cost != c.budget.used.Load() || cost > c.budget.capacity {
		return errors.New("the total cost is wrong")
	}
	return nil
}

func (s *shard[K, V]) checkSlots() error {
	held := 0
	for i, slot := range s.slots {
		if slot.entry == nil {
			continue
		}
		held++
		if int(slot.entry.slot) != i || s.table.find(slot.entry.key, slot.hash) != slot.entry {
			return errors.New("an entry is not where its slot says")
		}
	}
	if held != s.len() || len(s.dropped) > 0 {
		return errors.New("a shard's counts disagree")
	}
	return nil
}

func (s *shard[K, V]) checkTable() error {
	if s.table.capacity() == 0 {
		return nil
	}
	buckets := *s.table.buckets.Load()
	want := make([]uint64, len(buckets))
	for i := range buckets {
		for cell := range bucketCells {
			e := buckets[i].cells[cell].Load()
			if e == nil {
				continue
			}
			slot := s.slots[e.slot]
			if slot.entry != e {
				return errors.New("the table holds a dropped entry")
			}
			want[i] |= tagOf(slot.hash) << (8 * cell)
			for passed := int(slot.hash) & (len(buckets) - 1); passed != i; passed = (passed + 1) % len(buckets) {
				want[passed] += 1 << overflowShift
			}
		}
	}
	for i := range buckets {
		if buckets[i].control.Load() != want[i] {
			return errors.New("a bucket's tags or overflow count are wrong")
		}
	}
	return nil
}

func (s *shard[K, V]) checkTimers() error {
	if len(s.timers) > 2*len(s.slots) {
		return errors.New("obsolete timers have piled up")
	}
	set := map[heap.Item[int64, int]]bool{}
	for _, t := range s.timers {
		set[heap.Item[int64, int]{Priority: int64(t.Priority), Value: int(t.Value)}] = true
	}
	for i, slot := range s.slots {
		if slot.timer != never && !set[heap.Item[int64, int]{Priority: int64(slot.timer), Value: i}] {
			return errors.New("a slot's timer is not in the heap")
		}
		if slot.entry != nil && slot.timer > slot.entry.deadline.load() {
			return errors.New("an entry's timer is late")
		}
	}
	return nil
}

func (s *shard[K, V]) checkOrder() error {
	order := &s.fifo.queues
	if s.policy != s3FIFO {
		order = &s.ranking.lists
	}
	linked := 0
	var cost [2]int
	for list := range min(order.count, int32(len(order.nodes))) {
		for node := order.nodes[list].next; node != list; node = order.nodes[node].next {
			linked++
			slot := s.slots[node-order.count]
			switch {
			case linked > s.len() || slot.entry == nil || order.nodes[order.nodes[node].next].prev != node:
				return errors.New("the lists are broken")
			case s.policy == s3FIFO && slot.queued.queue() != list, s.policy != s3FIFO && list < s.ranking.lowest:
				return errors.New("a slot is in the wrong list")
			case s.policy == s3FIFO:
				cost[list] += slot.cost
			}
		}
	}
	if linked != s.len() || cost != s.fifo.cost {
		return errors.New("the lists do not add up")
	}
	return nil
}
