package portable

import (
	"math"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestCloseToPackageMath(t *testing.T) {
	random := testkit.Rand(1)
	for range 20_000 {
		u := random.Float64()
		for _, x := range []float64{1, u, 1 - u*1e-9, math.Ldexp(1+u, random.IntN(2000)-1000)} {
			if got, want := Log(x), math.Log(x); math.Abs(got-want) > 1e-15*math.Abs(want) {
				t.Fatalf("Log(%v) = %v, want %v", x, got, want)
			}
		}
		x, n := 0.5+u/2, random.Uint32N(1000)
		if got, want := Pow(x, n), math.Pow(x, float64(n)); math.Abs(got-want) > 1e-12*want {
			t.Fatalf("Pow(%v, %d) = %v, want %v", x, n, got, want)
		}
	}
}

func TestStoredBitsAreTheSameEverywhere(t *testing.T) {
	var sum uint64
	for i := range uint32(10_000) {
		x := float64(i+1) / 1021
		sum = sum*31 + math.Float64bits(Log(x))
		sum = sum*31 + math.Float64bits(1-Pow(x, i%50))
	}
	if want := uint64(0x78c4d737be46cf4d); sum != want {
		t.Errorf("the results sum to %#x, want %#x", sum, want)
	}
}
