package tdigest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/testkit"
)

func TestLognormalQuantilesAreWithinOnePercent(t *testing.T) {
	for seed := range uint64(testkit.Size(3, 1)) {
		values := lognormal.values(seed, 1_000_000)
		whole, merged := sketchOf(defaultCompression, values...), new(Sketch)
		for part := range slices.Chunk(values, 10_000) {
			if err := merged.Merge(sketchOf(defaultCompression, part...)); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(values)
		worst := 0.0
		for _, s := range []*Sketch{whole, merged} {
			for permille := 500; permille <= 999; permille++ {
				got, _ := s.Quantile(float64(permille) / 1000)
				worst = max(worst, math.Abs(got/values[permille*1000]-1))
			}
		}
		t.Logf("seed %d: the worst error is %.2f%%, in %d bytes", seed, 100*worst, whole.Size())
		if worst > 0.01 || whole.Size() > 36<<10 {
			t.Fail()
		}
	}
}

// The bound is the weight of a centroid at that quantile.
func TestRanksOfEveryShape(t *testing.T) {
	const n = 50_000
	for _, shape := range shapes {
		values := shape.values(1, n)
		s := sketchOf(defaultCompression, values...)
		check(t, s)
		slices.Sort(values)
		for _, q := range []float64{0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999} {
			bound := q * (1 - q) * 2 * math.Pi * math.Log(n) / defaultCompression
			got, _ := s.Quantile(q)
			if low, high := values[int((q-bound)*n)], values[int((q+bound)*n)]; got < low || got > high {
				t.Errorf("%s: quantile %v is %v, want %v to %v", shape.name, q, got, low, high)
			}
		}
		want := 0.0
		for _, x := range values[n/10 : n*9/10] {
			want += x / (0.8 * n)
		}
		if got, _ := s.TrimmedMean(0.1, 0.9); math.Abs(got-want) > 0.001*(values[n*9/10]-values[n/10])+1e-9 {
			t.Errorf("%s: the trimmed mean is %v, want %v", shape.name, got, want)
		}
	}
}

func TestFrequentValuesAreExact(t *testing.T) {
	for _, choices := range [][]float64{
		{4.49},
		{0, 0, 0, 100, 100},
		{1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
		{-math.MaxFloat64, -1e308, 5e-324, 1e308, math.MaxFloat64},
	} {
		random := testkit.Rand(1)
		values := make([]float64, 20_000)
		for i := range values {
			values[i] = choices[random.IntN(len(choices))]
		}
		for _, n := range []int{1, 2, 3, 1000, len(values)} {
			s := sketchOf(defaultCompression, values[:n]...)
			wantExact(t, s, values[:n])
			wantExact(t, sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary())), values[:n])
			if err := s.Merge(s); err != nil {
				t.Fatal(err)
			}
			wantExact(t, s, slices.Repeat(values[:n], 2))
		}
	}
}

func TestFrequentValueAmongOthers(t *testing.T) {
	values := lognormal.values(1, 100_000)
	for i := 0; i < len(values); i += 10 {
		values[i] = 1 // the quantiles from 0.45 to 0.55
	}
	s := sketchOf(defaultCompression, values...)
	for _, q := range []float64{0.455, 0.5, 0.545} {
		if got, _ := s.Quantile(q); got != 1 {
			t.Errorf("quantile %v is %v", q, got)
		}
	}
}

// Equal means of heavier centroids say nothing about the values in them.
func TestCentroidsOfUnequalValuesAreNotSplit(t *testing.T) {
	coarse, fine := sketchOf(5, lognormal.values(1, 1000)...), new(Sketch)
	if err := errors.Join(fine.Merge(coarse), fine.Merge(coarse)); err != nil {
		t.Fatal(err)
	}
	if got, most := len(fine.summary()), 2*len(coarse.summary()); got > most {
		t.Errorf("%d centroids became %d", most, got)
	}
}

