package countmin

import (
	"fmt"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/prefetch"
	"github.com/marrow/marrow/internal/view"
)

// In a large sketch each counter is a cache miss. So while a batch works on one key, it asks
// for the counters of a later one. That hashes each key twice, which costs less than waiting.
const (
	lookahead = 8  // keys
	runKeys   = 32 // that are fetched together where a prefetch does nothing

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
	for i := range keys {
		if len(s.counters) > cachedCounters {
			fetchAhead(s, keys, i)
		}
		estimate := s.Add(batchhash.Bytes(&keys[i]), n)
		if estimates != nil {
			estimates[i] = estimate
		}
	}
}

func estimateBatch[K batchhash.Key](s *Sketch, estimates []uint32, keys []K) {
	mustMatch(estimates, len(keys))
	for i := range keys {
		if len(s.counters) > cachedCounters {
			fetchAhead(s, keys, i)
		}
		estimates[i] = s.Estimate(batchhash.Bytes(&keys[i]))
	}
}

// fetchAhead is called before the work on keys[i].
func fetchAhead[K batchhash.Key](s *Sketch, keys []K, i int) {
	switch {
	case prefetch.Works && i+lookahead < len(keys):
		prefetchKey(isa.Best, &s.sketchState, view.String(batchhash.Bytes(&keys[i+lookahead])))
	case !prefetch.Works && i%runKeys == 0:
		readCounters(s, keys[i:min(i+runKeys, len(keys))])
	}
}

// readCounters reads the keys' counters, in the first groupRows rows, in a loop so short
// that many of its cache misses overlap. The sum only keeps the compiler from dropping it.
//
//go:noinline
func readCounters[K batchhash.Key](s *Sketch, keys []K) (sum uint32) {
	indexes := make([]int, 0, runKeys*groupRows)
	var states [groupRows]uint32
	for i := range keys {
		hashGroup(&states, batchhash.Bytes(&keys[i]), 0)
		for row, h := range states[:min(groupRows, s.depth)] {
			indexes = append(indexes, row*s.width+s.column(h))
		}
	}
	for _, i := range indexes {
		sum += s.counters[i]
	}
	return sum
}

// mustMatch panics unless there is a result for each of n keys.
func mustMatch(results []uint32, n int) {
	if len(results) != n {
		panic(fmt.Sprintf("countmin: %d results for a batch of %d keys", len(results), n))
	}
}
