package hll

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func stored(s *Sketch) []byte { return testkit.Must(s.MarshalBinary()) }

func sketchOf(precision int, keys []string) *Sketch {
	s := testkit.Must(New(precision))
	s.AddStringBatch(keys)
	return s
}

func TestPrecisionIsChecked(t *testing.T) {
	for _, precision := range []int{-1, 0, 3, 19, 256 + 14} {
		if _, err := New(precision); !errors.Is(err, ErrInvalid) {
			t.Errorf("precision %d: error %v", precision, err)
		}
	}
	if p, n := new(Sketch).Precision(), EstimateUnion(); p != 14 || n != 0 {
		t.Errorf("the zero Sketch has precision %d, and no sketches hold %d keys", p, n)
	}
}

func TestBatchesReportAnyChange(t *testing.T) {
	var s Sketch
	got := [...]bool{
		s.AddBatch([][]byte{[]byte("a"), []byte("b"), []byte("a")}), s.AddStringBatch([]string{"b", "a"}),
		s.AddStringBatch([]string{"c", "d", "a"}), s.AddBatch([][]byte{[]byte("d")}), s.AddBatch(nil),
	}
	if got != [...]bool{true, false, true, false, false} || s.Estimate() != 4 {
		t.Errorf("changes %v, estimate %d", got, s.Estimate())
	}
}

// The sketch turns dense inside a batch, and most late batches raise one register or none.
func TestBatchesAreSingleCalls(t *testing.T) {
	keys := testkit.MixedKeys(1, 20_000)
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, precision := range []int{4, 7, 14} {
			batched, single, random := newSketch(precision), newSketch(precision), testkit.Rand(1)
			for rest := keys; len(rest) > 0; {
				batch := rest[:min(len(rest), random.IntN(600))]
				rest = rest[len(batch):]
				want := false
				for _, key := range batch {
					want = single.AddString(key) || want
				}
				if batched.AddStringBatch(batch) != want || batched.AddStringBatch(batch) || !bytes.Equal(stored(batched), stored(single)) {
					t.Fatalf("precision %d: a batch of %d differs", precision, len(batch))
				}
			}
		}
	})
}

func TestSplitHashAtTheEnds(t *testing.T) {
	for precision := minPrecision; precision <= maxPrecision; precision++ {
		for _, h := range []uint64{0, 5, 1 << precision, 1<<precision - 1, 1 << 63, math.MaxUint64} {
			index, rank := splitHash(h, 1<<precision, uint8(precision))
			if wantIndex, wantRank := split(h, precision); index != wantIndex || rank != wantRank {
				t.Errorf("precision %d, hash %#x: register %d, rank %d", precision, h, index, rank)
			}
		}
	}
}

func TestCopiesAndPrinting(t *testing.T) {
	testkit.CopyIsReported[Sketch](t)
	testkit.PrintsAs(t, new(Sketch), "hll.Sketch{precision 14, about 0 keys}")
	moved := testkit.Moved(sketchOf(10, []string{"a", "b"}))
	moved.AddString("c")
	testkit.PrintsAs(t, moved, "hll.Sketch{precision 10, about 3 keys}")
}

func TestEstimateHoldsWhileGrowing(t *testing.T) {
	s := testkit.Must(New(12))
	for i, key := range testkit.Keys(1, 30_000) {
		s.AddString(key)
		if i > 1000 && i%100 != 99 {
			continue
		}
		merged := testkit.Must(New(12))
		if err := merged.Merge(s); err != nil || merged.Estimate() != s.Estimate() || math.Abs(float64(s.Estimate())/float64(i+1)-1) > 0.07 {
			t.Fatalf("%d keys: estimate %d, after a merge %d, error %v", i+1, s.Estimate(), merged.Estimate(), err)
		}
	}
}

