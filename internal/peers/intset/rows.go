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
		Size: 512, Other: 5120, Ours: contains, Theirs: binarySearch, Agree: sameMembers,
	},
	intersection("1,000 by 1,000 among 10M ids", 1000, sparse),
	intersection("10,000 by 10,000 among 20,000 ids", 10_000, dense),
}

// Enough inputs that the branch predictor cannot learn them.
const (
	probes = 1 << 16
	sets   = 64
)

func sparse(seed, n int) []int64 {
	r := testkit.Rand(uint64(seed))
	values := make([]int64, n)
	for i := range values {
		values[i] = r.Int64N(10_000_000)
	}
	return values
}

// dense returns n of the first 2n ids, which roaring keeps as a bitmap.
func dense(seed, n int) []int64 {
	const first = 1 << 16 // so that our members take 32 bits, as ids do
	values := make([]int64, n)
	for i, id := range testkit.Rand(uint64(seed)).Perm(2 * n)[:n] {
		values[i] = first + int64(id)
	}
	return values
}

// lookups returns values of which every other one, on average, is a member.
func lookups(members []int64) []int64 {
	r, values := testkit.Rand(2), sparse(3, probes)
	for i := range values {
		if r.IntN(2) == 0 {
			values[i] = members[r.IntN(len(members))]
		}
	}
	return values
}

func contains(n int) measure.Round {
	s, values := intset.Of(sparse(1, n)...), lookups(sparse(1, n))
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
	s, values := slices.Sorted(slices.Values(sparse(1, n))), lookups(sparse(1, n))
	return measure.Timed(probes, func() (found int) {
		for _, v := range values {
			if _, ok := slices.BinarySearch(s, v); ok {
				found++
			}
		}
		return found
	})
}

func sameMembers(n int) error {
	s, sorted := intset.Of(sparse(1, n)...), slices.Sorted(slices.Values(sparse(1, n)))
	var ours, theirs []bool
	for _, v := range lookups(sparse(1, n)) {
		_, present := slices.BinarySearch(sorted, v)
		ours = append(ours, s.Contains(v))
		theirs = append(theirs, present)
	}
	return measure.Same(ours, theirs)
}

// pairwise times common on each neighbouring pair of a list of sets.
func pairwise[S any](build func(seed int) S, common func(a, b S) int) measure.Round {
	all := make([]S, sets+1)
	for i := range all {
		all[i] = build(i)
	}
	return measure.Timed(sets, func() (total int) {
		for i := range sets {
			total += common(all[i], all[i+1])
		}
		return total
	})
}

func roaringOf(values []int64) *roaring.Bitmap {
	b := roaring.New()
	for _, v := range values {
		b.Add(uint32(v))
	}
	b.RunOptimize()
	return b
}

func intersection(work string, size int, ids func(seed, n int) []int64) measure.Row {
	return measure.Row{
		Package: "intset", Work: "intersection; " + work, Peer: "roaring", Size: size, Other: 10 * size, Vector: true,
		Ours: func(n int) measure.Round {
			return pairwise(
				func(seed int) *intset.Set { return intset.Of(ids(seed, n)...) },
				func(a, b *intset.Set) int { return a.Intersection(b).Len() })
		},
		Theirs: func(n int) measure.Round {
			return pairwise(
				func(seed int) *roaring.Bitmap { return roaringOf(ids(seed, n)) },
				func(a, b *roaring.Bitmap) int { return int(roaring.And(a, b).GetCardinality()) })
		},
		Agree: func(n int) error {
			var ours, theirs []int64
			for seed := range sets {
				a, b := ids(seed, n), ids(seed+1, n)
				ours = slices.AppendSeq(ours, intset.Of(a...).Intersection(intset.Of(b...)).All())
				for _, v := range roaring.And(roaringOf(a), roaringOf(b)).ToArray() {
					theirs = append(theirs, int64(v))
				}
			}
			return measure.Same(ours, theirs)
		},
	}
}
