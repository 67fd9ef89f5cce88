package countmin

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func stored(s *Sketch) string { return string(testkit.Must(s.MarshalBinary())) }

func TestNew(t *testing.T) {
	for probability, depth := range map[float64]int{
		0.01: 7, 0.5: 1, 0.125: 3,
		// The server, which works in single precision, gets these wrong.
		0.124999999: 4, math.Nextafter(0.125, 0): 4, 0.99999999: 1, 1e-46: 153, math.SmallestNonzeroFloat64: 1074,
	} {
		if s := testkit.Must(New(0.001, probability)); s.Width() != 2000 || s.Depth() != depth || s.Size() != 8000*depth {
			t.Errorf("probability %v: %v, want %d rows", probability, s, depth)
		}
	}
	for _, bad := range []float64{0, 1, -0.5, math.NaN(), math.Inf(1)} {
		_, rateErr := New(bad, 0.5)
		_, probabilityErr := New(0.5, bad)
		if !errors.Is(rateErr, ErrInvalid) || !errors.Is(probabilityErr, ErrInvalid) {
			t.Errorf("%v: errors %v and %v", bad, rateErr, probabilityErr)
		}
	}
	for _, rate := range []float64{5e-10, 1e-19, math.SmallestNonzeroFloat64} {
		if _, err := New(rate, 0.01); !errors.Is(err, ErrTooLarge) {
			t.Errorf("error rate %v: error %v", rate, err)
		}
	}
	const half = 1 << (strconv.IntSize / 2) // its square wraps to 0
	for _, shape := range [][2]int{{math.MaxInt, 1}, {1, math.MaxInt}, {math.MaxInt, math.MaxInt}, {half, half}} {
		if _, err := NewFixed(shape[0], shape[1]); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%v: error %v", shape, err)
		}
	}
}

// The worst case for a sketch is many keys that are each just heavy enough to spoil a counter.
func TestErrorBound(t *testing.T) {
	const errorRate, total, probes = 0.002, 200_000, 20_000
	zipf := rand.NewZipf(testkit.Rand(1), 1.1, 1, probes-1)
	for name, next := range map[string]func(i int) int{
		"Zipf":  func(int) int { return int(zipf.Uint64()) },
		"worst": func(i int) int { return i % (1/errorRate - 5) },
	} {
		for _, probability := range []float64{0.25, 0.01} {
			s, counts := testkit.Must(New(errorRate, probability)), make([]uint32, probes)
			for i := range total {
				id := next(i)
				counts[id]++
				s.AddString("/page/"+strconv.Itoa(id), 1)
			}
			tooHigh := 0
			for id, count := range counts {
				switch got := s.EstimateString("/page/" + strconv.Itoa(id)); {
				case got < count:
					t.Fatalf("%s: key %d counts %d, but came %d times", name, id, got, count)
				case got > count+errorRate*total:
					tooHigh++
				}
			}
			if float64(tooHigh) > probability*probes || name == "worst" && tooHigh == 0 {
				t.Errorf("%s, probability %v: %d of %d estimates are too high", name, probability, tooHigh, probes)
			}
		}
	}
}

func TestMerge(t *testing.T) {
	s := testkit.Must(NewFixed(6, 2))
	s.AddString("a", 3)
	if err := errors.Join(s.Merge(nil), s.Merge(s)); err != nil || s.EstimateString("a") != 6 || s.Total() != 6 {
		t.Errorf("with nil and itself: %v, error %v", s, err)
	}
	before := stored(s)
	for _, other := range []*Sketch{testkit.Must(NewFixed(2, 6)), testkit.Must(NewFixed(6, 3)), testkit.Must(NewFixed(5, 2)), {}} {
		if err := s.Merge(other); !errors.Is(err, ErrMismatch) {
			t.Errorf("with %v: error %v", other, err)
		}
	}
	for _, total := range []uint64{math.MaxInt64 - 5, math.MaxUint64} {
		large := s.Clone()
		large.total = total
		if !errors.Is(s.Merge(large), ErrOverflow) || !errors.Is(large.Merge(s), ErrOverflow) {
			t.Errorf("a total of %d merges", total)
		}
	}
	if stored(s) != before {
		t.Error("a failed merge changed the sketch")
	}
	largest := s.Clone()
	largest.total = math.MaxInt64 - s.total
	if err := s.Merge(largest); err != nil || s.Total() != math.MaxInt64 {
		t.Errorf("up to the largest total: %v, error %v", s, err)
	}
}