func TestMergeOrderDoesNotShow(t *testing.T) {
	var all Sketch
	var parts []*Sketch
	for seed := range uint64(10) {
		keys := testkit.Keys(seed, 5<<seed)
		all.AddStringBatch(keys)
		parts = append(parts, sketchOf(14, keys))
	}
	r := testkit.Rand(1)
	for range 10 {
		var s Sketch
		for _, i := range append(r.Perm(10), r.IntN(10)) {
			testkit.Must(0, s.Merge(parts[i]))
		}
		if !bytes.Equal(stored(&s), stored(&all)) || s.Estimate() != all.Estimate() || EstimateUnion(parts...) != all.Estimate() {
			t.Fatalf("estimates %d and %d, want %d", s.Estimate(), EstimateUnion(parts...), all.Estimate())
		}
	}
	a, b := sketchOf(14, testkit.Keys(1, 100)), sketchOf(14, testkit.Keys(1, 100))
	if err := errors.Join(a.Merge(b), a.Merge(nil)); err != nil || a.Estimate() != b.Estimate() {
		t.Errorf("the same keys merge to %d, want %d; %v", a.Estimate(), b.Estimate(), err)
	}
}

func TestFoldingEqualsAdding(t *testing.T) {
	for _, n := range []int{300, 8000} {
		keys := testkit.Keys(1, n)
		finest := sketchOf(maxPrecision, keys)
		for precision := minPrecision; precision <= maxPrecision; precision++ {
			s := testkit.Must(New(precision))
			if err := s.Merge(finest); err != nil || !bytes.Equal(stored(s), stored(sketchOf(precision, keys))) {
				t.Errorf("%d keys folded to precision %d differ; %v", n, precision, err)
			}
		}
	}
}

// standardErrors returns the root mean square of the relative error at each of
// the ascending counts, over several streams of keys.
func standardErrors(precision, seeds int, counts []int) []float64 {
	errs := make([]float64, len(counts))
	for seed := range uint64(seeds) {
		s, r, added := testkit.Must(New(precision)), testkit.Rand(seed), 0
		var key [8]byte
		for i, n := range counts {
			for ; added < n; added++ {
				s.Add(binary.LittleEndian.AppendUint64(key[:0], r.Uint64()))
			}
			errs[i] = math.Hypot(errs[i], (float64(s.Estimate())/float64(n)-1)/math.Sqrt(float64(seeds)))
		}
	}
	return errs
}

// errorBound is the theory's standard error, plus three standard deviations of
// a measurement of it.
func errorBound(precision, seeds int) float64 {
	return 1.04 / math.Sqrt(math.Ldexp(1, precision)) * (1 + 3/math.Sqrt(2*float64(seeds)))
}

// BenchmarkStandardError goes on to ten million keys.
func TestStandardError(t *testing.T) {
	seeds, counts := testkit.Size(50, 10), []int{1, 10, 100, 1000, 3000, 10_000, 40_000, 100_000}
	for _, precision := range []int{8, 14} {
		for i, got := range standardErrors(precision, seeds, counts) {
			if bound := errorBound(precision, seeds); got > bound {
				t.Errorf("precision %d, %d keys: standard error %.4f, want at most %.4f", precision, counts[i], got, bound)
			}
		}
	}
}

func TestSmallSketchesStaySmall(t *testing.T) {
	const n = 10_000
	keys := testkit.Keys(1, 10*n)
	bytes := testkit.Retained(func() (sketches []*Sketch) {
		for i := range n {
			sketches = append(sketches, sketchOf(14, keys[10*i:10*i+10]))
		}
		return sketches
	})
	if small, large := sketchOf(14, keys[:10]).Size(), sketchOf(14, keys).Size(); bytes/n >= 150 || small != 48 || large != 1<<14 {
		t.Errorf("%v bytes a sketch; Size %d, and %d once dense", bytes/n, small, large)
	}
}

func TestNoAllocations(t *testing.T) {
	keys := testkit.Keys(1, 5000)
	dense, sparse := sketchOf(14, keys), sketchOf(14, keys[:10])
	if n := testing.AllocsPerRun(10, func() {
		dense.AddString("new")
		sparse.AddString(keys[0])
		dense.AddStringBatch(keys)
		if dense.Merge(sparse) != nil || dense.Estimate() < sparse.Estimate() {
			t.Error("the merge lost keys")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
