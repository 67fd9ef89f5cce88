package bloom

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/internal/testkit"
)

// rates includes both sides of each point where a key takes one more block.
var rates = []float64{0.5, 0.1, 0.01, 0.001, 8e-4, 7.9e-4, 1e-4, 1e-6, 6.5e-7, 6.3e-7, 1e-9}

func TestBadParametersAreRefused(t *testing.T) {
	for _, c := range []struct {
		capacity int
		rate     float64
		want     error
	}{
		{0, 0.01, ErrInvalid}, {-1, 0.01, ErrInvalid}, {math.MinInt, 0.01, ErrInvalid},
		{10, 0, ErrInvalid}, {10, 1, ErrInvalid}, {10, 2, ErrInvalid}, {10, -0.1, ErrInvalid},
		{10, math.NaN(), ErrInvalid}, {10, math.Inf(1), ErrInvalid}, {10, 1e-300, ErrInvalid},
		{math.MaxInt, 0.001, ErrTooLarge},
	} {
		if f, err := New(c.capacity, c.rate); f != nil || !errors.Is(err, c.want) {
			t.Errorf("New(%d, %v): error %v, want %v", c.capacity, c.rate, err, c.want)
		}
		if f, err := NewConcurrent(c.capacity, c.rate); f != nil || !errors.Is(err, c.want) {
			t.Errorf("NewConcurrent(%d, %v): error %v, want %v", c.capacity, c.rate, err, c.want)
		}
	}
}

func TestExtremeRatesWork(t *testing.T) {
	for _, rate := range []float64{1 - 0x1p-53, 0.99, 0x1p-63} {
		f := testkit.Must(New(1, rate))
		if !f.AddString("x") || !f.ContainsString("x") || f.ErrorRate() > rate {
			t.Errorf("at rate %v one key gives rate %v", rate, f.ErrorRate())
		}
	}
}

// countedRate is the chance that random probes find only set bits.
func countedRate(f *Filter) float64 {
	total := 0.0
	for _, b := range f.blocks {
		chance := 1.0
		for _, lane := range b {
			chance *= float64(bits.OnesCount64(lane)) / 64
		}
		total += chance
	}
	return math.Pow(total/float64(len(f.blocks)), float64(f.probes))
}

// fullest returns the highest capacity that takes no more than so many blocks.
// Such a filter has the least to spare.
func fullest(blocks int, rate float64) int {
	low, high := 1, blocks*maxLoad+1
	for high-low > 1 {
		mid := (low + high) / 2
		if n, _, _ := shapeFor(mid, rate); n <= blocks {
			low = mid
		} else {
			high = mid
		}
	}
	return low
}

func TestRateHoldsFor99PercentOfKeySets(t *testing.T) {
	sets, r := testkit.Size(500, 100), testkit.Rand(1)
	for _, rate := range rates {
		capacities := []int{1, fullest(1, rate), fullest(2, rate), fullest(5, rate), testkit.Size(1000, 100)}
		for _, capacity := range capacities {
			f, over := testkit.Must(New(capacity, rate)), 0
			var key [8]byte
			for range sets {
				f.Clear()
				for range capacity {
					le.PutUint64(key[:], r.Uint64())
					f.Add(key[:])
				}
				if countedRate(f) > rate {
					over++
				}
			}
			if over > sets/100 {
				t.Errorf("capacity %d: %d of %d key sets are over rate %v", capacity, over, sets, rate)
			}
		}
	}
}

// Real lookups must agree with the bit counts, also for keys as alike as
// consecutive numbers and with several blocks a key.
func TestMeasuredRate(t *testing.T) {
	capacity, probes := testkit.Size(100_000, 5000), testkit.Size(1_000_000, 50_000)
	for _, rate := range []float64{0.5, 0.01, 0.001, 7.9e-4, 1e-4, 1e-9} {
		f, hits := testkit.Must(New(capacity, rate)), 0.0
		var key [8]byte
		for i := range capacity + probes {
			le.PutUint64(key[:], uint64(i))
			if i < capacity {
				f.Add(key[:])
			} else if f.Contains(key[:]) {
				hits++
			}
		}
		counted := countedRate(f)
		if want := counted * float64(probes); counted > rate || math.Abs(hits-want) > 4*math.Sqrt(want)+0.5 {
			t.Errorf("rate %v: %v false positives, and the bit counts call for %.1f", rate, hits, want)
		}
		if got := f.ErrorRate(); math.Abs(got/counted-1) > 1e-3 {
			t.Errorf("rate %v: ErrorRate is %v, want %v", rate, got, counted)
		}
	}
}

