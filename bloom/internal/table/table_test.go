package table

import (
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestMakeKeepsToTheLimits(t *testing.T) {
	for _, n := range []uint64{MaxBytes/8 + 1, math.MaxUint64/8 + 2} {
		if _, ok := Make[uint64](n); ok {
			t.Errorf("made %d words", n)
		}
	}
	testkit.LimitMemory(t, 128<<20)
	if _, ok := Make[uint64](16 << 20); ok {
		t.Error("passed the memory limit")
	}
	if s, ok := Make[uint64](1 << 20); !ok || len(s) != 1<<20 || len(Bytes(s)) != 8<<20 {
		t.Errorf("made %d words of %d", len(s), 1<<20)
	}
}

func TestCloneSharesNothing(t *testing.T) {
	s := []uint16{1, 2, 3}
	clone := Clone(s)
	clear(Bytes(s))
	if !slices.Equal(clone, []uint16{1, 2, 3}) || slices.Max(s) != 0 {
		t.Errorf("the clone is %v, and the cleared original %v", clone, s)
	}
}
