package countmin

import (
	"fmt"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/view"
)

// In a large sketch each counter is a cache miss. So while a batch works on one key, it asks
// for the counters of a later one. That hashes each key twice, which costs less than waiting.
const (
	lookahead = 8 // keys

	// cachedCounters is the size of a sketch up to which that is wasted work: 8 MiB.
	cachedCounters = 8 << 20 / counterBytes
)

// AddBatch counts each key n more times, as if one by one, and puts each result of
// [Sketch.Add] in estimates. It panics unless estimates is nil or as long as keys.
func (s *Sketch) AddBatch(estimates []uint32, keys [][]byte, n uint32) {
	addBatch(s, estimates, keys, n)
}

// AddStringBatch is [Sketch.AddBatch] for strings.
func (s *Sketch) AddStringBatch(estimates []uint32, keys []string, n uint32) {
	addBatch(s, estimates, keys, n)
}

// EstimateBatch puts each key's [Sketch.Estimate] in estimates. It panics unless estimates is
// as long as keys.
func (s *Sketch) EstimateBatch(estimates []uint32, keys [][]byte) { estimateBatch(s, estimates, keys) }

// EstimateStringBatch is [Sketch.EstimateBatch] for strings.
func (s *Sketch) EstimateStringBatch(estimates []uint32, keys []string) {
	estimateBatch(s, estimates, keys)
}

func addBatch[K batchhash.Key](s *Sketch, estimates []uint32, keys []K, n uint32) {
	if estimates != nil {
		mustMatch(estimates, len(keys))
	}
	prefetching := s.worthPrefetching()
	for i := range keys {
		if prefetching && i+lookahead < len(keys) {
			prefetchKey(isa.Best, &s.sketchState, view.String(batchhash.Bytes(&keys[i+lookahead])))
		}
		estimate := s.Add(batchhash.Bytes(&keys[i]), n)
		if estimates != nil {
			estimates[i] = estimate
		}
	}
}

func estimateBatch[K batchhash.Key](s *Sketch, estimates []uint32, keys []K) {
	mustMatch(estimates, len(keys))
	prefetching := s.worthPrefetching()
	for i := range keys {
		if prefetching && i+lookahead < len(keys) {
			prefetchKey(isa.Best, &s.sketchState, view.String(batchhash.Bytes(&keys[i+lookahead])))
		}
		estimates[i] = s.Estimate(batchhash.Bytes(&keys[i]))
	}
}

// worthPrefetching is false without assembly, where a prefetch does nothing.
func (s *Sketch) worthPrefetching() bool {
	return len(s.counters) > cachedCounters && isa.Best != isa.Portable
}

// mustMatch panics unless there is a result for each of n keys.
func mustMatch(results []uint32, n int) {
	if len(results) != n {
		panic(fmt.Sprintf("countmin: %d results for a batch of %d keys", len(results), n))
	}
}
