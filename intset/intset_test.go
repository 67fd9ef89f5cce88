package intset

import (
	"math"
	"slices"
	"testing"
)

func TestWideningKeepsOrder(t *testing.T) {
	s := Of(1, 2)
	if s.Contains(65537) || s.Delete(65537) {
		t.Error("65537 was cut down to 1")
	}
	for i, v := range []int64{-40000, 1 << 40, math.MinInt64} {
		s.Add(v)
		if want := []int{12, 32, 40}[i]; s.Size() != want {
			t.Errorf("Size after Add(%d) = %d, want %d", v, s.Size(), want)
		}
	}
	if got := slices.Collect(s.All()); !slices.Equal(got, []int64{math.MinInt64, -40000, 1, 2, 1 << 40}) {
		t.Errorf("members = %v", got)
	}
}

func TestAtOutOfRange(t *testing.T) {
	for _, rank := range []int{math.MinInt, -1, 2, math.MaxInt} {
		if _, ok := Of(1, 2).At(rank); ok {
			t.Errorf("At(%d) found a member", rank)
		}
	}
}

func TestWritesInsideAll(t *testing.T) {
	s := Of(10, 20, 30, 40)
	var seen []int64
	for v := range s.All() {
		seen = append(seen, v)
		switch v {
		case 10:
			s.Delete(10)
		case 20:
			s.Add(-1 << 40) // behind the loop, and widening
			s.Add(25)
			s.Delete(30)
		}
	}
	if !slices.Equal(seen, []int64{10, 20, 25, 40}) {
		t.Errorf("visited %v", seen)
	}
}

func TestReadsDoNotAllocate(t *testing.T) {
	a, b := randomSet(1, 1000), randomSet(2, 1000)
	if n := testing.AllocsPerRun(10, func() { a.Contains(7); a.IntersectionLen(b) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAllEndsThoughTheLoopAdds(t *testing.T) {
	s, yields := Of(1, 2), 0
	for v := range s.All() {
		yields++
		if yields > 2 {
			t.Fatalf("yielded %d as well", v)
		}
		s.Add(v + 10)
	}
}

func TestNilArgumentIsEmpty(t *testing.T) {
	s := Of(1, 70000)
	if !s.Union(nil).Equal(s) || !s.Difference(nil).Equal(s) {
		t.Error("the union or the difference is not the set")
	}
	if s.Intersection(nil).Len() != 0 || s.IntersectionLen(nil) != 0 {
		t.Error("the intersection is not empty")
	}
	if s.Equal(nil) || !Of().Equal(nil) {
		t.Error("only the empty set equals nil")
	}
}

func TestDeletingGivesMemoryBack(t *testing.T) {
	var s Set
	for v := range int64(1000) {
		s.Add(v)
	}
	for v := range int64(990) {
		s.Delete(v)
	}
	if cap(s.v16) > 100 {
		t.Errorf("%d members keep an array of %d", s.Len(), cap(s.v16))
	}
}
