package intset

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// ascendingAtEnd fills the end of memory with n values from below zero up, each at
// most gap above the last.
func ascendingAtEnd(memory []byte, seed uint64, n int, gap int32) []int32 {
	all := unsafe.Slice((*int32)(unsafe.Pointer(&memory[0])), len(memory)/4)
	values := all[len(all)-n:]
	r, v := testkit.Rand(seed), int32(-20)
	for i := range values {
		v += 1 + r.Int32N(gap)
		values[i] = v
	}
	return values
}

func TestScanBesideGuardPages(t *testing.T) {
	lengths := []int{0, 1, 7, 8, 9, 15, 16, 17, 100, window - 1, window, window + 1, 2*window + 9}
	memoryA, memoryB := testkit.Guarded(t, 12*window), testkit.Guarded(t, 12*window)
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		for _, gaps := range [][2]int32{{3, 1}, {3, 3}, {3, 40}, {40, 3}, {40, 40}} {
			for _, lenA := range lengths {
				for _, lenB := range lengths {
					a, b := ascendingAtEnd(memoryA, 1, lenA, gaps[0]), ascendingAtEnd(memoryB, 2, lenB, gaps[1])
					var got, want []int
					for i, v := range a {
						if _, present := slices.BinarySearch(b, v); present {
							want = append(want, i)
						}
					}
					commonByScan(set, a, b, func(i int) { got = append(got, i) })
					if !slices.Equal(got, want) {
						t.Fatalf("%d by %d members, gaps %d: found %v, want %v", lenA, lenB, gaps, got, want)
					}
				}
			}
		}
	})
}
