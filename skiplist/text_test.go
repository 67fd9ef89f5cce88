package skiplist

import (
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONIsRefusedAndPrintingIsShort(t *testing.T) {
	testkit.RefusesJSON(t, numbers(3))
	testkit.PrintsAs(t, numbers(1000), "skiplist.Map{1000 entries}")

	byFunc := NewFunc[string, int](strings.Compare)
	byFunc.Set("a", 1)
	byFunc.Set("b", 2)
	testkit.RefusesJSON(t, byFunc)
	testkit.PrintsAs(t, byFunc, "skiplist.MapFunc{2 entries}")
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[Map[int, int]](t)
	testkit.CopyIsReported[MapFunc[int, int]](t)
	for _, n := range []int{3, 300} {
		m := testkit.Moved(numbers(n))
		m.Set(n, n)
		if got := collect(m.All()); !slices.Equal(got, collect(numbers(n+1).All())) {
			t.Errorf("holds %v", got)
		}
	}
}
