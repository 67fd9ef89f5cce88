package bloom

import (
	"fmt"
	"slices"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/prefetch"
)

// A batch goes through its keys in runs. It hashes all the keys of a run, then asks
// for all their blocks, so that the cache misses overlap, and then probes.
const runKeys = batchhash.MaxKeys

// cachedBlocks is the size of a filter that is likely to be in the cache already,
// where prefetching is wasted work: 1 MiB.
const cachedBlocks = 1 << 20 / blockSize

// mustMatch panics unless there is a result for each of n keys.
func mustMatch(results []bool, n int) {
	if len(results) != n {
		panic(fmt.Sprintf("bloom: %d results for a batch of %d keys", len(results), n))
	}
}

// A run is the working space of a batch.
type run struct {
	hashes  [runKeys]uint64
	results [runKeys]bool
}

// hashRun returns the hashes of at most runKeys keys, and space for their results.
func hashRun[K batchhash.Key](r *run, keys []K) (hashes []uint64, results []bool) {
	hashKeys(isa.Best, r.hashes[:], keys)
	return r.hashes[:len(keys)], r.results[:len(keys)]
}

// deliver copies a run's results to the start of dst, and returns the rest of dst.
// A nil dst takes nothing.
func deliver(dst, results []bool) []bool { return dst[copy(dst, results):] }

func addBatch[K batchhash.Key](f *Filter, added []bool, keys []K) {
	if added != nil {
		mustMatch(added, len(keys))
	}
	if len(keys) < batchhash.FewKeys {
		for i := range keys {
			fresh := f.Add(batchhash.Bytes(&keys[i]))
			if added != nil {
				added[i] = fresh
			}
		}
		return
	}
	f.mustHaveSize()
	var r run
	for keys := range slices.Chunk(keys, runKeys) {
		hashes, results := hashRun(&r, keys)
		f.prefetch(hashes)
		if added == nil && f.set == isa.Portable {
			addHashesWithoutResults(f, hashes)
			continue
		}
		addHashes(f, results, hashes)
		added = deliver(added, results)
	}
}

func containsBatch[K batchhash.Key](f *Filter, found []bool, keys []K) {
	mustMatch(found, len(keys))
	if len(keys) < batchhash.FewKeys {
		for i := range keys {
			found[i] = f.Contains(batchhash.Bytes(&keys[i]))
		}
		return
	}
	var r run
	for keys := range slices.Chunk(keys, runKeys) {
		hashes, results := hashRun(&r, keys)
		f.prefetch(hashes)
		containsHashes(f, results, hashes)
		found = deliver(found, results)
	}
}

// prefetch asks for every block of a run's keys.
func (f *Filter) prefetch(hashes []uint64) {
	if len(f.blocks) <= cachedBlocks || f.set == isa.Portable {
		return
	}
	var indexes [runKeys]uint64
	for probe := range f.probes {
		for i, h := range hashes {
			for range probe {
				h = rehash(h)
			}
			indexes[i] = blockIndex(h, len(f.blocks))
		}
		prefetch.Elements(f.blocks, indexes[:len(hashes)])
	}
}
