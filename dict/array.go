package dict

import "slices"

// A bucket is a multiple of 8 bytes, so this many fill whole pages of Go's
// allocator, and start on a cache line.
const segmentLen = 1024

// An array is a stack of buckets that never copies more than one segment.
// Every segment is segmentLen long, except that a lone one may be shorter.
// Buckets from len on are zero.
type array[K comparable, V any] struct {
	segments [][]bucket[K, V]
	len      int
}

func (a *array[K, V]) at(i int) *bucket[K, V] {
	return &a.segments[uint(i)/segmentLen][uint(i)%segmentLen]
}

func (a *array[K, V]) cap() int {
	if len(a.segments) == 1 {
		return len(a.segments[0])
	}
	return len(a.segments) * segmentLen
}

// push appends an empty bucket and returns it. The others may move.
func (a *array[K, V]) push() *bucket[K, V] {
	switch {
	case a.len < a.cap(): // it fits
	case a.len == 0:
		a.segments = [][]bucket[K, V]{make([]bucket[K, V], 1)}
	case a.len < segmentLen:
		a.resizeLone(2 * a.len)
	default:
		a.segments = append(a.segments, make([]bucket[K, V], segmentLen))
	}
	b := a.at(a.len)
	b.tags = 0 // a fresh page that is read first faults twice, one written first once
	a.len++
	return b
}

// pop drops the last bucket. The others may move. It keeps spare capacity, so that
// pushing and popping by turns allocates nothing.
func (a *array[K, V]) pop() {
	a.len--
	*a.at(a.len) = bucket[K, V]{}
	n, capacity := len(a.segments), a.cap()
	switch {
	case n == 1 && capacity >= 4*a.len+8:
		a.resizeLone(capacity / 2)
	case capacity-a.len >= segmentLen*3/2:
		a.segments = slices.Delete(a.segments, n-1, n)
		if cap(a.segments) > 4*n {
			a.segments = slices.Clone(a.segments)
		}
	}
}

// resizeLone moves the only segment to one of n buckets.
func (a *array[K, V]) resizeLone(n int) {
	resized := make([]bucket[K, V], n)
	copy(resized, a.segments[0])
	a.segments[0] = resized
}

func (a *array[K, V]) clone() array[K, V] {
	segments := slices.Clone(a.segments)
	for i, s := range segments {
		segments[i] = slices.Clone(s)
	}
	return array[K, V]{segments, a.len}
}
