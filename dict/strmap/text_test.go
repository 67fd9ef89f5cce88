package strmap

import (
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONAndPrinting(t *testing.T) {
	bothForms(t, []string{"\xff\x00", "", "7", "\xfe"}, func(t *testing.T, m *Map, want map[string]string) {
		testkit.PrintsAs(t, m, "strmap.Map{2 fields}")
		if err := check(testkit.ViaJSON(t, m, ErrCorrupt), want); err != nil {
			t.Error(err)
		}
	})
	if err := check(testkit.ViaJSON(t, new(Map), ErrCorrupt), nil); err != nil {
		t.Error(err)
	}
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[Map](t)
	bothForms(t, numbered(3), func(t *testing.T, m *Map, want map[string]string) {
		m = testkit.Moved(m)
		m.Set("new", "value")
		want["new"] = "value"
		if err := check(m, want); err != nil {
			t.Error(err)
		}
	})
}
