package tdigest

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// check fails unless the invariants hold, and the answers are finite, in range and in order.
func check(t rapid.TB, s *Sketch) {
	t.Helper()
	if len(s.pending) > s.pendingLimit || s.pendingLimit > cap(s.pending) || s.pendingLimit > s.intake() || len(s.pending) == 0 && s.pendingLimit > 0 {
		t.Fatalf("%d pending values, with a limit of %d and space for %d", len(s.pending), s.pendingLimit, cap(s.pending))
	}
	summary := s.summary()
	if uint64(summary.count()) != s.Count() || len(summary) >= s.capacity() {
		t.Fatalf("%v has %d centroids of weight %d", s, len(summary), summary.count())
	}
	previous := centroid{node: node{mean: s.min}}
	for i, c := range summary {
		if c.weight < 1 || c.before != previous.before+previous.weight || !(previous.mean <= c.mean && c.mean <= s.max) {
			t.Fatalf("centroid %d is %v after %v, with max %v", i, c, previous, s.max)
		}
		previous = c
	}
	if s.Count() == 0 {
		return
	}
	const steps = 40
	slack := 1e-14*max(-s.min, s.max) + 1e-320
	x, lastValue, lastShare := s.min, s.min, 0.0
	for i := range steps + 1 {
		q := float64(i) / steps
		value, _ := s.Quantile(q)
		x = max(x, blend(s.min, s.max, q))
		share, _ := s.CDF(x)
		mean, _ := s.TrimmedMean(q/2, 0.51+q*0.49)
		if !(value >= max(s.min, lastValue-slack) && value <= s.max && mean >= s.min && mean <= s.max) {
			t.Fatalf("quantile %v is %v after %v, and a mean %v, within %v to %v", q, value, lastValue, mean, s.min, s.max)
		}
		if !(share >= lastShare-1e-14 && share <= 1) {
			t.Fatalf("the CDF at %v is %v after %v", x, share, lastShare)
		}
		lastValue, lastShare = value, share
	}
}

// wantExact fails unless s answers as the values themselves do.
func wantExact(t rapid.TB, s *Sketch, values []float64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	for rank, x := range sorted {
		below := sort.SearchFloat64s(sorted, x)
		through := sort.Search(n, func(i int) bool { return sorted[i] > x })
		at, _ := s.At(uint64(rank))
		quantile, _ := s.Quantile((float64(rank) + 0.25) / float64(n))
		gotRank, _ := s.Rank(x)
		share, _ := s.CDF(x)
		if at != x || quantile != x || gotRank != uint64(below+through)/2 || share != float64(below+through)/2/float64(n) {
			t.Fatalf("%v fills ranks %d to %d of %d, but rank %d gives %v and %v, and it has rank %d and CDF %v",
				x, below, through, n, rank, at, quantile, gotRank, share)
		}
	}
}

var troublesome = rapid.OneOf(
	rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, 2, -1, 0.1, 5e-324, 1e308, -1e308, math.MaxFloat64, -math.MaxFloat64}),
	rapid.Float64Range(-10, 10),
	rapid.Float64(),
)

// The model is the list of all values. twin gets the same writes but no reads.
func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		compressions := rapid.SampledFrom([]int{1, 2, 5, 20, 500})
		compression := compressions.Draw(t, "compression")
		s, twin := sketchOf(compression), sketchOf(compression)
		var model []float64
		both := func(write func(s *Sketch) error) {
			for _, sketch := range []*Sketch{s, twin} {
				if err := write(sketch); err != nil {
					t.Fatal(err)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				values := rapid.SliceOfN(troublesome, 1, 20).Draw(t, "values")
				for _, x := range slices.Repeat(values, rapid.IntRange(1, 8).Draw(t, "times")) {
					both(func(s *Sketch) error { return s.Add(x) })
					model = append(model, x)
				}
			},
			"merge": func(t *rapid.T) {
				values := rapid.SliceOfN(troublesome, 0, 40).Draw(t, "values")
				other := sketchOf(max(compression, compressions.Draw(t, "compression")), values...)
				both(func(s *Sketch) error { return s.Merge(other) })
				model = append(model, values...)
			},
			"merge with itself": func(t *rapid.T) {
				if len(model) > 500 {
					t.Skip()
				}
				both(func(s *Sketch) error { return s.Merge(s) })
				model = append(model, model...)
			},
			"reload": func(*rapid.T) {
				both(func(s *Sketch) error { return s.UnmarshalBinary(testkit.Must(s.MarshalBinary())) })
			},
			"clone": func(*rapid.T) {
				old := s
				s = s.Clone()
				old.Clear()
				if err := old.Merge(sketchOf(1, 77, 78)); err != nil || old.Add(79) != nil {
					t.Fatal("the original is broken")
				}
			},
			"clear": func(*rapid.T) {
				s.Clear()
				twin.Clear()
				model = nil
			},
			"": func(t *rapid.T) {
				check(t, s)
				if s.Count() != uint64(len(model)) || len(model) > 0 && (s.min != slices.Min(model) || s.max != slices.Max(model)) {
					t.Fatalf("%v from %v to %v holds %v", s, s.min, s.max, model)
				}
				if compression == 500 && len(model) <= 100 {
					wantExact(t, s, model)
				}
				if !bytes.Equal(testkit.Must(s.MarshalBinary()), testkit.Must(twin.Clone().MarshalBinary())) {
					t.Fatal("reading has changed the sketch")
				}
			},
		})
	})
}

func TestSort(t *testing.T) {
	var s sorter
	testkit.Check(t, func(t *rapid.T) {
		// Clusters of every width, which crowd the buckets at every level.
		random := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		var values []float64
		for _, center := range rapid.SliceOfN(troublesome, 0, 8).Draw(t, "centers") {
			width := rapid.IntRange(0, 52).Draw(t, "width")
			for range rapid.IntRange(1, 500).Draw(t, "size") {
				values = append(values, math.Float64frombits(math.Float64bits(center)^random.Uint64N(1<<width)))
			}
		}
		values = testkit.Shuffled(values)
		var got []float64
		for _, key := range s.sortedKeys(values) {
			got = append(got, fromSortKey(key))
		}
		if !slices.Equal(got, slices.Sorted(slices.Values(values))) {
			t.Fatalf("%v is not the values in order", got)
		}

		// Insertion sort would hide a fault of distribute, at quadratic cost.
		keys := s.keys
		for i, x := range values {
			keys[i] = sortKey(x)
		}
		if len(keys) > smallBucket {
			s.distribute(keys)
		}
		for i := smallBucket; i < len(keys); i++ {
			if keys[i] < keys[i-smallBucket] {
				t.Fatalf("key %d is far from its place", i)
			}
		}
	})
}
