package cache

import (
	"math/rand/v2"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// hits asks for keys in [from, to), sets those that are missing, and counts the rest.
func hits(c *Cache[int, int], from, to int) (n int) {
	for key := from; key < to; key++ {
		if _, ok := c.Get(key); ok {
			n++
		} else {
			c.Set(key, key)
		}
	}
	return n
}

// hitRate replays requests, and gives the per cent that hit.
func hitRate(c *Cache[int, int], requests []int) float64 {
	n := 0
	for _, key := range requests {
		n += hits(c, key, key+1)
	}
	return 100 * float64(n) / float64(len(requests))
}

func TestPopularKeysOutlastAScanButNotForEver(t *testing.T) {
	for _, policy := range []Policy{s3FIFO, LFU} {
		c := testkit.Must(New[int, int](Config{Capacity: 100, Policy: policy}))
		for range 1000 {
			hits(c, 0, 85)
		}
		hits(c, 1000, 3000)
		if n := hits(c, 0, 85); n != 85 {
			t.Errorf("policy %d: %d of 85 popular keys outlasted a scan", policy, n)
		}
		for range 50 {
			hits(c, 100, 185)
		}
		if n := hits(c, 100, 185); n != 85 {
			t.Errorf("policy %d: %d of 85 newly popular keys got in", policy, n)
		}
	}
}

func TestLFUCountStopsAtItsTop(t *testing.T) {
	c := testkit.Must(New[int, int](Config{Capacity: 2, Policy: LFU}))
	for range 257 {
		hits(c, 0, 1)
	}
	for range 100 {
		hits(c, 1, 2)
	}
	c.Set(2, 2)
	if _, ok := c.Get(0); !ok {
		t.Error("the most used key was evicted")
	}
}

func TestLFUWithCostsFadesByItsEntries(t *testing.T) {
	c := testkit.Must(NewWith(Config{Capacity: 200 << 20, Policy: LFU}, Hooks[int, int]{Cost: func(int, int) int { return 1 << 20 }}))
	hits(c, 0, 300)
	if period := c.shards[0].ranking.period; period != 2000 {
		t.Errorf("200 entries are halved every %d uses", period)
	}
}

func TestKeyThatComesBackSoonSkipsTheSmallQueue(t *testing.T) {
	for between, want := range map[int]bool{105: true, 2000: false} {
		c := testkit.Must(New[int, int](Config{Capacity: 100}))
		hits(c, 0, between)
		hits(c, 0, 1)
		hits(c, 5000, 6000)
		if _, kept := c.Get(0); kept != want {
			t.Errorf("back after %d keys, it outlasted a scan: %v", between, kept)
		}
	}
}

func TestUsedEntryGoesRoundTheMainQueue(t *testing.T) {
	c := testkit.Must(New[int, int](Config{Capacity: 100}))
	hits(c, 0, 1)
	for key := 1; key < 2000; key++ {
		for range 3 { // so every key reaches the main queue
			hits(c, key, key+1)
		}
		if key%20 == 0 && hits(c, 0, 1) == 0 && key > 200 {
			t.Fatalf("a key in steady use was evicted by key %d", key)
		}
	}
}

// zipf returns requests of unchanging popularity.
func zipf(keys, n int) []int {
	z := rand.NewZipf(testkit.Rand(1), 1.01, 1, uint64(keys-1))
	requests := make([]int, n)
	for i := range requests {
		requests[i] = int(z.Uint64())
	}
	return requests
}

func TestSmallQueueFollowsTheTraffic(t *testing.T) {
	const capacity = 100
	c := testkit.Must(New[int, int](Config{Capacity: capacity}))

	// Each key is wanted once more, 5 to 30 new keys later, and half of the new keys never are.
	var recent []int
	r := testkit.Rand(1)
	for key := 1 << 20; key < 1<<20+10_000; key++ {
		recent = append(recent, key, -key, key-5-r.IntN(26))
	}
	lru := hitRate(testkit.Must(New[int, int](Config{Capacity: capacity, Policy: LRU})), recent)
	if got := hitRate(c, recent); got < lru-3 {
		t.Errorf("%.1f%% hit where only recency matters, and under LRU %.1f%%", got, lru)
	}
	grown := c.shards[0].fifo.smallShare

	hitRate(c, zipf(10_000, 100_000))
	if shrunk := c.shards[0].fifo.smallShare; grown < 0.4 || shrunk > 0.25 {
		t.Errorf("the small queue's share went to %.2f, and then to %.2f where only popularity matters", grown, shrunk)
	}
}

func TestShardsCostNoHits(t *testing.T) {
	requests := zipf(200_000, testkit.Size(300_000, 100_000))
	config := Config{Capacity: maxUnsharded + 1}
	whole := hitRate(newSharded(config, Hooks[int, int]{}, 1), requests)
	c := testkit.Must(New[int, int](config))
	if split := hitRate(c, requests); len(c.shards) == 1 || split < whole-0.2 {
		t.Errorf("%.2f%% hit in %d shards, and %.2f%% in one", split, len(c.shards), whole)
	}
}

// A loop among other traffic is too long to be cached by recency, but it fits.
func TestLongLoopGetsIntoTheMainQueue(t *testing.T) {
	requests := zipf(10_000, 60_000)
	r := testkit.Rand(2)
	for i := range requests {
		switch i % 3 {
		case 0:
			requests[i] = -1 - i/3%500
		case 1:
			requests[i] = 1<<20 + r.IntN(1<<30)
		}
	}
	lru := hitRate(testkit.Must(New[int, int](Config{Capacity: 800, Policy: LRU})), requests)
	if got := hitRate(testkit.Must(New[int, int](Config{Capacity: 800})), requests); got < lru+20 {
		t.Errorf("%.1f%% hit, and under LRU %.1f%%", got, lru)
	}
}

// No policy can keep all of a loop longer than the cache, but it can keep a part.
func TestLoopLongerThanTheCacheDoesNotThrash(t *testing.T) {
	requests := make([]int, 30_000)
	for i := range requests {
		requests[i] = i % 1000
	}
	if got := hitRate(testkit.Must(New[int, int](Config{Capacity: 800})), requests); got < 60 {
		t.Errorf("%.1f%% hit", got)
	}
}

func TestUsesThatPromoteAnEntry(t *testing.T) {
	for _, test := range []struct {
		capacity, uses int
		mainIsFull     bool
		want           bool
	}{
		{100, 1, false, true}, {100, 1, true, false}, {100, 2, true, true}, {1000, 1, true, true}, {1000, 0, true, false},
	} {
		c := testkit.Must(New[int, int](Config{Capacity: test.capacity}))
		if test.mainIsFull {
			for range 3 {
				hits(c, 1, test.capacity+1)
			}
			hits(c, 10_000, 20_000)
		}
		for range 1 + test.uses {
			hits(c, 0, 1)
		}
		hits(c, 20_000, 30_000)
		if _, kept := c.Get(0); kept != test.want {
			t.Errorf("%+v: kept through a scan: %v", test, kept)
		}
	}
}
