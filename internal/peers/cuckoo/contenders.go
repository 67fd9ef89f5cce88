package cuckoo

import (
	"slices"

	panmari "github.com/panmari/cuckoofilter"
	seiflotfy "github.com/seiflotfy/cuckoofilter"

	"github.com/marrow/marrow/bloom/cuckoo"
	"github.com/marrow/marrow/internal/testkit"
)

// A contender is a filter. Each function returns for how many of the keys it succeeded, and
// has a loop of its own, so that no side pays for an indirect call for each key.
type contender struct {
	clear               func()
	add, lookup, delete func(keys [][]byte) int
}

func count(ok bool) int {
	if ok {
		return 1
	}
	return 0
}

func filter(n int) contender {
	f := testkit.Must(cuckoo.New(n))
	return contender{
		clear: f.Clear,
		add: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Add(key) == nil)
			}
			return n
		},
		lookup: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Contains(key))
			}
			return n
		},
		delete: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Delete(key))
			}
			return n
		},
	}
}

// newScalable has the peer's layout: one table, with buckets of four and up to 500 moves.
func newScalable(n int) *cuckoo.Scalable {
	return testkit.Must(cuckoo.NewScalableWith(cuckoo.Config{Capacity: n, BucketSize: 4, MaxIterations: 500}))
}

func scalable(n int) contender {
	f := newScalable(n)
	return contender{
		clear: f.Clear,
		add: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Add(key) == nil)
			}
			return n
		},
		lookup: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Contains(key))
			}
			return n
		},
		delete: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Delete(key))
			}
			return n
		},
	}
}

// A batcher is either of our filters.
type batcher interface {
	Clear()
	AddBatch(keys [][]byte) (int, error)
	ContainsBatch(found []bool, keys [][]byte)
	DeleteBatch(keys [][]byte) int
}

func filterBatches(n int) contender { return inBatches(testkit.Must(cuckoo.New(n))) }

func scalableBatches(n int) contender { return inBatches(newScalable(n)) }

// inBatches must not be inlined, or the compiler inlines nothing in its closures.
//
//go:noinline
func inBatches(f batcher) contender {
	found := make([]bool, 1024)
	return contender{
		clear: f.Clear,
		add:   func(keys [][]byte) int { return testkit.Must(f.AddBatch(keys)) },
		lookup: func(keys [][]byte) (n int) {
			for batch := range slices.Chunk(keys, len(found)) {
				f.ContainsBatch(found[:len(batch)], batch)
				for _, ok := range found[:len(batch)] {
					n += count(ok)
				}
			}
			return n
		},
		delete: f.DeleteBatch,
	}
}

func panmariFilter(n int) contender {
	f := panmari.NewFilter(uint(n))
	return contender{
		clear: f.Reset,
		add: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Insert(key))
			}
			return n
		},
		lookup: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Lookup(key))
			}
			return n
		},
		delete: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Delete(key))
			}
			return n
		},
	}
}

func seiflotfyFilter(n int) contender {
	f := seiflotfy.NewFilter(uint(n))
	return contender{
		clear: f.Reset,
		add: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Insert(key))
			}
			return n
		},
		lookup: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Lookup(key))
			}
			return n
		},
		delete: func(keys [][]byte) (n int) {
			for _, key := range keys {
				n += count(f.Delete(key))
			}
			return n
		},
	}
}
