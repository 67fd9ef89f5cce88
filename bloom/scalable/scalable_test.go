package scalable

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/testkit"
)

func filled(capacity int, rate float64, expansion, keys int) *Filter {
	f := testkit.Must(New(capacity, rate, expansion))
	if err := f.AddStringBatch(nil, testkit.Keys(1, keys)); err != nil {
		panic(err)
	}
	return f
}

func share(f *Filter, keys []string) float64 {
	found, hits := make([]bool, len(keys)), 0.0
	f.ContainsStringBatch(found, keys)
	for _, present := range found {
		if present {
			hits++
		}
	}
	return hits / float64(len(keys))
}

func TestBadParametersAreRefused(t *testing.T) {
	refused := func(want error) func(*Filter, error) {
		return func(f *Filter, err error) {
			t.Helper()
			if f != nil || !errors.Is(err, want) {
				t.Errorf("error %v, want %v", err, want)
			}
		}
	}
	for _, rate := range []float64{0, 1, 2, -0.1, 0.26, math.NaN(), math.Inf(1), math.SmallestNonzeroFloat64} {
		refused(ErrInvalid)(New(10, rate, 2))
	}
	refused(ErrInvalid)(New(0, 0.01, 2))
	refused(ErrInvalid)(New(1<<30+1, 0.01, 2))
	refused(ErrInvalid)(New(10, 0.01, -1))
	refused(ErrInvalid)(New(10, 0.01, 32769))
	refused(ErrTooLarge)(New(1<<30, 1e-300, 2))
	refused(ErrInvalid)(NewFixed(0, 1))
	refused(ErrInvalid)(NewFixed(64, 0))
	refused(ErrInvalid)(NewFixed(64, 1025))
	refused(ErrTooLarge)(NewFixed(8*table.MaxBytes+1, 1))
	refused(ErrTooLarge)(NewFixed(math.MaxUint64, 1))
}

func TestRateHoldsAfterGrowingAHundredfold(t *testing.T) {
	f := filled(1000, 0.01, 2, 100_000)
	if members, others := share(f, testkit.Keys(1, 100_000)), share(f, testkit.Keys(2, 100_000)); members != 1 || others > 0.011 {
		t.Errorf("found %v of the keys and %v of the others", members, others)
	}
}

// The batches are longer than a run, and the filter grows in the middle of runs.
func TestLongBatchesAreSingleCalls(t *testing.T) { testkit.EachISA(t, longBatchesAreSingleCalls) }

func longBatchesAreSingleCalls(t *testing.T, _ isa.Set) {
	keys := slices.Concat(testkit.MixedKeys(1, 700), testkit.MixedKeys(1, 1000))
	for _, n := range []int{runKeys - 1, runKeys, runKeys + 1, len(keys)} {
		f, single, added := filled(50, 0.1, 1, 0), filled(50, 0.1, 1, 0), make([]bool, n)
		if err := f.AddStringBatch(added, keys[:n]); err != nil {
			t.Fatal(err)
		}
		for i, key := range keys[:n] {
			if added[i] != testkit.Must(single.AddString(key)) {
				t.Fatalf("a batch of %d differs at key %d", n, i)
			}
		}
		if !bytes.Equal(testkit.Must(f.MarshalBinary()), testkit.Must(single.MarshalBinary())) {
			t.Errorf("a batch of %d sets other bits", n)
		}
		found := make([]bool, len(keys))
		f.ContainsBatch(found, asBytes(keys))
		for i, key := range keys {
			if found[i] != single.ContainsString(key) {
				t.Fatalf("a lookup differs at key %d", i)
			}
		}
	}
}

func TestGrowthStopsAtTheLimits(t *testing.T) {
	// The last layer's successor would be one too many, have rate 0, or take 170 GiB.
	many, huge := filled(1, 0.25, 1, 1), filled(1<<15, 1e-300, 1<<15, 0)
	many.layers = slices.Repeat(many.layers, maxLayers)
	huge.layers[0].items = 1 << 15
	for _, f := range []*Filter{many, filled(1, 2*math.SmallestNonzeroFloat64, 1, 1), huge} {
		before := f.Info()
		if added, err := f.AddString("one more"); added || !errors.Is(err, ErrTooLarge) || f.Info() != before {
			t.Errorf("%+v became %+v, with error %v", before, f.Info(), err)
		}
		if _, err := FromChunks(f.Chunks()); err != nil {
			t.Errorf("%+v does not load: %v", before, err)
		}
	}
}

