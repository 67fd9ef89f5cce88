package strset

import (
	"errors"
	"slices"
	"testing"
)

// bothForms runs a test on an intset and on a dict of the integers [0, n).
func bothForms(t *testing.T, n int, test func(*testing.T, *Set)) {
	t.Helper()
	t.Run("packed", func(t *testing.T) {
		s, _ := of(numbers(0, n)...)
		test(t, s)
	})
	t.Run("dict", func(t *testing.T) {
		s, _ := of(numbers(0, n)...)
		s.unpack()
		test(t, s)
	})
}

func TestLimitIsInclusive(t *testing.T) {
	s, _ := of(numbers(0, 512)...)
	if s.Add("511") || !s.Packed() || !s.Union(s).Packed() {
		t.Error("512 integers are not packed")
	}
	one, _ := of("512")
	if s.Union(one).Packed() || !s.Add("512") || s.Packed() {
		t.Error("513 integers are packed")
	}
}

func TestTextThatLooksLikeANumberIsAnotherMember(t *testing.T) {
	for _, text := range []string{"007", "+7", " 7", "7.0", "-0", "", "18446744073709551623"} {
		s, want := of("0", "7")
		want[text] = true
		if s.Contains(text) || s.Delete(text) || !s.Add(text) || check(s, want) != nil {
			t.Errorf("%q is taken for an integer", text)
		}
	}
}

func TestWritesInsideALoop(t *testing.T) {
	all := numbers(0, 20)
	for name, c := range map[string]struct {
		write func(s *Set, member string)
		turns int
	}{
		"delete this":     {func(s *Set, member string) { s.Delete(member) }, 20},
		"widen":           {func(s *Set, _ string) { s.Add("-5000000000") }, 20},
		"change the form": {func(s *Set, _ string) { s.Add("x") }, 20},
		"add more":        {func(s *Set, member string) { s.Add(member + "00"); s.Add(member + "x") }, 20},
		"clear":           {func(s *Set, _ string) { s.Clear() }, 1},
		"load none":       {func(s *Set, _ string) { _ = s.UnmarshalBinary(stored(new(Set))) }, 1},
		"delete the rest": {func(s *Set, _ string) {
			s.Add("x")
			for _, member := range all {
				s.Delete(member)
			}
		}, 1},
	} {
		bothForms(t, len(all), func(t *testing.T, s *Set) {
			seen := model{}
			for member := range s.All() {
				if seen[member] {
					t.Errorf("%s: %q came twice", name, member)
				}
				seen[member] = true
				c.write(s, member)
			}
			if len(seen) != c.turns {
				t.Errorf("%s: %d turns, want %d", name, len(seen), c.turns)
			}
		})
	}
}

func TestLoopsStopAndStartAgain(t *testing.T) {
	bothForms(t, 3, func(t *testing.T, s *Set) {
		members := s.All()
		for range members {
			break
		}
		if got := slices.Sorted(members); !slices.Equal(got, numbers(0, 3)) {
			t.Errorf("got %q", got)
		}
	})
}

func TestPopIsFair(t *testing.T) {
	bothForms(t, 5, func(t *testing.T, s *Set) {
		picks := map[string]int{}
		for range 5000 {
			member, _ := s.Pop()
			picks[member]++
			s.Add(member)
		}
		for member := range s.All() {
			if n := picks[member]; n < 800 || n > 1200 { // seven standard deviations
				t.Errorf("%q came %d times in 5,000", member, n)
			}
		}
	})
}

func TestContainsDoesNotAllocate(t *testing.T) {
	bothForms(t, 200, func(t *testing.T, s *Set) {
		if allocs := testing.AllocsPerRun(10, func() { s.Contains("150"); s.Contains("x") }); allocs != 0 {
			t.Errorf("%v allocations", allocs)
		}
	})
}

func TestNilIsEmpty(t *testing.T) {
	var none *Set
	_, all := of(numbers(0, 3)...)
	bothForms(t, 3, func(t *testing.T, s *Set) {
		if err := errors.Join(
			check(s.Union(none), all), check(none.Union(s), all),
			check(s.Intersection(none), nil), check(none.Intersection(s), nil),
			check(s.Difference(none), all), check(none.Difference(s), nil),
		); err != nil {
			t.Error(err)
		}
		if s.IntersectionLen(none) != 0 || s.Equal(none) || !new(Set).Equal(none) {
			t.Error("IntersectionLen or Equal does not take nil for empty")
		}
	})
}

func TestEmptySetsShareNothing(t *testing.T) {
	var empty Set
	for _, s := range []*Set{empty.Clone(), empty.Union(nil), empty.Intersection(nil), empty.Difference(nil)} {
		s.Add("7")
	}
	if empty.Len() != 0 {
		t.Error("a write to a result reached an empty set")
	}
}
