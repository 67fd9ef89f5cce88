package tdigest

import (
	"math"
	"math/bits"
)

// sortKey returns an integer that orders as x does. A float's bits order as its
// magnitude, so those of a negative one are inverted, and a positive one goes above
// them all by getting the top bit.
func sortKey(x float64) uint64 {
	b := math.Float64bits(x)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// fromSortKey undoes sortKey.
func fromSortKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// A sorter sorts by radix, most significant digit first. A comparison sort would
// mispredict a branch for every other comparison, and take most of Add's time.
type sorter struct {
	keys, spare []uint64
	counts      []uint32
}

const (
	smallBucket  = 16 // the most keys that are left for insertion sort to order
	maxDigitBits = 13 // the counts then fit in the first-level cache
)

// sortedKeys returns the sort keys of values in ascending order. They are valid until
// the next call.
func (s *sorter) sortedKeys(values []float64) []uint64 {
	s.keys = resized(s.keys, len(values))
	s.spare = resized(s.spare, len(values))
	keys := s.keys[:len(values)]
	for i, x := range values {
		keys[i] = sortKey(x)
	}
	if len(keys) > smallBucket {
		s.distribute(keys)
	}
	insertionSort(keys)
	return keys
}

// distribute orders keys until each is within smallBucket places of its own.
//
// It cuts the range that the keys span into more buckets than there are keys, so
// that most keys are alone in theirs. A crowded bucket is distributed again over its
// own range. Each round shortens the range by at least five bits, which bounds the
// work on any input, and equal keys end it at once.
func (s *sorter) distribute(keys []uint64) {
	lowest, highest := keys[0], keys[0]
	for _, key := range keys {
		lowest = min(lowest, key)
		highest = max(highest, key)
	}
	if lowest == highest {
		return
	}
	digitBits := min(bits.Len(uint(len(keys)))+1, maxDigitBits)
	shift := uint(max(0, bits.Len64(highest-lowest)-digitBits))
	bucket := func(key uint64) uint64 { return (key - lowest) >> (shift % 64) }

	s.counts = resized(s.counts, int(bucket(highest))+1)
	counts := s.counts
	clear(counts)
	unsorted := s.spare[:len(keys)]
	for i, key := range keys {
		unsorted[i] = key
		counts[bucket(key)]++
	}
	start := uint32(0)
	for b, count := range counts { // each count becomes the bucket's next free place
		counts[b] = start
		start += count
	}
	for _, key := range unsorted {
		place := &counts[bucket(key)]
		keys[*place] = key
		*place++
	}

	for i := 0; i+smallBucket < len(keys); {
		b := bucket(keys[i])
		end := i + smallBucket
		if bucket(keys[end]) != b {
			i++
			continue
		}
		for end < len(keys) && bucket(keys[end]) == b {
			end++
		}
		s.distribute(keys[i:end])
		i = end
	}
}

// insertionSort sorts keys that are nearly in order. Most that are not need to move
// by only one place, and min and max do that without a branch.
func insertionSort(keys []uint64) {
	if len(keys) == 0 {
		return
	}
	highest := keys[0] // of the keys so far; it belongs in keys[i-1]
	for i := 1; i < len(keys); i++ {
		key := min(highest, keys[i])
		highest = max(highest, keys[i])
		j := i - 1
		for ; j > 0 && keys[j-1] > key; j-- {
			keys[j] = keys[j-1]
		}
		keys[j] = key
	}
	keys[len(keys)-1] = highest
}
