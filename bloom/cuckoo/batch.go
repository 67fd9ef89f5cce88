package cuckoo

import (
	"fmt"
	"iter"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/prefetch"
)

// A batch goes through its keys in runs. It hashes all the keys of a run, then asks for all
// their buckets, so that the cache misses overlap, and then takes the keys one by one.
const runKeys = batchhash.MaxKeys

// cachedBytes is the size of a table that is likely to be in the cache already, where
// prefetching is wasted work.
const cachedBytes = 1 << 20

// runs yields the index of each run's first key, and the hashes of its keys. Those are valid
// until the next run.
func runs[K batchhash.Key](keys []K) iter.Seq2[int, []uint64] {
	return func(yield func(int, []uint64) bool) {
		var hashes [runKeys]uint64
		for start := 0; start < len(keys); start += runKeys {
			n := min(runKeys, len(keys)-start)
			batchhash.Murmur(isa.Best, hashes[:], keys[start:start+n], hashSeed)
			if !yield(start, hashes[:n]) {
				return
			}
		}
	}
}

// mustMatch panics unless there is a result for each of n keys.
func mustMatch(results []bool, n int) {
	if len(results) != n {
		panic(fmt.Sprintf("cuckoo: %d results for a batch of %d keys", len(results), n))
	}
}

// AddBatch adds keys as if one by one. It stops at the first error, and returns how many
// keys it added before that.
func (f *Filter) AddBatch(keys [][]byte) (added int, err error) { return addToFilter(f, keys) }

// AddStringBatch is [Filter.AddBatch] for strings.
func (f *Filter) AddStringBatch(keys []string) (added int, err error) { return addToFilter(f, keys) }

func addToFilter[K batchhash.Key](f *Filter, keys []K) (added int, err error) {
	for start, hashes := range runs(keys) {
		f.prefetch(hashes)
		for i, h := range hashes {
			if err := f.add(h); err != nil {
				return start + i, err
			}
		}
	}
	return len(keys), nil
}

// ContainsBatch puts each key's result of [Filter.Contains] in found. It panics unless
// found is as long as keys.
func (f *Filter) ContainsBatch(found []bool, keys [][]byte) { findInFilter(f, found, keys) }

// ContainsStringBatch is [Filter.ContainsBatch] for strings.
func (f *Filter) ContainsStringBatch(found []bool, keys []string) { findInFilter(f, found, keys) }

func findInFilter[K batchhash.Key](f *Filter, found []bool, keys []K) {
	mustMatch(found, len(keys))
	for start, hashes := range runs(keys) {
		f.prefetch(hashes)
		f.containsHashes(found[start:], hashes)
	}
}

// containsHashes is contains for each hash. A filter with no stash needs no call for each.
func (f *Filter) containsHashes(found []bool, hashes []uint64) {
	t := f.buckets
	if len(t) == 0 || f.stash != nil {
		for i, h := range hashes {
			found[i] = f.contains(h)
		}
		return
	}
	for i, h := range hashes {
		found[i] = t.hold(t.locate(h))
	}
}

// DeleteBatch deletes keys as if one by one, and returns how many of them it found.
func (f *Filter) DeleteBatch(keys [][]byte) (deleted int) { return deleteFromFilter(f, keys) }

// DeleteStringBatch is [Filter.DeleteBatch] for strings.
func (f *Filter) DeleteStringBatch(keys []string) (deleted int) { return deleteFromFilter(f, keys) }

func deleteFromFilter[K batchhash.Key](f *Filter, keys []K) (deleted int) {
	for _, hashes := range runs(keys) {
		f.prefetch(hashes)
		for _, h := range hashes {
			if f.delete(h) {
				deleted++
			}
		}
	}
	return deleted
}

// prefetch asks for both buckets of each key of a run.
func (f *Filter) prefetch(hashes []uint64) {
	t := f.buckets
	if len(t) <= cachedBytes/bucketBytes || isa.Best == isa.Portable {
		return
	}
	var indexes [2 * runKeys]uint64
	for k, h := range hashes {
		i, j, _ := t.locate(h)
		indexes[2*k], indexes[2*k+1] = uint64(i), uint64(j)
	}
	prefetch.Elements(t, indexes[:2*len(hashes)])
}

// AddBatch adds keys as if one by one. It stops at the first error, and returns how many
// keys it added before that.
func (s *Scalable) AddBatch(keys [][]byte) (added int, err error) { return addToScalable(s, keys) }

// AddStringBatch is [Scalable.AddBatch] for strings.
func (s *Scalable) AddStringBatch(keys []string) (added int, err error) {
	return addToScalable(s, keys)
}

func addToScalable[K batchhash.Key](s *Scalable, keys []K) (added int, err error) {
	for start, hashes := range runs(keys) {
		s.prefetch(hashes)
		for i, h := range hashes {
			if err := s.add(h); err != nil {
				return start + i, err
			}
		}
	}
	return len(keys), nil
}

// ContainsBatch puts each key's result of [Scalable.Contains] in found. It panics unless
// found is as long as keys.
func (s *Scalable) ContainsBatch(found []bool, keys [][]byte) { findInScalable(s, found, keys) }

// ContainsStringBatch is [Scalable.ContainsBatch] for strings.
func (s *Scalable) ContainsStringBatch(found []bool, keys []string) { findInScalable(s, found, keys) }

func findInScalable[K batchhash.Key](s *Scalable, found []bool, keys []K) {
	mustMatch(found, len(keys))
	for start, hashes := range runs(keys) {
		s.prefetch(hashes)
		for i, h := range hashes {
			found[start+i] = s.contains(h)
		}
	}
}

// DeleteBatch deletes keys as if one by one, and returns how many of them it found.
func (s *Scalable) DeleteBatch(keys [][]byte) (deleted int) { return deleteFromScalable(s, keys) }

// DeleteStringBatch is [Scalable.DeleteBatch] for strings.
func (s *Scalable) DeleteStringBatch(keys []string) (deleted int) { return deleteFromScalable(s, keys) }

func deleteFromScalable[K batchhash.Key](s *Scalable, keys []K) (deleted int) {
	for _, hashes := range runs(keys) {
		s.prefetch(hashes)
		for _, h := range hashes {
			if s.delete(h) {
				deleted++
			}
		}
	}
	return deleted
}

// prefetch asks for both buckets of each key of a run in the newest layer, which is the
// largest and takes most adds.
func (s *Scalable) prefetch(hashes []uint64) {
	if len(s.layers) == 0 || len(s.newest().slots) <= cachedBytes || isa.Best == isa.Portable {
		return
	}
	l := s.newest()
	var indexes [2 * runKeys]uint64
	for k, h := range hashes {
		indexes[2*k] = uint64(l.start(h))
		indexes[2*k+1] = uint64(l.start(partnerOf(h, byteFingerprint(h))))
	}
	prefetch.Elements(l.slots, indexes[:2*len(hashes)])
}
