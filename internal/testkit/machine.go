package testkit

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/marrow/marrow/internal/isa"
)

// EachISA runs a subtest for each instruction set that the processor has, with
// [isa.Best] lowered to it. Neither it nor any other test of the package may be
// parallel.
func EachISA(t *testing.T, test func(t *testing.T, set isa.Set)) {
	t.Helper()
	best := isa.Best
	defer func() { isa.Best = best }()
	for _, set := range isa.Variants() {
		isa.Best = set
		t.Run("isa="+set.String(), func(t *testing.T) { test(t, set) })
	}
}

// LimitMemory does what GOMEMLIMIT does, until the test ends.
func LimitMemory(tb testing.TB, bytes int64) {
	runtime.GC() // earlier tests' garbage must not count
	previous := debug.SetMemoryLimit(bytes)
	tb.Cleanup(func() { debug.SetMemoryLimit(previous) })
}