// Filters too large to fill in a test are judged by their expected bit counts,
// from which one of so many blocks hardly strays.
func TestLargeFiltersKeepTheirRateAndSize(t *testing.T) {
	sweep := append([]float64{}, rates...)
	for rate := 0.01; rate > 1e-9; rate *= 0.8 {
		sweep = append(sweep, rate)
	}
	for _, capacity := range []int{100_000, 1_000_000, 100_000_000, 2_000_000_000} {
		for _, rate := range sweep {
			blocks, probes, err := shapeFor(capacity, rate)
			if bits.UintSize == 32 && capacity > 1e9 && errors.Is(err, ErrTooLarge) {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			load, mean := float64(capacity)*float64(probes)/float64(blocks), 0.0
			for n := 1.0; n < 1000; n++ {
				logFactorial, _ := math.Lgamma(n + 1)
				mean += math.Exp(n*math.Log(load)-load-logFactorial) * math.Pow(1-math.Pow(63.0/64, n), 8)
			}
			if got := math.Pow(mean, float64(probes)) + float64(capacity)/(1<<64); got > 0.95*rate {
				t.Errorf("%d keys at %v: expected rate %v", capacity, rate, got)
			}
			classic := -float64(capacity) * math.Log(rate) / (math.Ln2 * math.Ln2)
			if ratio := float64(blocks) * 512 / classic; rate <= 0.01 && ratio > 1.15 {
				t.Errorf("%d keys at %v take %.3f times the classic filter's bits", capacity, rate, ratio)
			}
		}
	}
	if blocks, _, _ := shapeFor(100_000_000, 0.001); blocks*blockSize > 200e6 {
		t.Errorf("100M keys at 0.1%% take %d bytes", blocks*blockSize)
	}
}

// Filters made by different releases, or on different machines, must merge.
func TestStoredShapes(t *testing.T) {
	var table []byte
	for _, capacity := range []int{1, 7, 100, 12_345, 1_000_000, 100_000_000} {
		for _, rate := range rates {
			blocks, probes, err := shapeFor(capacity, rate)
			if err != nil {
				t.Fatal(err)
			}
			table = fmt.Appendf(table, "%d keys at %v: %d blocks, %d a key\n", capacity, rate, blocks, probes)
		}
	}
	testkit.Golden(t, "shapes.txt", table)
}

func TestKeysSpreadOver2To34Bits(t *testing.T) {
	const blocks = 1 << 34 / 512
	var quarters [4]int
	for _, key := range testkit.Keys(1, 10_000) {
		quarters[blockIndex(xxhash.Sum64String(key), blocks)/(blocks/4)]++
	}
	for _, n := range quarters {
		if n < 2300 || n > 2700 {
			t.Fatalf("keys in each quarter: %v", quarters)
		}
	}
}

func TestEstimate(t *testing.T) {
	for _, rate := range []float64{0.1, 0.001, 1e-9} {
		f := testkit.Must(New(20_000, rate))
		if f.Estimate() != 0 || f.ErrorRate() != 0 {
			t.Errorf("an empty filter estimates %d keys and rate %v", f.Estimate(), f.ErrorRate())
		}
		keys := testkit.Keys(1, 40_000)
		for _, n := range []int{1, 10, 1000, 20_000, 40_000} {
			f.AddStringBatch(nil, keys[:n])
			if got := float64(f.Estimate()); math.Abs(got/float64(n)-1) > 0.02 {
				t.Errorf("rate %v: estimated %v of %d keys", rate, got, n)
			}
		}
	}
	full := testkit.Must(New(1, 0.5))
	full.AddStringBatch(nil, testkit.Keys(1, 10_000))
	if n := full.Estimate(); n < 100 || n > 10_000 || full.ErrorRate() != 1 {
		t.Errorf("a saturated filter estimates %d keys and rate %v", n, full.ErrorRate())
	}
}
