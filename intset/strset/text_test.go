package strset

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONAndPrinting(t *testing.T) {
	for _, members := range [][]string{nil, {"7", "-40000"}, {"\xff\x00", "", "7"}} {
		s, want := of(members...)
		testkit.PrintsAs(t, s, fmt.Sprintf("strset.Set{%d members}", len(members)))
		if err := check(testkit.ViaJSON(t, s, ErrCorrupt), want); err != nil {
			t.Error(err)
		}
	}
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[Set](t)
	_, want := of(numbers(0, 4)...)
	bothForms(t, 3, func(t *testing.T, s *Set) {
		s = testkit.Moved(s)
		s.Add("3")
		if err := check(s, want); err != nil {
			t.Error(err)
		}
	})
}
