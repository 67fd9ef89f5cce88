package bloom

import (
	bab "github.com/bits-and-blooms/bloom/v3"
	"github.com/cespare/xxhash/v2"
	parquet "github.com/parquet-go/parquet-go/bloom"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/bloom/scalable"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

const rate = 0.01

// A contender is a filter with loops of its own over single keys, so that no
// side pays for an indirect call.
type contender struct {
	clear func()
	add   func(keys [][]byte)
	count func(keys [][]byte) int
}

func keys(seed uint64, n int) [][]byte {
	all := make([][]byte, n)
	for i, key := range testkit.Keys(seed, n) {
		all[i] = view.Bytes(key)
	}
	return all
}

func add(c contender, n int) measure.Round {
	members := keys(1, n)
	return measure.TimedFresh(n, func() func() int {
		c.clear()
		return func() int {
			c.add(members)
			return n
		}
	})
}

func hit(c contender, n int) measure.Round { return lookup(c, n, keys(1, n)) }

func miss(c contender, n int) measure.Round { return lookup(c, n, keys(2, n)) }

func lookup(c contender, n int, probes [][]byte) measure.Round {
	c.add(keys(1, n))
	return measure.Timed(n, func() int { return c.count(probes) })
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
