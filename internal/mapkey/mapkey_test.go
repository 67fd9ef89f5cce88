package mapkey

import (
	"math"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestIsNaN(t *testing.T) {
	if !IsNaN(math.NaN()) || !IsNaN([2]float64{1, math.NaN()}) || !IsNaN[any](math.NaN()) {
		t.Error("missed a NaN")
	}
	if IsNaN(math.Inf(1)) || IsNaN("NaN") {
		t.Error("took another key for NaN")
	}
}

func checkClone[K comparable](t *testing.T, keyOf func(cut string) K) {
	t.Helper()
	cloner := NewCloner[K]()
	retained := testkit.Retained(func() K {
		key := keyOf(strings.Repeat("x", 4<<20)[:8])
		clone := cloner.Clone(key)
		if clone != key {
			t.Errorf("cloned %v as %v", key, clone)
		}
		return clone
	})
	if retained > 1<<20 {
		t.Errorf("a %T keeps %.0f bytes", keyOf(""), retained)
	}
}

func TestCloneDropsTheLongString(t *testing.T) {
	type name string
	type route struct {
		port    int
		parts   [2]name
		held    any
		nothing error
	}
	checkClone(t, func(cut string) string { return cut })
	checkClone(t, func(cut string) any { return cut })
	checkClone(t, func(cut string) route { return route{parts: [2]name{"", name(cut)}} })
	checkClone(t, func(cut string) route { return route{port: 1, held: route{held: cut}, nothing: nil} })
}

func TestCloneOfPlainKeyDoesNotAllocate(t *testing.T) {
	cloner := NewCloner[[2]int]()
	if n := testing.AllocsPerRun(10, func() { cloner.Clone([2]int{1, 2}) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
