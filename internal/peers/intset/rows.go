// Package intset compares marrow's intset with a binary search and with roaring.
package intset

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/intset"
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "intset", Work: "contains; 512 members", Peer: "slices.BinarySearch",
		Size: 512, Other: 5120, Ours: contains, Theirs: binarySearch,
	},
	{
		Package: "intset", Work: "intersection; 1,000 by 1,000 among 10M ids", Peer: "roaring",
		Size: 1000, Other: 10_000, Ours: intersection, Theirs: roaringAnd,
	},
}

// Enough inputs that the branch predictor cannot learn them.
const (
	probes = 1 << 16
	sets   = 64
)

func ids(seed, n int) []int64 {
	r := testkit.Rand(uint64(seed))
	values := make([]int64, n)
	for i := range values {
		values[i] = r.Int64N(10_000_000)
	}
	return values
}

// lookups returns values of which every other one, on average, is a member.
func lookups(members []int64) []int64 {
	r, values := testkit.Rand(2), ids(3, probes)
	for i := range values {
		if r.IntN(2) == 0 {
			values[i] = members[r.IntN(len(members))]
		}
	}
	return values
}

func contains(n int) measure.Round {
	s, values := intset.Of(ids(1, n)...), lookups(ids(1, n))
	return measure.Timed(probes, func() (found int) {
		for _, v := range values {
			if s.Contains(v) {
				found++
			}
		}
		return found
	})
}

func binarySearch(n int) measure.Round {
	s, values := slices.Sorted(slices.Values(ids(1, n))), lookups(ids(1, n))
	return measure.Timed(probes, func() (found int) {
		for _, v := range values {
			if _, ok := slices.BinarySearch(s, v); ok {
				found++
			}
		}
		return found
	})
}

// pairwise times common on each neighbouring pair of a list of sets.
func pairwise[S any](n int, build func([]int64) S, common func(a, b S) int) measure.Round {
	all := make([]S, sets+1)
	for i := range all {
		all[i] = build(ids(i, n))
	}
	return measure.Timed(sets, func() (total int) {
		for i := range sets {
			total += common(all[i], all[i+1])
		}
		return total
	})
}

func intersection(n int) measure.Round {
	return pairwise(n,
		func(values []int64) *intset.Set { return intset.Of(values...) },
		func(a, b *intset.Set) int { return a.Intersection(b).Len() })
}

func roaringAnd(n int) measure.Round {
	return pairwise(n,
		func(values []int64) *roaring.Bitmap {
			b := roaring.New()
			for _, v := range values {
				b.Add(uint32(v))
			}
			return b
		},
		func(a, b *roaring.Bitmap) int { return int(roaring.And(a, b).GetCardinality()) })
}
