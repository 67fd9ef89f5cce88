package bloom

import (
	"slices"

	bab "github.com/bits-and-blooms/bloom/v3"
	"github.com/cespare/xxhash/v2"
	parquet "github.com/parquet-go/parquet-go/bloom"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/bloom/scalable"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	rate      = 0.01
	batchKeys = 1024
)

// A contender is a filter with loops of its own over the keys, so that no
// side pays for an indirect call.
type contender struct {
	clear func()
	add   func(keys [][]byte)
	count func(keys [][]byte) int
}

func blocked(n int) contender {
	f := testkit.Must(bloom.New(n, rate))
	return contender{
		clear: f.Clear,
		add: func(keys [][]byte) {
			for _, key := range keys {
				f.Add(key)
			}
		},
		count: func(keys [][]byte) (found int) {
			for _, key := range keys {
				if f.Contains(key) {
					found++
				}
			}
			return found
		},
	}
}

func classic(n int) contender {
	f := bab.NewWithEstimates(uint(n), rate)
	return contender{
		clear: func() { f.ClearAll() },
		add: func(keys [][]byte) {
			for _, key := range keys {
				f.Add(key)
			}
		},
		count: func(keys [][]byte) (found int) {
			for _, key := range keys {
				if f.Test(key) {
					found++
				}
			}
			return found
		},
	}
}

// newSplitBlock gives parquet-go, which does not size by error rate, as many
// bytes as ours takes.
func newSplitBlock(n int, rate float64) parquet.SplitBlockFilter {
	return make(parquet.SplitBlockFilter, testkit.Must(bloom.New(n, rate)).Size()/parquet.BlockSize)
}

func splitBlock(n int) contender {
	f := newSplitBlock(n, rate)
	return contender{
		clear: f.Reset,
		add: func(keys [][]byte) {
			for _, key := range keys {
				f.Insert(xxhash.Sum64(key))
			}
		},
		count: func(keys [][]byte) (found int) {
			for _, key := range keys {
				if f.Check(xxhash.Sum64(key)) {
					found++
				}
			}
			return found
		},
	}
}

// oneLayer never grows, and so has the size and hashes of the classic filter.
func oneLayer(n int) contender { return layered(testkit.Must(scalable.New(n, rate, 0))) }

// grown starts at a fifteenth of n, and ends with four full layers.
func grown(n int) contender { return layered(testkit.Must(scalable.New(n/15+1, rate, 2))) }

func layered(f *scalable.Filter) contender {
	return contender{
		clear: f.Clear,
		add: func(keys [][]byte) {
			for _, key := range keys {
				if _, err := f.Add(key); err != nil {
					panic(err)
				}
			}
		},
		count: func(keys [][]byte) (found int) {
			for _, key := range keys {
				if f.Contains(key) {
					found++
				}
			}
			return found
		},
	}
}

// A batchLookupFunc puts in found whether a filter has each key of a batch.
type batchLookupFunc func(found []bool, batch [][]byte)

// batched returns a contender that takes its keys batchKeys at a time.
func batched(reset func(), add func(batch [][]byte), contains batchLookupFunc) contender {
	found := make([]bool, batchKeys)
	return contender{
		clear: reset,
		add: func(keys [][]byte) {
			for batch := range slices.Chunk(keys, batchKeys) {
				add(batch)
			}
		},
		count: func(keys [][]byte) (hits int) {
			for batch := range slices.Chunk(keys, batchKeys) {
				contains(found[:len(batch)], batch)
				hits += countTrue(found[:len(batch)])
			}
			return hits
		},
	}
}

func countTrue(found []bool) (n int) {
	for _, present := range found {
		if present {
			n++
		}
	}
	return n
}

func blockedBatches(n int) contender {
	f := testkit.Must(bloom.New(n, rate))
	return batched(f.Clear, func(batch [][]byte) { f.AddBatch(nil, batch) }, f.ContainsBatch)
}

func oneLayerBatches(n int) contender {
	f := testkit.Must(scalable.New(n, rate, 0))
	return batched(f.Clear, func(batch [][]byte) { testkit.Must(0, f.AddBatch(nil, batch)) }, f.ContainsBatch)
}

// splitBlockBatches hashes each batch first, which parquet-go's bulk insert needs
// and which lets the processor overlap the cache misses of its lookups.
func splitBlockBatches(n int) contender {
	f, hashes := newSplitBlock(n, rate), make([]uint64, batchKeys)
	hash := func(batch [][]byte) []uint64 {
		for i, key := range batch {
			hashes[i] = xxhash.Sum64(key)
		}
		return hashes[:len(batch)]
	}
	return batched(f.Reset, func(batch [][]byte) { f.InsertBulk(hash(batch)) }, func(found []bool, batch [][]byte) {
		for i, h := range hash(batch) {
			found[i] = f.Check(h)
		}
	})
}
