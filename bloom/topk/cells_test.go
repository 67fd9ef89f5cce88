package topk

import (
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/testkit"
)

// Keys of every length lie against an unreadable page, at each end in turn.
func TestKernelsHashAsMurmurDoes(t *testing.T) {
	const width = 1009
	memory, random := testkit.Guarded(t, 100), testkit.Rand(1)
	for i := range memory {
		memory[i] = byte(random.Uint32())
	}
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		for depth := 1; depth <= 9; depth++ {
			s := testkit.Must(NewFixed(1, width, depth, defaultDecay))
			for n := range 70 {
				for _, key := range [][]byte{memory[:n], memory[len(memory)-n:]} {
					want := make([]cell, len(s.cells))
					for row := range uint32(depth) {
						want[row*width+murmur.Sum32(key, row)%width] = cell{fingerprintOf(key), 1}
					}
					clear(s.cells)
					if fingerprint, highest := s.count(set, key, 1); fingerprint != fingerprintOf(key) || highest != 1 || !slices.Equal(s.cells, want) {
						t.Fatalf("a key of %d bytes in %d rows: fingerprint %#x, count %d, or wrong cells", n, depth, fingerprint, highest)
					}
				}
			}
		}
	})
}

func TestKernelsAgreeOnEveryKindOfCell(t *testing.T) {
	key, random := []byte("a key"), testkit.Rand(1)
	counts := []uint32{0, 1, 2, 5, oddsCounts - 1, oddsCounts, oddsCounts + 1, 1 << 31, math.MaxUint32 - 1, math.MaxUint32}
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		s := testkit.Must(NewFixed(1, 1, 4, defaultDecay))
		for range 2000 {
			for i := range s.cells {
				s.cells[i] = cell{fingerprintOf(key) + random.Uint32N(2), counts[random.IntN(len(counts))]}
			}
			before, twin := slices.Clone(s.cells), s.Clone()
			_, got := s.count(set, key, 1)
			_, want := twin.countGo(key, 1)
			if got != want || !slices.Equal(s.cells, twin.cells) {
				t.Fatalf("%v gives %d and %v, want %d and %v", before, got, s.cells, want, twin.cells)
			}
			for i, old := range before {
				if own := old.fingerprint == fingerprintOf(key); old.count > 200 && (s.cells[i].count < old.count || !own && s.cells[i] != old) {
					t.Fatalf("%v becomes %v", old, s.cells[i])
				}
			}
		}
	})
}

func TestModulus(t *testing.T) {
	edges := []uint32{1, 2, 3, 1600, 1<<31 - 1, 1 << 31, math.MaxUint32 - 1, math.MaxUint32}
	for _, divisor := range edges {
		for _, h := range append(edges, 0, divisor-1, divisor*2) {
			if got := newModulus(divisor).of(h); got != uint(h%divisor) {
				t.Errorf("%d mod %d is %d", h, divisor, got)
			}
		}
	}
}

// Each row is lowered with probability decay^count, whatever the other does.
func TestOddsOfOneTrial(t *testing.T) {
	const rounds = 20_000
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, c := range []struct {
			base  float64
			count uint32
		}{{0.9, 2}, {0.9, 20}, {0.5, 3}, {0.999, 1000}} {
			s := testkit.Must(NewFixed(1, 1, 2, c.base))
			var outcomes [3]float64 // by the number of rows lowered
			for range rounds {
				s.cells[0].count, s.cells[1].count = c.count, c.count
				s.AddString("other", 1)
				outcomes[2*c.count-s.cells[0].count-s.cells[1].count]++
			}
			p := math.Pow(c.base, float64(c.count))
			for i, want := range []float64{(1 - p) * (1 - p), 2 * p * (1 - p), p * p} {
				if math.Abs(outcomes[i]-want*rounds) > 4*math.Sqrt(rounds*want*(1-want)) {
					t.Errorf("%+v: %d rows were lowered %v times, want about %.0f", c, i, outcomes[i], want*rounds)
				}
			}
		}
	})
}

// On average, wear leaves what one trial after another does.
func TestWearMatchesSingleTrials(t *testing.T) {
	random, state := testkit.Rand(1), generator(1)
	for _, c := range []struct {
		base          float64
		count, trials uint32
		rounds        int
	}{
		{0.9, 1, 2, 20_000},
		{0.9, 5, 8, 20_000},
		{0.9, 30, 20, 10_000},
		{0.9, 50, 2000, 500},
		{0.5, 8, 300, 2000},
		{0.999, 1000, 1000, 300}, // these leap
		{0.999, 1000, 3000, 300},
		{0.9999, 20_000, 30_000, 30},
	} {
		d := newDecay(c.base)
		var sum, squares float64 // of the differences in what is left: the count, or else the trials
		for range c.rounds {
			count, trials := c.count, c.trials
			for p := math.Pow(c.base, float64(count)); count > 0 && trials > 0; trials-- {
				if random.Float64() < p {
					count--
					p /= c.base
				}
			}
			gotCount, gotTrials := d.wear(c.count, c.trials, &state)
			difference := (float64(gotCount) - float64(gotTrials)) - (float64(count) - float64(trials))
			sum += difference
			squares += difference * difference
		}
		if math.Abs(sum) > 4*math.Sqrt(squares) {
			t.Errorf("%+v: wear leaves %.2f more on average", c, sum/float64(c.rounds))
		}
	}
}

// wear draws once in each step but a leap, and each leap is many counts long.
func TestLargestIncrementTakesFewDraws(t *testing.T) {
	for _, base := range []float64{1e-300, 0.5, 0.9, 0.99, 0.992, 0.999, 1 - 1e-6, 1 - 1e-9, 1 - 1e-16, 1} {
		d := newDecay(base)
		for count := uint64(1); count <= math.MaxUint32; count += count/4 + 1 {
			var state generator
			d.wear(uint32(count), math.MaxUint32, &state)
			draws := 0
			for g := generator(0); g != state; g = g.next() {
				draws++
				if draws > 4000 {
					t.Fatalf("a count of %d at decay %v takes over 4,000 draws", count, base)
				}
			}
		}
	}
}
