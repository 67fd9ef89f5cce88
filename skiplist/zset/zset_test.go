package zset

import (
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// inBothForms runs a test on a packed set and on a large one of the same items.
func inBothForms(t *testing.T, items []item, test func(t *testing.T, s *Set)) {
	t.Run("packed", func(t *testing.T) { test(t, of(items...)) })
	t.Run("large", func(t *testing.T) {
		long := item{Member: strings.Repeat("x", maxPackedMember+1)}
		s := of(append(items, long)...)
		s.Delete(long.Member)
		if s.Packed() {
			t.Fatal("the set is packed")
		}
		test(t, s)
	})
}

var (
	a, b, c = item{Score: 30, Member: "a"}, item{Score: 30, Member: "b"}, item{Score: 11, Member: "c"}
	three   = []item{b, a, c}
)

func TestTiesGoByMember(t *testing.T) {
	inBothForms(t, three, func(t *testing.T, s *Set) {
		if err := errors.Join(check(s, []item{c, a, b}), same(collect(s.Backward()), []item{b, a, c})); err != nil {
			t.Error(err)
		}
		deleted := s.DeleteSlice(0, 1)
		rankA, _ := s.Rank("a")
		rankB, _ := s.Rank("b")
		if deleted != 1 || rankA != 0 || rankB != 1 {
			t.Errorf("deleted %d, leaving ranks %d and %d", deleted, rankA, rankB)
		}
	})
}

func TestRefusalsChangeNothing(t *testing.T) {
	top := item{Score: math.Inf(1), Member: "top"}
	inBothForms(t, []item{top}, func(t *testing.T, s *Set) {
		_, nan := s.Add("top", math.NaN())
		_, opposite := s.Incr("top", math.Inf(-1))
		_, byNaN := s.Incr("new", math.NaN())
		refusals := []error{nan, opposite, byNaN}
		for _, when := range []Condition{NX | XX, NX | GT, NX | LT, GT | LT, XX | GT | LT, LT << 1} {
			_, _, err := s.AddIf("new", 1, when)
			refusals = append(refusals, err)
		}
		for i, err := range refusals {
			if !errors.Is(err, ErrInvalid) {
				t.Errorf("case %d: error %v", i, err)
			}
		}
		if err := check(s, []item{top}); err != nil {
			t.Error(err)
		}
	})
}

func TestZerosTieAndLargeScoresRound(t *testing.T) {
	limit := int64(1) << 53
	items := []item{
		{Score: 0, Member: "a"}, {Score: math.Copysign(0, -1), Member: "b"}, {Score: 0, Member: "c"},
		{Score: float64(limit - 1), Member: "z"}, {Score: float64(limit + 1), Member: "x"}, {Score: float64(limit), Member: "y"},
	}
	inBothForms(t, items, func(t *testing.T, s *Set) {
		if err := check(s, items); err != nil { // which refuses -0
			t.Error(err)
		}
	})
}

func TestDeletingInALoop(t *testing.T) {
	inBothForms(t, three, func(t *testing.T, s *Set) {
		var seen []string
		for member := range s.All() {
			seen = append(seen, member)
			s.Delete(member)
		}
		if !slices.Equal(seen, []string{"c", "a", "b"}) || s.Len() != 0 || !s.Packed() {
			t.Errorf("saw %q and left %d, Packed %t", seen, s.Len(), s.Packed())
		}
	})
}

func TestALoopThatChangesEachScoreMeetsEachMemberOnce(t *testing.T) {
	for _, by := range []float64{10, -10, 100, -100} {
		for _, loop := range []func(*Set) iter.Seq2[string, float64]{(*Set).All, (*Set).Backward} {
			inBothForms(t, three, func(t *testing.T, s *Set) {
				turns := 0
				for member := range loop(s) {
					turns++
					if turns > len(three) {
						t.Fatal("the loop does not end")
					}
					testkit.Must(s.Incr(member, by))
				}
				want := []item{c, a, b}
				for i := range want {
					want[i].Score += by
				}
				if err := check(s, want); err != nil {
					t.Errorf("by %v: %v", by, err)
				}
			})
		}
	}
}

func TestALoopThatAddsMembersAheadEnds(t *testing.T) {
	inBothForms(t, three, func(t *testing.T, s *Set) {
		turns := 0
		for member, score := range s.All() {
			turns++
			if turns > len(three) {
				t.Fatal("the loop does not end")
			}
			testkit.Must(s.Add(member+"x", score+1))
		}
	})
}

func TestALoopGoesOnInWhatWasLoaded(t *testing.T) {
	other := item{Score: 20, Member: "other"}
	inBothForms(t, three, func(t *testing.T, s *Set) {
		var seen []string
		for member := range s.All() {
			seen = append(seen, member)
			if err := s.UnmarshalBinary(stored(of(other))); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(seen, []string{"c", "other"}) {
			t.Errorf("saw %q", seen)
		}
	})
}

func TestALoopStopsAtBreakAndAfterClear(t *testing.T) {
	inBothForms(t, three, func(t *testing.T, s *Set) {
		seq, seen := s.Slice(0, 3), 0
		for range seq {
			seen++
			break
		}
		for range seq {
			seen++
			s.Clear()
		}
		if seen != 2 {
			t.Errorf("%d members came", seen)
		}
	})
}

func TestRandomIsFair(t *testing.T) {
	if _, _, ok := new(Set).Random(); ok {
		t.Error("an empty set gave a member")
	}
	inBothForms(t, three, func(t *testing.T, s *Set) {
		counts := map[item]int{}
		for range 3000 {
			member, score, _ := s.Random()
			counts[item{Score: score, Member: member}]++
		}
		for _, it := range three {
			if n := counts[it]; n < 820 || n > 1180 { // seven standard deviations
				t.Errorf("%v came %d times in 3000", it, n)
			}
		}
	})
}

func TestManyTies(t *testing.T) {
	var s Set
	var want []item
	for i, member := range testkit.Keys(1, 8000) {
		want = append(want, item{Score: float64(i % 3), Member: member})
		testkit.Must(s.Add(member, float64(i%3)))
	}
	slices.SortFunc(want, order)
	for i, it := range want {
		if rank, _ := s.Rank(it.Member); rank != i {
			t.Fatalf("Rank(%q) = %d, want %d", it.Member, rank, i)
		}
	}
	s.DeleteSlice(s.Ranks(1, 1))
	if err := check(&s, slices.DeleteFunc(want, func(it item) bool { return it.Score == 1 })); err != nil {
		t.Error(err)
	}
}

func TestConcurrentReaders(t *testing.T) {
	inBothForms(t, three, func(t *testing.T, s *Set) {
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				s.Random()
				rank, _ := s.Rank("b")
				if err := errors.Join(check(s, []item{c, a, b}), check(s.Difference(s), nil)); err != nil || rank != 2 {
					t.Errorf("rank %d; %v", rank, err)
				}
			})
		}
		readers.Wait()
	})
}

func TestNoAllocations(t *testing.T) {
	var items []item
	for i := range 100 {
		items = append(items, item{Score: float64(i) / 3, Member: strconv.Itoa(1000 + i)})
	}
	inBothForms(t, items, func(t *testing.T, s *Set) {
		allocs := testing.AllocsPerRun(100, func() {
			s.Score("1050")
			s.Rank("1050")
			s.Ranks(1, 5)
			testkit.Must(s.Incr("1050", 0.25))
			testkit.Must(s.Add("1051", 3))
		})
		if allocs != 0 {
			t.Errorf("%v allocations", allocs)
		}
	})
}
