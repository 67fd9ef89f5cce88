package bloom

import (
	"encoding/binary"
	"errors"

	parquetxxhash "github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/bloom/scalable"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	largeRate = 0.001
	maxProbes = 1 << 21 // their blocks are far more than a cache holds
)

// A numbered is a list of 16-byte keys, each of which holds a number. Its two forms
// share their bytes, so that each side gets the one that it hashes fastest.
type numbered struct {
	arrays [][16]byte
	slices [][]byte
}

func newNumbered(n int) numbered {
	keys := numbered{make([][16]byte, n), make([][]byte, n)}
	for i := range keys.arrays {
		keys.slices[i] = keys.arrays[i][:]
	}
	return keys
}

func (k numbered) set(i int, number uint64) { binary.LittleEndian.PutUint64(k.arrays[i][:], number) }

// batch returns the keys from the given one on, batchKeys at most.
func (k numbered) batch(from int) numbered {
	to := min(from+batchKeys, len(k.arrays))
	return numbered{k.arrays[from:to], k.slices[from:to]}
}

// stream hands out the keys numbered [from, to) in batches, since a list of
// them all would dwarf the filter.
func stream(from, to int, visit func(batch numbered)) {
	batch := newNumbered(batchKeys)
	for ; from < to; from += batchKeys {
		if to-from < batchKeys {
			batch = newNumbered(to - from)
		}
		for i := range batch.arrays {
			batch.set(i, uint64(from+i))
		}
		visit(batch)
	}
}

// A largeFilter has been given the keys numbered from 0. It puts in found whether it
// has each key of a batch.
type largeFilter func(found []bool, batch numbered)

func largeBlocked(n int) largeFilter {
	f := testkit.Must(bloom.New(n, largeRate))
	stream(0, n, func(batch numbered) { f.AddBatch(nil, batch.slices) })
	return func(found []bool, batch numbered) { f.ContainsBatch(found, batch.slices) }
}

// largeSplitBlock uses parquet-go's own vector hash for 16-byte keys.
func largeSplitBlock(n int) largeFilter {
	f, hashes := newSplitBlock(n, largeRate), make([]uint64, batchKeys)
	hash := func(batch numbered) []uint64 { return hashes[:parquetxxhash.MultiSum64Uint128(hashes, batch.arrays)] }
	stream(0, n, func(batch numbered) { f.InsertBulk(hash(batch)) })
	return func(found []bool, batch numbered) {
		for i, h := range hash(batch) {
			found[i] = f.Check(h)
		}
	}
}

func largeRedisBloom(n int) largeFilter {
	f := testkit.Must(scalable.New(n, largeRate, 2))
	stream(0, n, func(batch numbered) { testkit.Must(0, f.AddBatch(nil, batch.slices)) })
	return func(found []bool, batch numbered) { f.ContainsBatch(found, batch.slices) }
}

// count returns how many of the keys numbered [from, to) the filter has.
func (f largeFilter) count(from, to int) (hits int) {
	found := make([]bool, batchKeys)
	stream(from, to, func(batch numbered) {
		f(found[:len(batch.arrays)], batch)
		hits += countTrue(found[:len(batch.arrays)])
	})
	return hits
}

// timeLookups looks up random keys, half of them present.
func (f largeFilter) timeLookups(n int) measure.Round {
	random, probes, found := testkit.Rand(1), newNumbered(min(n, maxProbes)), make([]bool, batchKeys)
	for i := range probes.arrays {
		probes.set(i, random.Uint64N(2*uint64(n)))
	}
	return measure.Timed(len(probes.arrays), func() (hits int) {
		for from := 0; from < len(probes.arrays); from += batchKeys {
			batch := probes.batch(from)
			f(found[:len(batch.arrays)], batch)
			hits += countTrue(found[:1])
		}
		return hits
	})
}

func batchLookup(n int) measure.Round { return largeBlocked(n).timeLookups(n) }

func splitBlockBatchLookup(n int) measure.Round { return largeSplitBlock(n).timeLookups(n) }

// agreeWith checks our filter and the peer's, of 5M keys at most: at 100M the check
// would take several times as long as the measurement.
func agreeWith(peer string, build func(n int) largeFilter, n int) error {
	n = min(n, 5_000_000)
	check := func(side string, f largeFilter) error {
		return keepsPromise(side, n, f.count(0, n), f.count(n, 2*n), largeRate)
	}
	return errors.Join(check("marrow", largeBlocked(n)), check(peer, build(n)))
}

func largeAgree(n int) error { return agreeWith(parquetName, largeSplitBlock, n) }

func redisBloomAgrees(n int) error { return agreeWith("RedisBloom", largeRedisBloom, n) }

func megabytes(n int) measure.Round {
	return func() float64 {
		return testkit.Retained(func() *bloom.Filter { return testkit.Must(bloom.New(n, largeRate)) }) / 1e6
	}
}

// redisBloomMegabytes is the Size of BF.INFO, which scalable reproduces.
func redisBloomMegabytes(n int) measure.Round {
	return func() float64 { return float64(testkit.Must(scalable.New(n, largeRate, 2)).Info().Size) / 1e6 }
}

// falsePositives tries a fifth as many absent keys as were added.
func falsePositives(n int) measure.Round {
	f, probes := largeBlocked(n), n/5
	return func() float64 { return 100 * float64(f.count(n, n+probes)) / float64(probes) }
}
