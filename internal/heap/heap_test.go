package heap

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestAgainstSortedSlice(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var h Min[int, int]
		var model []int
		for _, priority := range rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "priorities") {
			if len(model) > 0 && rapid.Bool().Draw(t, "replace") {
				h.ReplaceMin(priority, -priority)
				model[0] = priority
			} else {
				h.Push(priority, -priority)
				model = append(model, priority)
			}
			slices.Sort(model)
		}
		for _, want := range model {
			if got := h.Pop(); got != (Item[int, int]{want, -want}) {
				t.Fatalf("popped %v, want %d", got, want)
			}
		}
		if len(h) != 0 {
			t.Fatalf("%d items are left", len(h))
		}
	})
}
