package zset

import (
	"math"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

var awkward = []item{
	{Score: math.Inf(-1), Member: "\xff\x00"}, {Score: 0.1, Member: ""}, {Score: math.Inf(1), Member: "7"},
}

func TestJSONAndPrinting(t *testing.T) {
	inBothForms(t, awkward, func(t *testing.T, s *Set) {
		testkit.PrintsAs(t, s, "zset.Set{3 members}")
		if err := check(testkit.ViaJSON(t, s, ErrCorrupt), awkward); err != nil {
			t.Error(err)
		}
	})
	if err := check(testkit.ViaJSON(t, new(Set), ErrCorrupt), nil); err != nil {
		t.Error(err)
	}
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[Set](t)
	inBothForms(t, []item{a, b}, func(t *testing.T, s *Set) {
		s = testkit.Moved(s)
		testkit.Must(s.Add(c.Member, c.Score))
		if err := check(s, []item{c, a, b}); err != nil {
			t.Error(err)
		}
	})
}
