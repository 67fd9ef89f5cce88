package prefetch

import (
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// A hint has no result to check. It must end, write nothing and never fault, even for
// an address on an unreadable page.
func TestHintsAreHarmless(t *testing.T) {
	memory := testkit.Guarded(t, 200)
	for n := range 200 {
		Slice(memory[:n])
		Slice(memory[len(memory)-n:])
	}
	Slice([]uint64(nil))
	Value((*[300]byte)(nil))
	Elements(memory, nil)
	Elements(memory, []uint64{0, uint64(len(memory)), math.MaxUint64})
	if slices.Max(memory) != 0 {
		t.Error("the memory changed")
	}
}