func TestFixedFilter(t *testing.T) {
	f, keys := testkit.Must(NewFixed(99_990, 7)), testkit.Keys(1, 100_000)
	if err := f.AddStringBatch(nil, keys[:10_000]); err != nil {
		t.Fatal(err)
	}
	want := math.Pow(1-math.Exp(-7*10_000.0/100_032), 7)
	if got := share(f, keys[10_000:]); f.Size() != 100_032/8 || math.Abs(got/want-1) > 0.15 {
		t.Errorf("%d bytes with rate %v, want %v", f.Size(), got, want)
	}
	// Each key that it counts may set as little as one bit.
	for _, hashes := range []int{1, 2, 7, maxFixedHashes} {
		f := testkit.Must(NewFixed(1, hashes))
		if err := f.AddStringBatch(nil, keys[:1000]); err != nil || f.Size() != 8 || f.Info().Expansion != 0 {
			t.Errorf("%d hashes: %+v, error %v", hashes, f.Info(), err)
		}
		if loaded, err := FromChunks(f.Chunks()); err != nil || loaded.layers[0].hashes != uint64(hashes) {
			t.Errorf("%d hashes do not load: %v", hashes, err)
		}
	}
}

func TestStoredFiltersOfOldReleases(t *testing.T) {
	for _, log2 := range []uint64{0, 9} {
		old := filled(100, 0.01, 2, 0)
		old.options, old.layers[0].log2 = 0, log2
		var f Filter
		if err := f.UnmarshalBinary(testkit.Must(old.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		testkit.Must(f.AddString("key"))

		l := f.layers[0]
		want, size := make([]byte, len(l.data)), l.bits
		if log2 > 0 {
			size = 1 << log2
		}
		a := murmur.Sum32([]byte("key"), 0x9747b28c)
		for i := range l.hashes {
			p := (uint64(a) + i*uint64(murmur.Sum32([]byte("key"), a))) % size
			want[p/8] |= 1 << (p % 8)
		}
		if !bytes.Equal(l.data, want) || !f.ContainsString("key") || share(&f, []string{"key"}) != 1 {
			t.Errorf("log2 %d: bits %x, want %x", log2, l.data, want)
		}
	}
}

func TestCopiesAndPrinting(t *testing.T) {
	testkit.CopyIsReported[Filter](t)
	moved := testkit.Moved(filled(2, 0.01, 2, 2))
	testkit.Must(moved.AddString("one more"))
	testkit.PrintsAs(t, moved, "scalable.Filter{3 keys, 2 layers, 16 bytes}")
}

func TestZeroValue(t *testing.T) {
	f := new(Filter).Clone()
	f.Clear()
	if f.ContainsString("x") || share(f, []string{"x"}) != 0 || f.Size() != 0 || collect(f.Chunks()) != nil {
		t.Error("it is not empty")
	}
	_, addErr := f.AddString("x")
	_, storeErr := f.MarshalBinary()
	for _, err := range []error{addErr, storeErr, f.AddStringBatch(nil, []string{"x"})} {
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("error %v", err)
		}
	}
}

func TestBatchLengthsMustMatch(t *testing.T) {
	f, keys := filled(10, 0.01, 2, 0), []string{"a", "b"}
	for i, call := range []func(){
		func() { _ = f.AddStringBatch(make([]bool, 3), keys) },
		func() { f.ContainsStringBatch(nil, keys) },
	} {
		func() {
			defer func() {
				if text, _ := recover().(string); !strings.HasPrefix(text, "scalable: ") {
					t.Errorf("call %d: panic %q", i, text)
				}
			}()
			call()
		}()
	}
}

func TestKeysDoNotAllocate(t *testing.T) {
	f, keys, results := filled(100, 0.01, 2, 400), testkit.Keys(2, 100), make([]bool, 100)
	if n := testing.AllocsPerRun(10, func() {
		var onStack [40]byte
		f.Contains(onStack[:])
		f.ContainsStringBatch(results, keys)
		if _, err := f.Add(onStack[:]); err != nil || f.AddStringBatch(results, keys) != nil {
			t.Error("adding failed")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