func TestTotalStops(t *testing.T) {
	s := testkit.Must(NewFixed(6, 2))
	s.total = math.MaxUint64 - 1
	s.AddString("a", 5)
	if s.Total() != math.MaxUint64 {
		t.Errorf("Total = %d", s.Total())
	}
}

func TestZeroValue(t *testing.T) {
	s := new(Sketch).Clone()
	s.Clear()
	if s.EstimateString("a") != 0 || s.Size() != 0 || s.Merge(s) != nil {
		t.Errorf("%v is not empty", s)
	}
	defer func() {
		if got := recover(); got != "countmin: Add on a zero Sketch; make it with New" {
			t.Errorf("panic %v", got)
		}
	}()
	s.AddString("a", 1)
}

func TestPrintingAndCopying(t *testing.T) {
	s := testkit.Must(New(0.001, 0.01))
	s.AddString("a", 3)
	testkit.PrintsAs(t, s, "countmin.Sketch{total 3, 7 rows of 2000}")
	testkit.CopyIsReported[Sketch](t)
}

func TestNoAllocations(t *testing.T) {
	s := testkit.Must(New(0.001, 0.001))
	allocations := testing.AllocsPerRun(5, func() {
		key := []byte("on the stack")
		s.Add(key, s.Estimate(key))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// The race detector is the judge of this test.
func TestReadsNeverWrite(t *testing.T) {
	s := testkit.Must(New(0.01, 0.01))
	s.AddString("a", 3)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			if s.EstimateString("a") != 3 || stored(s) != stored(s.Clone()) || s.Clone().Merge(s) != nil {
				t.Error("the sketch changed")
			}
		})
	}
	readers.Wait()
}

func TestBatchesEqualSingleCalls(t *testing.T) {
	keys := slices.Repeat(testkit.MixedKeys(1, 50), 2)
	asBytes := make([][]byte, len(keys))
	for i, key := range keys {
		asBytes[i] = []byte(key)
	}
	for _, width := range []int{7, cachedCounters/9 + 1} { // the larger is prefetched
		single, batched := testkit.Must(NewFixed(width, 9)), testkit.Must(NewFixed(width, 9))
		got := make([]uint32, len(keys))
		compare := func(method string, want func(key string) uint32) {
			for i, key := range keys {
				if want := want(key); got[i] != want {
					t.Fatalf("%s, width %d, key %d: %d, want %d", method, width, i, got[i], want)
				}
			}
			clear(got)
		}
		add := func(key string) uint32 { return single.AddString(key, 3) }
		batched.AddBatch(got, asBytes, 3)
		compare("AddBatch", add)
		batched.AddStringBatch(got, keys, 3)
		compare("AddStringBatch", add)

		batched.AddStringBatch(nil, keys[:1], 3)
		add(keys[0])
		prefetchGo(&batched.sketchState, keys[0]) // which arm64 runs
		batched.EstimateBatch(got, asBytes)
		compare("EstimateBatch", single.EstimateString)
		batched.EstimateStringBatch(got, keys)
		compare("EstimateStringBatch", single.EstimateString)
	}
}

func TestBatchesNeedAResultForEachKey(t *testing.T) {
	s, results := testkit.Must(NewFixed(7, 2)), make([]uint32, 2)
	for _, batch := range []func(){
		func() { s.AddStringBatch(results, []string{"a"}, 1) },
		func() { s.EstimateStringBatch(results, []string{"a"}) },
	} {
		func() {
			defer func() {
				if got := recover(); got != "countmin: 2 results for a batch of 1 keys" {
					t.Errorf("panic %v", got)
				}
			}()
			batch()
		}()
	}
}
