package quicklist

import (
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONAndPrinting(t *testing.T) {
	want := []string{"\xff\x00", "", "7"}
	bothForms(t, want, func(t *testing.T, l *List) {
		testkit.PrintsAs(t, l, "quicklist.List{3 elements}")
		if err := check(testkit.ViaJSON(t, l, ErrCorrupt), want); err != nil {
			t.Error(err)
		}
	})
	if err := check(testkit.ViaJSON(t, new(List), ErrCorrupt), nil); err != nil {
		t.Error(err)
	}
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[List](t)
	bothForms(t, []string{"a"}, func(t *testing.T, l *List) {
		l = testkit.Moved(l)
		l.PushFront("b")
		if err := check(l, []string{"b", "a"}); err != nil {
			t.Error(err)
		}
	})
}