// Scaling by a power of two is exact, so it must commute with every query.
func TestHugeValues(t *testing.T) {
	const scale = 0x1p1023
	for _, compression := range []int{1, 10, 500} {
		small, huge := sketchOf(compression), sketchOf(compression)
		random := testkit.Rand(1)
		for range 5000 {
			x := math.Copysign(1+random.Float64()*0.99, random.NormFloat64())
			if err := errors.Join(small.Add(x), huge.Add(x*scale)); err != nil {
				t.Fatal(err)
			}
		}
		answers := func(s *Sketch, q, scale float64) [3]float64 {
			value, _ := s.Quantile(q)
			mean, _ := s.TrimmedMean(q/2, 1)
			share, _ := s.CDF((q - 0.5) * 3.9 * scale)
			return [3]float64{value / scale, mean / scale, share}
		}
		for q := 0.0; q <= 1; q += 1.0 / 128 {
			got, want := answers(huge, q, scale), answers(small, q, 1)
			for i := range got {
				if !(math.Abs(got[i]-want[i]) < 1e-9) {
					t.Fatalf("compression %d, q = %v: got %v, want %v", compression, q, got, want)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, compression := range []int{0, -1, maxCompression + 1, math.MaxInt} {
		if _, err := New(compression); !errors.Is(err, ErrInvalid) {
			t.Errorf("New(%d): error %v", compression, err)
		}
	}
	s := sketchOf(100, 1, 2, 3)
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if err := s.Add(x); !errors.Is(err, ErrInvalid) {
			t.Errorf("Add(%v): error %v", x, err)
		}
	}
	if err := errors.Join(s.Merge(nil), s.Merge(new(Sketch))); err != nil {
		t.Error(err)
	}
	wantExact(t, s, []float64{1, 2, 3})

	var empty Sketch
	nan := math.NaN()
	for i, answered := range []bool{
		ok(empty.Quantile(0.5)), ok(empty.CDF(0)), ok(empty.Rank(0)), ok(empty.At(0)), ok(empty.Min()), ok(empty.Max()), ok(empty.TrimmedMean(0, 1)),
		ok(s.Quantile(-0.1)), ok(s.Quantile(1.1)), ok(s.Quantile(nan)), ok(s.CDF(nan)), ok(s.Rank(nan)), ok(s.At(3)),
		ok(s.TrimmedMean(0.5, 0.5)), ok(s.TrimmedMean(-1, 1)), ok(s.TrimmedMean(0, 2)), ok(s.TrimmedMean(nan, 1)),
	} {
		if answered {
			t.Errorf("query %d has an answer", i)
		}
	}
	below, _ := s.Rank(math.Inf(-1))
	above, _ := s.Rank(math.Inf(1))
	if below != 0 || above != 3 {
		t.Errorf("the infinities have ranks %d and %d", below, above)
	}
}

func ok[T any](_ T, ok bool) bool { return ok }

func TestCountStopsAtItsLimit(t *testing.T) {
	for _, compression := range []int{1, 2, 100} {
		s := sketchOf(compression)
		random := testkit.Rand(1)
		for range 62 { // to 2^62 - 1
			if err := errors.Join(s.Merge(s), s.Add(random.NormFloat64())); err != nil {
				t.Fatal(err)
			}
			check(t, s)
		}
		if err := s.Add(0); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{s.Add(1e9), s.Merge(s), s.Merge(sketchOf(1, 1e9))} {
			if !errors.Is(err, ErrTooLarge) || s.Count() != maxCount || s.max == 1e9 {
				t.Errorf("error %v leaves %v with max %v", err, s, s.max)
			}
		}
		check(t, sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary())))
	}
}

func TestConcurrentReads(t *testing.T) {
	s := sketchOf(100, lognormal.values(1, 1000)...)
	want, _ := s.Clone().Quantile(0.9)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			text := s.String()
			err := new(Sketch).Merge(s)
			if got, _ := s.Quantile(0.9); got != want || err != nil {
				t.Errorf("%s: got %v and error %v, want %v", text, got, err, want)
			}
		})
	}
	readers.Wait()
}

func TestClearForgetsCachedAnswers(t *testing.T) {
	s := sketchOf(100, 1, 2, 3)
	wantExact(t, s, []float64{1, 2, 3})
	s.Clear()
	if err := errors.Join(s.Add(4), s.Add(5), s.Add(6)); err != nil {
		t.Fatal(err)
	}
	wantExact(t, s, []float64{4, 5, 6})
}

func TestClonesDoNotShareCachedAnswers(t *testing.T) {
	s := sketchOf(100, 1, 9)
	clone := s.Clone()
	if err := errors.Join(s.Add(2), clone.Add(3)); err != nil {
		t.Fatal(err)
	}
	wantExact(t, s, []float64{1, 2, 9})
	wantExact(t, clone, []float64{1, 3, 9})
}

// A payload may fill the list, and a merge then takes several passes.
func TestFullSketchMergesWithItself(t *testing.T) {
	s := sketchOf(1)
	for i := range s.capacity() - 1 {
		s.centroids = s.centroids.with(node{float64(i), 1})
		s.max = float64(i)
	}
	want := s.Clone()
	if err := errors.Join(want.Merge(s), s.Merge(s)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(s.centroids, want.centroids) {
		t.Errorf("got %v, want %v", s.centroids, want.centroids)
	}
}

// -1 + (0.1 - -1) is above 0.1.
func TestRoundingKeepsAMeanInOrder(t *testing.T) {
	const weight = 1 << 60
	joined := sizeLimit{total: weight + 1}.join(nil, []node{{-1, 1}, {0.1, weight}})
	if len(joined) != 1 || joined[0].mean != 0.1 {
		t.Errorf("got %v", joined)
	}
}

func TestRepeatedReadsMakeNoPass(t *testing.T) {
	s := sketchOf(100, lognormal.values(1, 1000)...)
	allocations := testing.AllocsPerRun(10, func() {
		s.Quantile(0.5)
		s.CDF(1)
		s.TrimmedMean(0, 1)
	})
	if len(s.pending) == 0 || allocations > 0 {
		t.Errorf("%v allocations with %d values pending", allocations, len(s.pending))
	}
}

func TestMemory(t *testing.T) {
	s := sketchOf(maxCompression, 1, 2, 3)
	if s.Size() > 100 {
		t.Errorf("three values take %d bytes", s.Size())
	}
	large := sketchOf(maxCompression, lognormal.values(1, 300_000)...)
	payload := testkit.Must(large.MarshalBinary())
	testkit.LimitMemory(t, 20<<20)

	var addErr error
	for addErr == nil && s.Count() < 1e6 {
		addErr = s.Add(4)
	}
	before := fmt.Sprint(s, s.min, s.max)
	for i, err := range []error{addErr, s.Add(5), s.Merge(large), s.UnmarshalBinary(payload)} {
		if after := fmt.Sprint(s, s.min, s.max); !errors.Is(err, ErrTooLarge) || after != before {
			t.Errorf("case %d: error %v turns %s into %s", i, err, before, after)
		}
	}
}

func TestPrintingAndCopies(t *testing.T) {
	testkit.PrintsAs(t, new(Sketch), "tdigest.Sketch{0 values, compression 500}")
	testkit.PrintsAs(t, sketchOf(20, 1, 2, 3), "tdigest.Sketch{3 values, compression 20}")
	testkit.CopyIsReported[Sketch](t)
	moved := testkit.Moved(sketchOf(100, 1, 2))
	if err := moved.Add(3); err != nil {
		t.Fatal(err)
	}
	wantExact(t, moved, []float64{1, 2, 3})
}
