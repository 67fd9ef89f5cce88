package hll

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// An overlap describes two sets, and the precisions of their sketches.
type overlap struct{ onlyA, onlyB, both, precisionA, precisionB int }

// fill gives s the registers of n random hashes. Far more keys than registers are not
// added one by one: each register draws its rank from the law of the maximum.
func fill(s *Sketch, random *rand.Rand, n int) *Sketch {
	if n <= 20*s.registerCount() {
		s.makeDense()
		for range n {
			addHashToDense(s.dense, uint8(s.Precision()), random.Uint64())
		}
		return s
	}
	perRegister := float64(n) / float64(s.registerCount())
	s.makeDense()
	for i := range s.dense {
		s.dense[i] = uint8(max(0, math.Ceil(math.Log2(perRegister/random.ExpFloat64()))))
	}
	return s
}

func (o overlap) draw(random *rand.Rand) (a, b *Sketch) {
	shared := fill(newSketch(max(o.precisionA, o.precisionB)), random, o.both)
	a, b = fill(newSketch(o.precisionA), random, o.onlyA), fill(newSketch(o.precisionB), random, o.onlyB)
	a.merge(shared)
	b.merge(shared)
	return a, b
}

// An outcome sums up many trials. Errors are root mean squares.
type outcome struct {
	actual, claimed, bySubtraction float64
	covered                        float64 // the share of trials within two standard errors
}

func (o overlap) try(trials int) (out outcome) {
	random, root := testkit.Rand(1), math.Sqrt(float64(trials))
	for range trials {
		a, b := o.draw(random)
		n, stderr := EstimateIntersection(a, b)
		miss := float64(n) - float64(o.both)
		subtracted := float64(a.Estimate()) + float64(b.Estimate()) - float64(EstimateUnion(a, b))
		out.actual = math.Hypot(out.actual, miss/root)
		out.claimed = math.Hypot(out.claimed, stderr/root)
		out.bySubtraction = math.Hypot(out.bySubtraction, (subtracted-float64(o.both))/root)
		if math.Abs(miss) <= 2*stderr {
			out.covered += 1 / float64(trials)
		}
	}
	return out
}

// Two standard errors cover 95% of a normal distribution. Away from the ends of its
// range the claim should also be no wider than the error. Near an end, half of the
// error is cut off, and the claim must allow for the cases that look the same.
func TestIntersectionErrorIsHonest(t *testing.T) {
	trials := testkit.Size(150, 40)
	slack := 3 / math.Sqrt(2*float64(trials)) // three deviations of a measured error
	for name, c := range map[string]struct {
		overlap
		mostOverstated float64
	}{
		"half shared":         {overlap{5000, 5000, 5000, 10, 10}, 1},
		"a tenth shared":      {overlap{1e6, 2e6, 2e5, 12, 12}, 1},
		"billions":            {overlap{1e9, 2e9, 1e9, 10, 10}, 1},
		"little shared":       {overlap{30_000, 30_000, 60, 10, 10}, 1.9},
		"disjoint":            {overlap{30_000, 30_000, 0, 10, 10}, 1.9},
		"identical":           {overlap{0, 0, 5000, 10, 10}, 1},
		"nested":              {overlap{0, 50_000, 5000, 10, 10}, 1.4},
		"nested deep":         {overlap{0, 100_000, 300, 10, 10}, 20},
		"all but nested":      {overlap{100, 100_000, 200, 10, 10}, 1.4},
		"drowned, inside":     {overlap{0, 1e8, 50, 10, 10}, 2},
		"drowned, outside":    {overlap{50, 1e8, 0, 10, 10}, 2},
		"few shared":          {overlap{300, 3000, 30, 10, 10}, 1.2},
		"hundreds":            {overlap{200, 300, 100, 14, 14}, 1.1},
		"tiny":                {overlap{20, 20, 10, 10, 10}, 1.3},
		"different precision": {overlap{4000, 6000, 3000, 12, 9}, 1},
		"lowest precision":    {overlap{1000, 1000, 1000, 4, 4}, 1.2},
	} {
		out := c.try(trials)
		t.Logf("%-20s %.4v", name, out)
		least := 0.95 - 3*math.Sqrt(0.95*0.05/float64(trials))
		if ratio := out.claimed / out.actual; ratio < 1-slack || ratio > c.mostOverstated*(1+slack) || out.covered < least {
			t.Errorf("%s: %+v", name, out)
		}
	}
}

func TestIntersectionBeatsSubtraction(t *testing.T) {
	if out := (overlap{100_000, 1000, 200, 10, 10}).try(100); out.actual > 0.8*out.bySubtraction {
		t.Errorf("%+v", out)
	}
}

func TestIntersectionOfFewKeysIsExact(t *testing.T) {
	keys := testkit.Keys(1, 12)
	for shared := range 7 {
		a, b := sketchOf(14, keys[:6]), sketchOf(16, keys[6-shared:])
		if n, stderr := EstimateIntersection(a, b); n != uint64(shared) || stderr > 0.4 || a.dense != nil || b.dense != nil {
			t.Errorf("%d shared keys: %d ± %v, or a sketch changed its form", shared, n, stderr)
		}
	}
	some := sketchOf(14, keys)
	for _, empty := range []*Sketch{nil, {}, newSketch(4)} {
		for _, pair := range [][2]*Sketch{{some, empty}, {empty, some}, {empty, empty}} {
			if n, stderr := EstimateIntersection(pair[0], pair[1]); n != 0 || stderr != 0 {
				t.Errorf("%v and %v: %d ± %v", pair[0], pair[1], n, stderr)
			}
		}
	}
}

// A stored sketch can hold registers that no keys would give.
func TestIntersectionLaws(t *testing.T) {
	sketches := rapid.Custom(func(t *rapid.T) *Sketch {
		s := newSketch(rapid.IntRange(4, 7).Draw(t, "precision"))
		if rapid.Bool().Draw(t, "forged") {
			lowest := rapid.ByteRange(0, 63).Draw(t, "lowest")
			s.dense = rapid.SliceOfN(rapid.ByteRange(lowest, 63), s.registerCount(), s.registerCount()).Draw(t, "ranks")
			return s
		}
		s.AddStringBatch(testkit.Keys(1, 500)[rapid.IntRange(0, 500).Draw(t, "from"):])
		return s
	})
	testkit.Check(t, func(t *rapid.T) {
		a, b := sketches.Draw(t, "a"), sketches.Draw(t, "b")
		before := stored(a)
		n, stderr := EstimateIntersection(a, b)
		if n > min(a.Estimate(), b.Estimate()) || !(stderr >= 0) || math.IsInf(stderr, 0) || !bytes.Equal(stored(a), before) {
			t.Fatalf("%v and %v: %d ± %v", a, b, n, stderr)
		}
		if swapped, swappedErr := EstimateIntersection(b, a); swapped != n || swappedErr != stderr {
			t.Fatalf("%d ± %v, but swapped %d ± %v", n, stderr, swapped, swappedErr)
		}
		if self, _ := EstimateIntersection(a, a); self != a.Estimate() && a.Estimate() < 1e6 {
			t.Fatalf("%v shares %d keys with itself", a, self)
		}
	})
}

func BenchmarkEstimateIntersection(b *testing.B) {
	for _, n := range []int{100, 100_000} {
		x, y := overlap{n, n, n / 10, 14, 14}.draw(testkit.Rand(1))
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			for b.Loop() {
				EstimateIntersection(x, y)
			}
		})
	}
}
