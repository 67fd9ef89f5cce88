package dict

import (
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONIsRefusedAndPrintingIsShort(t *testing.T) {
	testkit.RefusesJSON(t, numbers(3))
	testkit.PrintsAs(t, numbers(1000), "dict.Map{1000 entries}")
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[Map[int, int]](t)
	m := testkit.Moved(numbers(1000))
	for key := range 500 {
		m.Delete(key)
		m.Set(1000+key, 0)
	}
	if err := check(m); err != nil || m.Len() != 1000 {
		t.Errorf("%d entries; %v", m.Len(), err)
	}
}
