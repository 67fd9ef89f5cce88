package cache

import "testing"

// Keys that share a hash overflow through many buckets, and past the top of the count.
func TestTableWithCollidingHashes(t *testing.T) {
	for _, n := range []int{100, 400} {
		c := newSharded(Config{Capacity: n}, Hooks[int, int]{}, 1)
		s := &c.shards[0]
		const hash = 1<<32 - 1 // the last bucket, so that searches wrap round
		for key := range n {
			s.set(&write[int, int]{key: key, value: key, hash: hash, cost: 1, deadline: never})
		}
		for key := range n {
			e := s.table.find(key, hash)
			if e == nil || e.value != key {
				t.Fatalf("key %d of %d is lost", key, n)
			}
			c.budget.release(s.remove(e.slot))
			if s.table.find(key, hash) != nil {
				t.Fatalf("key %d of %d is still there", key, n)
			}
			if err := c.check(); n < maxOverflow && err != nil {
				t.Fatal(err)
			}
		}
	}
}
