package hll

import (
	"bytes"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func randomize(seed uint64, registers []byte, ranks int) []byte {
	r := testkit.Rand(seed)
	for i := range registers {
		registers[i] = byte(r.IntN(ranks))
	}
	return registers
}

// eachSize calls test with registers of every precision that start or end at an
// unreadable page, or are not aligned.
func eachSize(t *testing.T, test func(t *testing.T, set isa.Set, a, b []byte)) {
	memA, memB := testkit.Guarded(t, 1<<maxPrecision+1), testkit.Guarded(t, 1<<maxPrecision+1)
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		for n := 1 << minPrecision; n <= 1<<testkit.Size(maxPrecision, 12); n *= 2 {
			test(t, set, memA[:n], memB[len(memB)-n:])
			test(t, set, memA[len(memA)-n:], memB[:n])
			test(t, set, memA[1:n+1], memB[1:n+1])
		}
	})
}

func TestMaximumKernels(t *testing.T) {
	eachSize(t, func(t *testing.T, set isa.Set, a, b []byte) {
		want := slices.Clone(randomize(1, a, 64))
		for i, rank := range randomize(2, b, 64) {
			want[i] = max(want[i], rank)
		}
		maximum(set, a, b)
		if !bytes.Equal(a, want) {
			t.Fatalf("wrong for %d registers", len(a))
		}
	})
}

func TestWeighKernels(t *testing.T) {
	eachSize(t, func(t *testing.T, set isa.Set, a, _ []byte) {
		for _, ranks := range []int{1, lowRank + 1} {
			var wantWeight, wantZeros uint64
			for _, rank := range randomize(1, a, ranks) {
				wantWeight += 1 << (lowRank - rank)
				if rank == 0 {
					wantZeros++
				}
			}
			if weight, zeros, low := weigh(set, a); weight != wantWeight || zeros != wantZeros || !low {
				t.Fatalf("%d registers: %d, %d, %v; want %d, %d", len(a), weight, zeros, low, wantWeight, wantZeros)
			}
		}
		for i := len(a) - 1; i >= 0; i -= 1 + len(a)/9 {
			a[i] = lowRank + 1 + byte(i%32)
			if _, _, low := weigh(set, a); low {
				t.Fatalf("rank %d in register %d of %d passed for low", a[i], i, len(a))
			}
			a[i] = 0
		}
	})
}
